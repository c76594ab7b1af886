package ui

import (
	"bytes"
	"io"
	"strings"

	"autobuild/backlog"
	"autobuild/integrate/byhand"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// OpenResult is what `open --json` prints.
type OpenResult struct {
	Version int `json:"version"`
	*byhand.Opened
	Agent        string `json:"agent,omitempty"`
	Conversation string `json:"conversation,omitempty"` // the agent's own id of it
	Resume       string `json:"resume,omitempty"`       // the command that carries it on
	NoResume     string `json:"no_resume,omitempty"`    // or why there is none
}

// Opened says on stderr what a person can do in a task's worktree. run is the command that lands their commits.
func (u *UI) Opened(o OpenResult, row status.Row, run string) {
	say := func(line string) { u.progress(text.Line(line)) }
	verb := " is open"
	if !o.Created {
		verb = " was open already"
	}
	say(o.Task + verb + ", on the branch " + o.Branch + ".")
	for _, warning := range o.Warnings {
		u.Warn(warning)
	}
	if len(o.Protected) > 0 {
		u.Warn("the work changes " + text.List(o.Protected) + "; read that before you run git or your tools there")
	}
	say("What you commit there is checked and delivered by: " + run)
	if row.State != backlog.StateDone {
		say("No session starts on it while you have changes there. To hand it back: " + row.Command("retry"))
	}
	switch {
	case o.Resume != "":
		say("Carry its conversation on: " + o.Resume)
	case o.NoResume != "" && row.Record != nil:
		say("No conversation to resume: " + o.NoResume)
	}
}

// PlainErr passes a command's output on to stderr, a line at a time and as plain text. Close it afterwards.
func (u *UI) PlainErr() io.WriteCloser { return &plainLines{u: u} }

type plainLines struct {
	u       *UI
	pending []byte
}

func (w *plainLines) Write(p []byte) (int, error) {
	w.pending = append(w.pending, p...)
	end := bytes.LastIndexByte(w.pending, '\n') + 1
	w.flush(end)
	return len(p), nil
}

func (w *plainLines) Close() error {
	w.flush(len(w.pending))
	return nil
}

func (w *plainLines) flush(n int) {
	if n > 0 {
		w.u.progress(strings.TrimSuffix(text.Plain(string(w.pending[:n])), "\n"))
		w.pending = w.pending[n:]
	}
}
