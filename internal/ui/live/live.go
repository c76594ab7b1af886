// Package live is the full-screen view of a run. It draws from status.Overview
// alone, so it is the same in the run's own terminal and in any other.
package live

import (
	"context"
	"os"
	"sync"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"

	"autobuild/internal/event"
	"autobuild/internal/ui"
	"autobuild/internal/ui/tui"
	"autobuild/internal/workspace"
)

// Possible reports whether a person is at this terminal, and this process may take it over.
func Possible(u *ui.UI) bool {
	terminal := os.Getenv("TERM")
	if terminal == "" || terminal == "dumb" || os.Getenv("CI") != "" {
		return false
	}
	in, isFile := u.In.(*os.File)
	if !isFile || !ui.IsTerminal(u.Out) || !ui.IsTerminal(u.Err) {
		return false
	}
	foreground, err := unix.IoctlGetInt(int(in.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}

// Watch shows the view until a person leaves it or ctx ends.
func Watch(ctx context.Context, u *ui.UI, p *workspace.Project) error {
	return tui.Show(ctx, u, newModel(context.WithoutCancel(ctx), u, p))
}

// Run is the view in a run's own terminal. Before it opens and after it closes, events are plain lines.
type Run struct {
	ui      *ui.UI
	model   *model
	program *tea.Program

	mu     sync.Mutex
	closed chan struct{} // nil until it opens
	open   bool
	kept   []event.Event // to print once the screen is given back
	latest event.Event
}

// ForRun makes a view that opens when the run has started. Ctrl-C calls interrupt.
func ForRun(ctx context.Context, u *ui.UI, p *workspace.Project, interrupt func()) *Run {
	r := &Run{ui: u, model: newModel(ctx, u, p)}
	r.model.interrupt = interrupt
	r.model.latest = r.latestEvent
	r.program = tui.NewProgram(u, r.model)
	return r
}

func (r *Run) latestEvent() event.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latest
}

// Event is an event.Sink. It never waits for the view.
func (r *Run) Event(e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = e
	if r.open {
		if e.Kind == event.Warning || e.Kind == event.Halted {
			r.kept = append(r.kept, e)
		}
		return
	}
	r.ui.Log(e)
	if e.Kind == event.RunStarted && r.closed == nil {
		r.open = true
		r.closed = make(chan struct{})
		go r.show()
	}
}

func (r *Run) show() {
	defer close(r.closed)
	_, err := r.program.Run()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = false
	for _, e := range r.kept {
		r.ui.Log(e)
	}
	if err != nil {
		r.ui.Warn("the live view has closed: " + err.Error())
	} else if r.model.suspend {
		_ = syscall.Kill(0, syscall.SIGTSTP) // as the terminal would have
	}
}

// Close gives the terminal back, and prints the warnings that came while the view was open.
func (r *Run) Close() {
	r.mu.Lock()
	closed := r.closed
	r.mu.Unlock()
	if closed != nil {
		go r.program.Send(tea.Quit())
		<-closed
	}
}
