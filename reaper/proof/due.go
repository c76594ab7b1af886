package proof

import (
	"slices"

	"autobuild/backlog"
	"autobuild/internal/git"
	"autobuild/reaper"
	"autobuild/reaper/testfiles"
	"autobuild/session/worktree"
)

// Due lists the commands that a commit must pass, which holds the work of tasks on top of onto.
// Those are reaper.Commands, less the checks that are limited to paths which the work leaves alone.
func (p *Prover) Due(onto, commit string, tasks []*backlog.Task) []string {
	spared, _ := p.spared(onto, commit) // after an error none is, so they all run
	return reaper.CommandsLess(p.p.Config, spared, tasks...)
}

func (p *Prover) spared(onto, commit string) (spared []string, err error) {
	if len(p.p.Config.CheckPaths) == 0 {
		return nil, nil
	}
	changes, err := p.p.Changes(onto, commit)
	if err != nil {
		return nil, err
	}
	for _, command := range reaper.Spared(p.p.Config, git.Paths(changes)) {
		isAffected, err := p.affects(command, onto, commit, changes)
		if err != nil {
			return nil, err
		}
		if !isAffected {
			spared = append(spared, command)
		}
	}
	return spared, nil
}

// affects reports whether changes outside a check's paths still bear on it.
// It must run then, or it could be broken or emptied unseen.
func (p *Prover) affects(command, onto, commit string, changes []git.Change) (bool, error) {
	limits := p.p.Config.CheckPaths
	reach, err := p.finder.Reach(onto, append(worktree.SetupFor(p.p.Config, command), command))
	if err != nil {
		return false, err
	}
	for _, c := range changes {
		if slices.Contains(reach.Files, c.Path) || worktree.IsSharedManifest(limits, limits[command], c.Path) {
			return true, nil
		}
	}
	files, err := p.finder.Find(onto, commit, changes, []string{command})
	if err != nil {
		return false, err
	}
	editsUnclaimedTest := false
	for _, f := range files {
		isUnclaimed := !worktree.IsClaimed(limits, f.Path)
		switch {
		case f.Role == testfiles.Script, f.Role == testfiles.Runner && isUnclaimed:
			return true, nil
		case f.Role == testfiles.Test && isUnclaimed && f.Old.ID != "":
			editsUnclaimedTest = true
		}
	}
	if !editsUnclaimedTest {
		return false, nil
	}
	// A check that is limited to src has its tests elsewhere, and this may be one.
	tests, err := p.finder.Tests(onto)
	isInItsPaths := func(test string) bool { return worktree.MatchesAny(limits[command], test) }
	return !slices.ContainsFunc(tests, isInItsPaths), err
}

// commandsOf lists those of a trial's commands that one task must pass.
func (t *trial) commandsOf(task *backlog.Task) []string {
	settings := t.p.Config
	settings.Checks = t.configured
	return reaper.Commands(settings, task)
}
