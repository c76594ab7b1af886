package services

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"autobuild/internal/proc"
)

// This is not in main, because any program that uses the library needs it.
func init() {
	if len(os.Args) < 3 || os.Args[1] != Word {
		return
	}
	err := run(os.Args[2:])
	code := proc.ExitCode(err)
	if code < 0 {
		say(err.Error())
		code = ExitCannotStart
	}
	os.Exit(code)
}

//nolint:forbidigo // it is a program here
func say(message string) { fmt.Fprintln(os.Stderr, message) }

// run starts the services in order, each with the variables of those before it, and then the command.
func run(argv []string) error {
	var o Orders
	if err := json.Unmarshal([]byte(os.Getenv(variable)), &o); err != nil {
		return fmt.Errorf("%s is only for autobuild itself to run", Word)
	}
	starter := os.Getppid()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)

	var running []*server
	stopAll := func() {
		for _, s := range slices.Backward(running) {
			s.stop()
		}
	}
	defer stopAll()
	env := proc.Without(os.Environ(), func(name string) bool { return name == variable })
	for i, entry := range o.Services {
		s := &server{Orders: o, index: i, env: env, interrupt: signals}
		running = append(running, s)
		if err := s.start(); err != nil {
			// The cause is not wrapped, since its exit status is not the command's.
			return fmt.Errorf("the service %s cannot start: %s", Title(entry), err.Error())
		}
		env = s.env
	}

	command, err := startCommand(argv, env)
	if err != nil {
		return err
	}
	if !awaitEither(command, starter) {
		command.Signal(syscall.SIGKILL)
		stopAll()
		return os.RemoveAll(o.Data)
	}
	for _, s := range running {
		if command.Wait() != nil && s.hasExited() {
			say(fmt.Sprintf("the service %s ended early: %s", Title(s.entry()), s.lastWords()))
		}
	}
	return command.Wait()
}

// startCommand keeps the command in our process group, so each signal that we get reaches it too.
func startCommand(argv, env []string) (*proc.Process, error) {
	return proc.Start(proc.Cmd{
		Argv:        append([]string{"/bin/sh", "-c", `exec "$@"`, "sh"}, argv...), // for its PATH, and its status 127
		Env:         env,
		Stdin:       os.Stdin,
		Stdout:      os.Stdout, //nolint:forbidigo // it is a program here
		Stderr:      os.Stderr, //nolint:forbidigo // likewise
		Interactive: true,
	})
}

// awaitEither is true once the command has ended, or false once our starter has. Without a sandbox, nothing else
// would end the servers then.
func awaitEither(command *proc.Process, starter int) bool {
	for os.Getppid() == starter {
		select {
		case <-command.Done():
			return true
		case <-time.After(200 * time.Millisecond):
		}
	}
	return false
}
