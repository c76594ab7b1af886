package main

import (
	"io"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/scheduler"
	"autobuild/internal/workspace"
)

// detach starts this same command in the background, and returns once its preflight and rehearsal have passed.
func detach(a *app, p *workspace.Project) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	path := p.Path(workspace.LogFile)
	log, err := openLog(path)
	if err != nil {
		return err
	}
	defer log.Close()
	start, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	argv := append([]string{self}, withoutDetach(os.Args[1:])...)
	child, err := proc.Start(proc.Cmd{Argv: argv, Dir: a.startedIn, Stdout: log, Stderr: log})
	if err != nil {
		return err
	}
	news := io.NewSectionReader(log, start, math.MaxInt64-start)
	showNews := func() { _, _ = io.Copy(a.ui.Err, news) } // the log is named in any case
	if !awaitUnderway(p, child, showNews) {               // it refused, or had nothing to do
		a.ui.Say("The run has ended. Its log is %s", path)
		return exitCode(proc.ExitCode(child.Wait()))
	}
	a.ui.Say("Running in the background as process %d. Its log is %s\n"+
		"Look with: autobuild status\n"+
		"End it with: autobuild stop", child.PID(), path)
	return nil
}

func openLog(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
}

func withoutDetach(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return arg == "--detach" || strings.HasPrefix(arg, "--detach=")
	})
}

// awaitUnderway waits until the child's run has begun. It reports false if the child ends first.
// A rehearsal may take minutes, so meanwhile the child's log is shown, and Ctrl-C reaches it.
func awaitUnderway(p *workspace.Project, child *proc.Process, showNews func()) bool {
	signals := interrupts()
	defer signal.Stop(signals)
	for !scheduler.Underway(p, child.PID()) {
		showNews()
		select {
		case <-child.Done():
			showNews()
			return false
		case sig := <-signals:
			if sig == syscall.SIGHUP { // the terminal is gone, and the run is meant to outlive it
				return true
			}
			_ = syscall.Kill(child.PID(), sig.(syscall.Signal)) // if it has ended, the next turn sees that
		case <-time.After(5 * time.Millisecond):
		}
	}
	return true
}
