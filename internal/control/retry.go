package control

import (
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

const (
	// noteLimit bounds a note or an answer.
	noteLimit = 16 << 10
	// questionLimit bounds the question that is quoted with its answer.
	questionLimit = 2 << 10
)

// Retry makes a task ready again. A note is given to every later session, and fresh sets its work aside.
func Retry(p *workspace.Project, row status.Row, note string, fresh bool) error {
	note, err := asNote(note)
	if err != nil {
		return err
	}
	if row.State == backlog.StateDone || row.State == backlog.StateInvalid || row.Task.Status.Held() {
		return wrongState(row, "retry")
	}
	return change(p, row, func(r *store.Record) error {
		r.ResetForRetry()
		if fresh {
			r.SetAside()
		}
		switch {
		case note != "":
			r.Notes = append(r.Notes, note)
		case row.Cause == store.NoVerdict && !fresh:
			// Nothing is known against the work, so only the verifier runs again.
			r.Set(backlog.StateQueued, store.Complete, "")
			r.Verification = store.Verification{}
		}
		return nil
	})
}

// Answer replies to a session's question, and makes the task ready again.
func Answer(p *workspace.Project, row status.Row, answer string) error {
	if strings.TrimSpace(answer) == "" {
		return workspace.Refuse("the answer is empty")
	}
	if row.Cause != store.Question && row.Cause != store.GaveUp {
		return wrongState(row, "answer")
	}
	question := text.Head(text.Line(row.Record.Reason), questionLimit)
	return Retry(p, row, store.AskedPrefix+question+"\nThe answer: "+answer, false)
}
