package status

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// This file finds all of an amended task's landings in base's history, for a clone that has no record of them.

// DeliveryInHistory is what base's commits tell of a done task's landing, and of those that it amends.
// It is zero if they tell of none.
func DeliveryInHistory(ctx context.Context, p *workspace.Project, task string) (store.Delivery, error) {
	base, err := p.Snapshot()
	if err != nil || base.Task(task) == nil {
		return store.Delivery{}, err
	}
	byTask, err := readLandings(ctx, p, base.Base)
	if err != nil {
		return store.Delivery{}, err
	}
	l, err := byTask[task].completed(ctx, p, base.Base, base.Task(task))
	return l.delivery(), err
}

// CatchUp tells a done task's record of the landings that were made in other clones.
func CatchUp(ctx context.Context, p *workspace.Project, t *backlog.Task, r *store.Record) error {
	if r.Landed != "" && t.Amended == "" {
		return nil
	}
	told, err := DeliveryInHistory(ctx, p, t.ID)
	if r.Landed == "" || len(told.Earlier) > len(r.Earlier) {
		r.Onto, r.Landed, r.Receipt, r.Earlier = told.Onto, told.Landed, told.Receipt, told.Earlier
	}
	return err
}

// outdates reports whether l is an amendment of which a record does not know, since another clone made it.
func (l landing) outdates(r *store.Record) bool { return r != nil && len(l.Earlier) > len(r.Earlier) }

// after is l, given the task's next older landing, which it may amend.
func (l landing) after(older landing) landing {
	for _, next := range append([]landing{older}, older.Earlier...) {
		oldest := cmp.Or(last(l.Earlier), &l)
		isOlderOffer := next.Amendment == oldest.Amendment // of the same work, which its branch still holds
		if oldest.Amendment != "" && next.From != "" && !isOlderOffer {
			next.Earlier = nil
			l.Earlier = append(l.Earlier, next)
		}
	}
	return l
}

// delivery is as much of a record as the landing tells.
func (l landing) delivery() store.Delivery {
	if l.From == "" {
		return store.Delivery{}
	}
	d := store.Delivery{Onto: l.From, Landed: l.To, Receipt: *l.receipt()}
	for _, e := range slices.Backward(l.Earlier) {
		d.Earlier = append(d.Earlier, store.Landing{Onto: e.From, Landed: e.To, Receipt: *e.receipt()})
	}
	return d
}

// completed is l, or what the history of the task's file tells if a squash has dropped some of the trailers.
func (l landing) completed(ctx context.Context, p *workspace.Project, tip string, t *backlog.Task) (landing, error) {
	oldest := cmp.Or(last(l.Earlier), &l)
	if l.From != "" && l.Amendment == t.Amended && oldest.Amendment == "" {
		return l, nil
	}
	found, err := landingsOfFile(ctx, p, tip, t)
	if len(found) == 0 || err != nil {
		return l, err
	}
	for _, told := range append([]landing{l}, l.Earlier...) {
		if i := slices.IndexFunc(found, func(f landing) bool { return f.To == told.To }); i >= 0 {
			found[i].Commit, found[i].Grade = told.Commit, told.Grade
		}
	}
	found[0].Earlier = found[1:]
	return found[0], nil
}

// landingsOfFile lists the commits that changed code as they marked a task done or amended, newest first.
func landingsOfFile(ctx context.Context, p *workspace.Project, tip string, t *backlog.Task) ([]landing, error) {
	out, err := p.Repo.Run(ctx, "log", "--first-parent", "--no-show-signature", "--no-follow", "--format=%ct %H %P",
		tip, "--", ":(top,literal)"+t.Path)
	var found []landing
	newer := t
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) < 3 || newer.Status != backlog.Done {
			break
		}
		l := landing{Commit: fields[1], From: fields[2], To: fields[1]}
		l.Seconds, _ = strconv.ParseInt(fields[0], 10, 64) // git writes a number
		file, err := p.Repo.ReadFile(l.From, t.Path)
		if file == nil || err != nil { // it was done when it was added
			return found, err
		}
		older := backlog.Parse(t.Path, file)
		changes, err := p.Changes(l.From, l.To)
		if err != nil {
			return nil, err
		}
		marks := older.Status != backlog.Done || newer.Amended != "" && newer.Amended != older.Amended
		if marks && len(changes) > 0 {
			found = append(found, l)
		}
		newer = older
	}
	return found, err
}
