package reader

import (
	"cmp"
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/internal/text"
	"autobuild/internal/ui/tui"
	"autobuild/internal/workspace"
)

// verb is an action's key and words.
type verb struct {
	action          review.Action
	key, past, help string
}

var verbs = []verb{
	{review.Accept, "a", "Accepted", "mark it as read; this changes and merges nothing"},
	{review.Amend, "m", "Amended", "say in a sentence what to change"},
	{review.Revert, "u", "Reverting", "undo landed work; it asks first"},
	{review.Answer, "w", "Answered", "reply to the agent's question"},
	{review.Approve, "o", "Approved", "let waiting work land as it is, if it passes the checks"},
	{review.Retry, "r", "Retrying", "give the task another session"},
}

func verbOf(action review.Action) verb {
	return verbs[slices.IndexFunc(verbs, func(v verb) bool { return v.action == action })]
}

// actions is empty once something has been set going. To have accepted work rules nothing out.
func (e *entry) actions() []review.Action {
	if e.done != "" && e.done != review.Accept {
		return nil
	}
	return e.Actions()
}

// begin does an action, or asks for what it needs first.
func (m *model) begin(action review.Action) tea.Cmd {
	e := m.current()
	switch {
	case !slices.Contains(e.actions(), action):
		m.notice = "There is nothing to " + string(action) + " here."
	case action == review.Amend, action == review.Answer:
		m.mode = typing
		m.field = field{action: action}
		m.field.insert(e.draft)
	case action == review.Revert:
		m.askToRevert()
	default:
		return m.act(action)
	}
	return nil
}

// askToRevert looks at base anew, since a run may have built on the task meanwhile.
func (m *model) askToRevert() {
	overview, err := status.Read(m.ctx, m.project, false)
	if err == nil {
		_, err = overview.Row(m.current().ID)
	}
	if err != nil {
		m.refuse(err)
		return
	}
	m.builtOn = control.LandedOnTop(overview.Snapshot, m.current().ID)
	m.coming = comingOnTop(overview, m.current().ID)
	m.mode = confirming
	m.guard.raise()
}

// comingOnTop lists the tasks that were built on one, and whose work is on its way to base.
func comingOnTop(s *status.Overview, task string) (ids []string) {
	i, _ := s.Snapshot.Index(task)
	for _, dependent := range s.Snapshot.BuiltOn(i) {
		switch row := s.Tasks[dependent]; row.State {
		case backlog.StateInProgress, backlog.StateQueued, backlog.StateReview:
			ids = append(ids, row.ID)
		}
	}
	return ids
}

// act does an action, marks the item as read, and moves on.
func (m *model) act(action review.Action) tea.Cmd {
	e := m.current()
	m.mode = reading
	var err error
	switch action {
	case review.Accept:
		err = m.note(e, action)
	case review.Revert:
		err = m.revert(e)
	default:
		err = m.handToRun(e, action)
	}
	if err != nil {
		m.refuse(err)
		return nil
	}
	m.notice = tui.Paint(tui.Green, "✓ ") + verbOf(action).past + " " + safe(e.ID)
	if action == review.Accept && e.Stage != review.Landed {
		m.notice = tui.Paint(tui.Green, "✓ ") + safe(stillWaits(e.Item))
	}
	return m.moveOn()
}

// note marks an entry as read. What was set going counts as done even if that fails.
func (m *model) note(e *entry, action review.Action) error {
	err := review.MarkRead(m.project, e.Item)
	if err == nil || action != review.Accept {
		e.done = action
	}
	return err
}

// handToRun does one of the actions that leave the rest to a run.
func (m *model) handToRun(e *entry, action review.Action) (err error) {
	switch action {
	case review.Amend:
		err = control.Amend(m.ctx, m.project, e.Row, e.draft)
	case review.Answer:
		err = control.Answer(m.project, e.Row, e.draft)
	case review.Approve:
		err = m.approve(e)
	case review.Retry:
		err = control.Retry(m.project, e.Row, "", false)
	}
	if err != nil {
		return err
	}
	m.outcome.NeedsRun = true
	return m.note(e, action)
}

// approve lets through only the work that was shown, though its branch may have gained commits since.
func (m *model) approve(e *entry) error {
	now, err := m.lookAgain(e)
	if err != nil {
		return err
	}
	if !now.IsAsIn(e.Item) {
		return workspace.Refuse("%s has changed since it was shown, and is not approved.", e.ID)
	}
	_, err = control.Approve(m.ctx, m.project, e.Row)
	return err
}

// revert queues the revert of an entry as it was shown, and of the tasks in builtOn.
func (m *model) revert(e *entry) error {
	overview, err := status.Read(m.ctx, m.project, false)
	if err != nil {
		return err
	}
	rows := []status.Row{e.Row}
	for _, id := range m.builtOn {
		row, err := overview.Row(id)
		if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	queued, err := control.UndoAll(m.ctx, m.project, overview.Snapshot, rows)
	for _, id := range queued {
		if !slices.Contains(m.outcome.Reverted, id) {
			m.outcome.Reverted = append(m.outcome.Reverted, id)
		}
	}
	for _, other := range m.entries {
		switch {
		case !slices.Contains(queued, other.ID):
		case other == e:
			err = errors.Join(err, m.note(e, review.Revert))
		default:
			other.done = review.Revert // not marked: if the revert fails, it has yet to be read
		}
	}
	return err
}

// refuse shows why an action was not done. If the task has moved on, it is shown as it is now.
func (m *model) refuse(err error) {
	m.notice = tui.Paint(tui.Red, "✗ "+safe(err.Error()))
	m.guard.raise()
	e := m.current()
	now, err := m.lookAgain(e)
	if err == nil && e.done != review.Revert && !now.IsAsIn(e.Item) {
		e.Item = now
		m.show(m.at)
		m.notice += " This is the task as it is now."
	}
}

// lookAgain describes an entry's task as it is now.
func (m *model) lookAgain(e *entry) (*review.Item, error) {
	overview, err := status.Read(m.ctx, m.project, false)
	if err != nil {
		return nil, err
	}
	row, err := overview.Row(e.ID)
	if err != nil {
		return nil, err
	}
	items, err := review.Describe(m.ctx, m.project, overview, []status.Row{row})
	if err != nil {
		return nil, err
	}
	return items[0], nil
}

// stillWaits says where work is that was accepted, and has not landed.
func stillWaits(it *review.Item) string {
	id := text.Line(it.ID)
	if it.Stage == review.InReview {
		return id + " is read, but not merged: " + text.Line(cmp.Or(it.PRURL, it.Next, it.Branch))
	}
	return id + " is read, but still waits for you: " + text.Line(cmp.Or(it.Next, it.Command("show")))
}
