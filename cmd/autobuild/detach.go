package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/scheduler"
	"autobuild/internal/workspace"
)

// detach starts this same command in the background, and returns once its preflight has passed.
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
	if !awaitUnderway(p, child) { // it refused, or had nothing to do
		const shown = 1 << 20
		_, _ = io.Copy(a.ui.Err, io.NewSectionReader(log, start, shown)) // the log is named in any case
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
func awaitUnderway(p *workspace.Project, child *proc.Process) bool {
	for !scheduler.Underway(p, child.PID()) {
		select {
		case <-child.Done():
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	return true
}
