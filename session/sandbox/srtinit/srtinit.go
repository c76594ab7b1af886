// Package srtinit is the first program inside srt. It is our own, because srt cannot be left to start a command:
//
//   - srt runs on the host, and would obey the command's PATH or NODE_OPTIONS there.
//   - It exits with 0 when the command dies of SIGTERM, and passes no signal on to the command's children.
//   - It outlives its starter, and on macOS the command's children outlive it.
//
// It is not part of autobuild's library: its names may change in any release.
package srtinit

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"autobuild/internal/proc"
)

const (
	// Word goes between our program and the command.
	Word = "internal-srt"

	variable = "AUTOBUILD_SRT_ORDERS"
	// exitFailed is the status with which container engines report a fault of their own.
	exitFailed = 125
)

// Orders say how to run the command.
type Orders struct {
	Dir         string
	Env         []string
	Interactive bool
	// Signals is a named pipe, in which each byte is a signal for the command. Its end means SIGKILL.
	Signals string
	// Relays are addresses to listen on. What arrives goes through Proxy, to the same address outside.
	Relays []string
	Proxy  string
}

// Variable carries the orders through srt.
func (o Orders) Variable() string {
	data, _ := json.Marshal(o) // it holds only text
	return variable + "=" + string(data)
}

// This is not in main, because any program that uses the library needs it.
func init() {
	if len(os.Args) < 3 || os.Args[1] != Word {
		return
	}
	err := run(os.Args[2:])
	code := proc.ExitCode(err)
	if code < 0 {
		fmt.Fprintln(os.Stderr, "autobuild cannot start in srt:", err) //nolint:forbidigo // it is a program here
		code = exitFailed
	}
	os.Exit(code)
}

func run(argv []string) error {
	var o Orders
	if err := json.Unmarshal([]byte(os.Getenv(variable)), &o); err != nil {
		return err
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM) // an ignored signal would be inherited
	signals, err := openPipe(o.Signals)
	if err != nil {
		return err
	}
	for _, address := range o.Relays {
		if err := relay(address, o.Proxy); err != nil {
			return err
		}
	}
	defer proc.InOwnSeatbelt().EndOthers() // on Linux they end with their namespace
	p, err := proc.Start(proc.Cmd{
		Argv:        append([]string{"/bin/sh", "-c", `exec "$@"`, "sh"}, argv...), // for its PATH, and its status 127
		Dir:         o.Dir,
		Env:         o.Env,
		Stdin:       os.Stdin,
		Stdout:      os.Stdout, //nolint:forbidigo // it is a program here
		Stderr:      os.Stderr, //nolint:forbidigo // likewise
		Interactive: o.Interactive,
	})
	if err != nil {
		return err
	}
	go passOn(signals, p)
	return p.Wait()
}

// openPipe opens a named pipe for reading, without waiting for a writer that may have died.
func openPipe(path string) (*os.File, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	err = syscall.SetNonblock(fd, false)
	return os.NewFile(uintptr(fd), path), err
}

// passOn gives the command each signal that the starter sends, and kills it once the starter is gone.
func passOn(signals *os.File, p *proc.Process) {
	const startersChoice = 24 * time.Hour // the starter keeps the time of grace
	number := make([]byte, 1)
	for {
		if _, err := signals.Read(number); err != nil {
			p.Stop(syscall.SIGKILL, 0)
			return
		}
		go p.Stop(syscall.Signal(number[0]), startersChoice)
	}
}
