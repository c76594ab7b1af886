package status

import (
	"slices"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// NoChecks is why a run leaves a task alone that it would have to merge unchecked.
const NoChecks = "it has no checks, and no run merges unchecked work"

// NeedsOwnChecks reports whether a task without checks of its own would be merged with none, and with no review.
func NeedsOwnChecks(p *workspace.Project) bool {
	c := &p.Config
	return merges(p) && c.VerifyChecks && !reaper.HasCheck(c.Checks)
}

// LacksChecks reports whether a run must neither start nor merge a task, since nothing would check its work.
func LacksChecks(p *workspace.Project, t *backlog.Task) bool {
	return NeedsOwnChecks(p) && !reaper.HasCheck(t.Checks)
}

// merges reports whether work reaches base with no review. That of a `do` only reaches the branch of its run.
func merges(p *workspace.Project) bool {
	if p.Config.Integration == config.ModePR {
		return p.Config.PRAutoMerge
	}
	return p.Config.Integration == config.ModeAutoMerge && p.Request == ""
}

// Ahead lists the tasks that a run could still start or merge. With names, it keeps those and what they need.
func (s *Overview) Ahead(names ...string) (ahead []Row) {
	wanted, _ := s.Snapshot.Find(names...) // a name that no task has is refused by the run
	if len(names) == 0 {
		for i := range s.Tasks {
			wanted = append(wanted, i)
		}
	}
	stuck := make([]bool, len(s.Tasks))
	isStuck := func(i int) bool { return stuck[i] && s.Tasks[i].Task.Status != backlog.Done }
	for _, i := range s.Snapshot.Needs(wanted...) { // dependencies first
		row := s.Tasks[i]
		switch row.State {
		case backlog.StateDone:
			continue
		case backlog.StateWaiting:
			stuck[i] = slices.ContainsFunc(s.Snapshot.Dependencies(i), isStuck)
		default:
			stuck[i] = row.State.Failed() || row.State == backlog.StateHeld
		}
		if !stuck[i] {
			ahead = append(ahead, row)
		}
	}
	return ahead
}
