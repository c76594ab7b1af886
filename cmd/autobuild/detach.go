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
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	log, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer log.Close()
	start, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return arg == "--detach" || strings.HasPrefix(arg, "--detach=") })
	child, err := proc.Start(proc.Cmd{Argv: append([]string{self}, args...), Dir: a.startedIn, Stdout: log, Stderr: log})
	if err != nil {
		return err
	}
	for !scheduler.Underway(p, child.PID()) {
		select {
		case <-child.Done(): // it refused, or had nothing to do
			_, _ = io.Copy(a.ui.Err, io.NewSectionReader(log, start, 1<<20))
			a.ui.Say("The run has ended. Its log is %s", path)
			return exitCode(proc.ExitCode(child.Wait()))
		case <-time.After(5 * time.Millisecond):
		}
	}
	a.ui.Say("Running in the background as process %d. Its log is %s\nLook with: autobuild status\nEnd it with: autobuild stop", child.PID(), path)
	return nil
}
