package services

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/text"
)

const (
	loopback  = "127.0.0.1"
	loopback6 = "::1"
	// stopGrace is how long a server has to write its data for the next command.
	stopGrace = 10 * time.Second
)

// server is one service, for as long as one command runs.
type server struct {
	Orders
	index int
	// env is the command's environment. Once the server is ready, it has the variables that lead there.
	env       []string
	interrupt <-chan os.Signal

	port       int
	process    *proc.Process
	output     *proc.Tail
	stopSignal syscall.Signal // SIGTERM unless it is set
}

func (s *server) entry() string { return s.Services[s.index] }

func (s *server) dir() string { return filepath.Join(s.Data, strconv.Itoa(s.index+1)) }

// start returns once the server is ready.
func (s *server) start() error {
	if err := os.MkdirAll(s.dir(), 0o700); err != nil {
		return err
	}
	start := startShellCommand
	if isRecipe(s.entry()) {
		start = recipes[s.entry()].start
	}
	for {
		if err := s.choosePort(); err != nil {
			return err
		}
		err := start(s)
		lostItsPort := err != nil && s.hasExited() && !isFree(loopback, s.port)
		if !lostItsPort || !isRecipe(s.entry()) {
			return err
		}
	}
}

func (s *server) choosePort() error {
	usual := recipes[s.entry()].usualPort
	if usual != 0 && !s.sharesLoopback() {
		s.port = usual
		if !isFree(loopback, usual) {
			return fmt.Errorf("port %d is taken; remove it from sandbox_allow_hosts, or from another service", usual)
		}
		return nil
	}
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return err
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	return listener.Close()
}

func isFree(host string, port int) bool {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	return err == nil && listener.Close() == nil
}

// hosts are what a recipe listens on. A project's own settings may say localhost, which can mean either.
func (s *server) hosts() []string {
	if !s.sharesLoopback() && isFree(loopback6, s.port) {
		return []string{loopback, loopback6}
	}
	return []string{loopback}
}

// launch starts the server's program, and waits until it is ready.
func (s *server) launch(cmd proc.Cmd, isReady func() bool) (err error) {
	s.output = &proc.Tail{Limit: 8 << 10}
	cmd.Stdout, cmd.Stderr = s.output, s.output
	cmd.DiesWithUs = true
	s.process, err = proc.Start(cmd)
	if err != nil {
		return err
	}
	deadline := time.After(s.Patience)
	for pause := 5 * time.Millisecond; !isReady(); pause = min(pause+time.Millisecond, 200*time.Millisecond) {
		select {
		case <-s.process.Done():
			return s.earlyExit()
		case <-s.interrupt:
			return errors.New("it was stopped")
		case <-deadline:
			return fmt.Errorf("it was not listening after %s: %s", text.Duration(s.Patience), s.lastWords())
		case <-time.After(pause):
		}
	}
	return nil
}

func (s *server) earlyExit() error {
	const notFound = 127
	switch code := proc.ExitCode(s.process.Wait()); code {
	case 0:
		return fmt.Errorf("it ended at once, and must stay in the foreground: %s", s.lastWords())
	case notFound:
		return fmt.Errorf("%s; a service is postgres, redis, or a command that is installed", s.lastWords())
	default:
		return fmt.Errorf("it exited with %d: %s", code, s.lastWords())
	}
}

// saysReady goes by what both recipes print. A connection would not prove whose port it is.
func (s *server) saysReady() bool {
	return strings.Contains(strings.ToLower(s.output.String()), "ready to accept connections")
}

func (s *server) answers() bool {
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(loopback, strconv.Itoa(s.port)), time.Second)
	return err == nil && conn.Close() == nil
}

// lastWords is the end of the server's output, on one line.
func (s *server) lastWords() string {
	return cmp.Or(text.Tail(text.Line(s.output.String()), 600), "it printed nothing")
}

func (s *server) hasExited() bool {
	if s.process == nil {
		return false
	}
	select {
	case <-s.process.Done():
		return true
	default:
		return false
	}
}

func (s *server) stop() {
	if s.process != nil {
		s.process.Stop(cmp.Or(s.stopSignal, syscall.SIGTERM), stopGrace)
	}
}

// startShellCommand starts a service of the user's own. One that does not name $PORT may listen on any.
func startShellCommand(s *server) error {
	namesPort := regexp.MustCompile(`\$\{?PORT\b`).MatchString(s.entry())
	own := []string{"HOST=" + loopback, "PORT=" + strconv.Itoa(s.port), "SERVICE_DIR=" + s.dir()}
	cmd := proc.Cmd{Argv: []string{"/bin/sh", "-c", s.entry()}, Env: slices.Concat(s.env, own)}
	var ports []int
	err := s.launch(cmd, func() bool {
		ports = s.process.Listening()
		if !namesPort {
			return len(ports) > 0
		}
		return slices.Contains(ports, s.port) || s.answers() // the listener may be a daemon's, such as Docker's
	})
	if err != nil {
		return err
	}
	if !namesPort && !slices.Contains(ports, s.port) {
		s.port = slices.Min(ports)
	}
	s.env = append(s.env, s.Services.portVariable(s.index)+"="+strconv.Itoa(s.port))
	return nil
}
