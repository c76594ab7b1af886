package report

import (
	"context"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/internal/workspace"
	"autobuild/reaper/reasons"
)

// Build reports on a period. It works out the times of a scope that is Unread, or that names a Run.
func Build(ctx context.Context, p *workspace.Project, scope Scope) (*Report, error) {
	s, err := status.Read(ctx, p, false)
	if err != nil {
		return nil, err
	}
	b := &builder{Report: newReport(s, scope, time.Now().UTC()), p: p, unread: map[string]bool{}}
	b.ReviewCommand = p.ReviewCommand()
	if err := b.readPeriod(ctx); err != nil {
		return nil, err
	}
	items, err := review.Describe(ctx, p, s, slices.DeleteFunc(slices.Clone(s.Tasks), b.needsNoLook))
	if err != nil {
		return nil, err
	}
	records, err := p.Records(ctx, nil)
	if err != nil {
		return nil, err
	}
	deleted, err := b.describeDeleted(ctx, records)
	if err != nil {
		return nil, err
	}
	b.noteUnread(items)
	if err := b.readEditedFiles(ctx); err != nil {
		return nil, err
	}
	b.fill(slices.DeleteFunc(append(items, deleted...), b.leavesOut))
	b.noteRuns(b.runs, b.wide)
	b.Refused = status.RefusalsOf(p.Config, b.worked...)
	return b.Report, b.noteOtherBranches(records)
}

// newReport is empty. Its lists are not nil, so that its JSON has no null.
func newReport(s *status.Overview, scope Scope, now time.Time) *Report {
	return &Report{
		Version:    workspace.JSONVersion,
		Base:       s.Base,
		Made:       now,
		Scope:      scope,
		NeedsYou:   []Entry{},
		InReview:   []Entry{},
		Landed:     []Entry{},
		Unchanged:  []Entry{},
		Unfinished: []Entry{},
		Reverted:   []Entry{},
		ByHand:     []Entry{},
		Removed:    []Entry{},
		Followups:  []status.Row{},
		Waiting:    []Waiter{},
		NotStarted: []status.Row{},
		Held:       []status.Row{},
		Flaky:      []Flaky{},
		Counts:     s.Counts,
		status:     s,
	}
}

// builder decides which tasks a report covers.
type builder struct {
	*Report
	p      *workspace.Project
	runs   []*store.Run    // newest first
	unread map[string]bool // by task
	// wide is the period for what a review never shows, such as a deleted task or how a run ended.
	// It goes back to the run of the oldest unread work, so that reading part of a night forgets none of it.
	wide   Scope
	edited map[string]bool // the task files that changed in that period
}

func (b *builder) readPeriod(ctx context.Context) (err error) {
	b.runs, err = b.p.Runs(b.Base)
	if b.Run != "" {
		b.Scope = b.ofRun(b.runs, b.status.Tasks)
	}
	if err != nil || !b.Unread {
		return err
	}
	marks, err := b.p.Marks(b.Base)
	if err != nil {
		return err
	}
	b.Since = marks.Time
	rows, err := review.MaybeUnread(ctx, b.p, b.status)
	for _, row := range rows {
		b.unread[row.ID] = true
	}
	return err
}

// needsNoLook spares reading the history of a task that has none, or that landed before the period.
func (b *builder) needsNoLook(row status.Row) bool {
	switch {
	case isUntouched(row):
		return true
	case row.State != backlog.StateDone || row.ClosedByHand || b.unread[row.ID]:
		return false
	case row.Record == nil: // only its commit says when it landed
		return b.Unread
	}
	return !row.Record.Undo && row.Record.Time.Before(b.Since)
}

// noteUnread keeps, of the tasks that may be unread, those that are.
func (b *builder) noteUnread(items []*review.Item) {
	b.wide = b.Scope
	for _, it := range items {
		b.unread[it.ID] = b.unread[it.ID] && !it.Read && it.HasAnythingToRead()
		if !b.unread[it.ID] || len(it.Sessions) == 0 {
			continue
		}
		run := runAt(b.runs, it.Record.Session.Start)
		if run.ID != "" && run.Start.Before(b.wide.Since) {
			b.wide.Since = run.Start
		}
	}
}

// readEditedFiles finds when people closed, cancelled or reverted tasks with a commit, which leaves no record.
func (b *builder) readEditedFiles(ctx context.Context) error {
	if b.wide.Since.IsZero() || b.status.Snapshot.Base == "" {
		return nil
	}
	args := []string{"log", "--first-parent", "-m", "--format=", "--name-only", "--no-renames", "-z"}
	args = append(args, "--since="+b.wide.Since.Format(time.RFC3339))
	if !b.wide.Until.IsZero() {
		args = append(args, "--until="+b.wide.Until.Format(time.RFC3339))
	}
	out, err := b.p.Repo.Run(ctx, append(args, b.status.Snapshot.Base, "--")...)
	b.edited = map[string]bool{}
	for path := range strings.SplitSeq(out, "\x00") {
		b.edited[path] = true
	}
	return err
}

// leavesOut reports whether a task is no part of the report.
func (b *builder) leavesOut(it *review.Item) bool {
	kind := kindOf(it)
	switch {
	case b.wasWorkedOn(it.Detail):
		return false
	case kind == open:
		return !b.Until.IsZero()
	case kind == landed:
		return !b.unread[it.ID] && !b.has(it.LandedAt)
	case len(it.Sessions) == 0 && (kind == removed || kind == doneElsewhere):
		return true
	}
	recorded := it.Record != nil && b.wide.has(it.Record.Time)
	return !b.wide.Since.IsZero() && !recorded && !b.edited[it.Path]
}

// describeDeleted makes an item of each task that has records, and no file any more.
func (b *builder) describeDeleted(ctx context.Context, records map[string]*store.Record) ([]*review.Item, error) {
	var rows []status.Row
	for _, r := range store.Sorted(records) {
		t := b.status.Snapshot.Task(r.Task)
		if b.p.Own(r) != nil && (t == nil || !r.Of(t) && r.Kind != store.Started) {
			rows = append(rows, deletedRow(r))
		}
	}
	details, err := status.ReadDetails(ctx, b.p, rows)
	var items []*review.Item
	for _, d := range details {
		items = append(items, &review.Item{
			Detail: d, Stage: review.Underway,
			Reasons: []reasons.Reason{}, Shown: []string{}, NotShown: []string{}, Unblocks: []string{},
		})
	}
	return items, err
}

// deletedRow describes a task whose file is gone as one that was cancelled.
func deletedRow(r *store.Record) status.Row {
	reason := "its file was deleted"
	if r.State == backlog.StateDone && r.Fork != r.Landed { // a revert stands on the landing
		reason += " after it had landed"
	}
	return status.Row{
		ID:        r.Task,
		State:     backlog.StateHeld,
		Reason:    reason,
		DependsOn: []string{},
		Attempts:  r.Attempts,
		CostUSD:   r.CostUSD,
		Estimate:  r.Estimate,
		Unpriced:  r.Unpriced,
		PRURL:     r.PR.URL,
		Task:      &backlog.Task{ID: r.Task, Status: backlog.Cancelled},
		Record:    r,
	}
}
