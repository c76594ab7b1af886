package main

import (
	"fmt"

	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// attemptFlag is embedded by the commands that look at one session of a task.
type attemptFlag struct {
	Attempt *int `placeholder:"N" help:"The session, as show numbers them. By default it is the latest."`
}

// taskSession is one of a task's sessions, as it was when read.
type taskSession struct {
	status.Attempt
	running func() bool // whether it still is
}

// findSession finds the session of a task whose logs were asked for. With no number it is the latest.
func (a *app) findSession(task string, number *int) (taskSession, error) {
	p, detail, err := a.detail(task)
	if err != nil {
		return taskSession{}, err
	}
	attempt, err := chooseAttempt(detail, number)
	if err != nil {
		return taskSession{}, err
	}
	open := attempt.Number == detail.Record.Sessions && attempt.Ended.IsZero()
	claim := p.Claim(detail.ID)
	running := func() bool {
		return open && claim.Held() && claim.Holder().Owner == detail.Record.Session.Owner
	}
	if !git.Exists(attempt.Dir) && !running() {
		return taskSession{}, fmt.Errorf("the logs in %s have been deleted, or are on another machine; "+
			"what is still known: autobuild show %s", attempt.Dir, text.Quote(detail.ID))
	}
	return taskSession{Attempt: attempt, running: running}, nil
}

func chooseAttempt(d *status.Detail, number *int) (status.Attempt, error) {
	if len(d.Sessions) == 0 {
		return status.Attempt{}, fmt.Errorf("%s has had no session here; its state is %s", d.ID, d.State)
	}
	first, latest := d.Sessions[0], d.Sessions[len(d.Sessions)-1]
	if number == nil {
		return latest, nil
	}
	for _, attempt := range d.Sessions {
		if attempt.Number == *number {
			return attempt, nil
		}
	}
	return status.Attempt{}, workspace.Refuse("%s has no attempt %d: choose from %d to %d",
		d.ID, *number, first.Number, latest.Number)
}
