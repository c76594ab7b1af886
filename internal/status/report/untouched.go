package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// Waiter is a task that cannot start yet.
type Waiter struct {
	status.Row
	On []string `json:"waits_on"` // the tasks that hold it up, directly or not, and do not wait themselves
}

// isUntouched reports whether nothing was ever done about a task, and nothing is wrong with it.
func isUntouched(row status.Row) bool {
	return row.Record == nil && row.State != backlog.StateDone && !row.NeedsPerson()
}

// listUntouched lists the open tasks that have no entry. For a run that is not the last, it lists those that wait
// on its entries.
func (r *Report) listUntouched() {
	isLanded := idSet(r.Landed, r.Unchanged)
	isListed := idSet(r.NeedsYou, r.InReview, r.Unfinished, r.Reverted, r.Removed)
	holdUps := holdUps(r.status)
	for i, row := range r.status.Tasks {
		waitsOnAnEntry := slices.ContainsFunc(holdUps[i], func(id string) bool { return isListed[id] })
		switch {
		case !isUntouched(row) || row.Task.Status == backlog.Cancelled:
		case isFollowup(row) && isLanded[row.DependsOn[0]]:
			r.Followups = append(r.Followups, row)
		case !r.Until.IsZero() && !waitsOnAnEntry:
		case row.State == backlog.StateWaiting:
			r.Waiting = append(r.Waiting, Waiter{row, holdUps[i]})
		case row.State == backlog.StateHeld:
			r.Held = append(r.Held, row)
		default:
			r.NotStarted = append(r.NotStarted, row)
		}
	}
}

func idSet(lists ...[]Entry) map[string]bool {
	ids := map[string]bool{}
	for _, e := range slices.Concat(lists...) {
		ids[e.ID] = true
	}
	return ids
}

// isFollowup reports whether a task is named as a follow-up of its first dependency is: ID-f1, ID-f2 and so on.
func isFollowup(row status.Row) bool {
	if len(row.DependsOn) == 0 {
		return false
	}
	stem, number := splitNumber(row.ID)
	return number >= 0 && stem == row.DependsOn[0]+"-f"
}

// holdUps gives Waiter.On for each task that waits.
func holdUps(s *status.Overview) [][]string {
	var waiting []int
	for i, row := range s.Tasks {
		if row.State == backlog.StateWaiting {
			waiting = append(waiting, i)
		}
	}
	all := make([][]string, len(s.Tasks))
	for _, i := range s.Snapshot.Needs(waiting...) { // dependencies first
		if s.Tasks[i].State != backlog.StateWaiting {
			continue
		}
		for _, d := range s.Snapshot.Dependencies(i) {
			dependency := s.Tasks[d]
			switch {
			case dependency.Task.Status == backlog.Done, dependency.State == backlog.StateReview:
			case dependency.State == backlog.StateWaiting:
				all[i] = append(all[i], all[d]...)
			default:
				all[i] = append(all[i], dependency.ID)
			}
		}
		slices.Sort(all[i])
		all[i] = slices.Compact(all[i])
	}
	return all
}

// Group is open tasks that nothing was spent on, and that have not started for the same reason.
type Group struct {
	Title string // such as "waiting on task-004". It is not yet safe to show
	Tasks []status.Row
}

// Groups has the tasks that wait, under what they wait on, then those that are ready, then those that are held.
func (r *Report) Groups() []Group {
	groups := r.waitingGroups()
	for _, row := range r.NotStarted {
		groups = addTo(groups, cmp.Or(row.Reason, "ready to start"), row)
	}
	for _, row := range r.Held {
		groups = addTo(groups, "held, since "+row.Reason, row)
	}
	return groups
}

// waitingGroups puts the largest first. In a large backlog, those that only wait their turn make one group.
func (r *Report) waitingGroups() (groups []Group) {
	const few = 20
	isReady := map[string]bool{}
	for _, row := range r.NotStarted {
		isReady[row.ID] = true
	}
	inLine := Group{Title: "waiting on tasks that are ready to start"}
	for _, w := range r.Waiting {
		on := w.On
		if len(r.Waiting) > few {
			on = slices.DeleteFunc(slices.Clone(on), func(id string) bool { return isReady[id] })
		}
		if len(on) == 0 {
			inLine.Tasks = append(inLine.Tasks, w.Row)
		} else {
			groups = addTo(groups, "waiting on "+r.listHoldUps(on), w.Row)
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return len(b.Tasks) - len(a.Tasks) })
	if len(inLine.Tasks) > 0 {
		groups = append(groups, inLine)
	}
	return groups
}

// listHoldUps names some tasks, each with the status of its file if that holds it.
func (r *Report) listHoldUps(ids []string) string {
	names := slices.Clone(ids)
	for i, id := range ids {
		t := r.status.Snapshot.Task(id)
		if t != nil && t.Status.Held() {
			names[i] += " (" + string(t.Status) + ")"
		}
	}
	return text.List(names)
}

func addTo(groups []Group, title string, row status.Row) []Group {
	at := slices.IndexFunc(groups, func(g Group) bool { return g.Title == title })
	if at < 0 {
		return append(groups, Group{title, []status.Row{row}})
	}
	groups[at].Tasks = append(groups[at].Tasks, row)
	return groups
}

// Names lists the group's ids. In a large group, those that count up by one are given as "task-010 to task-250".
func (g Group) Names() (names []string) {
	const large, shortestRange = 100, 4
	var ids []string
	for _, row := range g.Tasks {
		ids = append(ids, row.ID)
	}
	slices.SortFunc(ids, byNumber)
	if len(ids) <= large {
		return ids
	}
	for len(ids) > 0 {
		n := 1
		for n < len(ids) && follows(ids[n], ids[n-1]) {
			n++
		}
		if n < shortestRange {
			names = append(names, ids[:n]...)
		} else {
			names = append(names, ids[0]+" to "+ids[n-1])
		}
		ids = ids[n:]
	}
	return names
}

func byNumber(a, b string) int {
	stemA, numberA := splitNumber(a)
	stemB, numberB := splitNumber(b)
	return cmp.Or(strings.Compare(stemA, stemB), cmp.Compare(numberA, numberB))
}

func follows(id, previous string) bool {
	stem, number := splitNumber(id)
	previousStem, previousNumber := splitNumber(previous)
	return stem == previousStem && previousNumber >= 0 && number == previousNumber+1
}

// splitNumber takes the number off the end of an id. It is -1 if there is none.
func splitNumber(id string) (stem string, number int) {
	stem = strings.TrimRight(id, "0123456789")
	number, err := strconv.Atoi(id[len(stem):])
	if err != nil {
		return id, -1
	}
	return stem, number
}
