package scheduler

import (
	"context"
	"os"
	"time"

	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// The values of AUTOBUILD_EVENT.
const (
	notifyDone  = "done"
	notifyHalt  = "halt"
	notifyHuman = "needs_human"
)

// notify runs notify_command in the background.
func (l *loop) notify(ctx context.Context, kind, message string) {
	if l.p.Config.NotifyCommand != "" {
		l.jobs.Go(func() { Notify(ctx, l.p, l.Events, kind, message) })
	}
}

// Notify runs notify_command, if there is one. The message reaches it only through the environment.
func Notify(ctx context.Context, p *workspace.Project, events event.Sink, kind, message string) {
	const timeout = 30 * time.Second
	if p.Config.NotifyCommand == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	message = text.Head(text.Plain(text.Redact(message)), 4<<10)
	command := proc.Cmd{
		Argv: []string{"sh", "-c", p.Config.NotifyCommand},
		Dir:  p.Repo.Dir,
		Env:  append(os.Environ(), "AUTOBUILD_EVENT="+kind, "AUTOBUILD_MESSAGE="+message, p.Owner.Env()),
	}
	if err := proc.Run(ctx, command); err != nil {
		events.Say(event.Warning, "", "notify_command failed: "+text.Redact(err.Error()))
	}
}
