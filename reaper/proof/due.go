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
	settings := p.p.Config
	spared, err := p.spared(onto, commit)
	if err == nil { // in doubt they all run
		settings.Checks = without(settings.Checks, spared)
	}
	return reaper.Commands(settings, tasks...)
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
		isEdited, err := p.editsCheck(command, onto, commit, changes)
		if err != nil {
			return nil, err
		}
		if !isEdited {
			spared = append(spared, command)
		}
	}
	return spared, nil
}

// editsCheck reports whether changes outside a check's paths alter what it asserts: they are to a script that it runs,
// or to a runner's settings that belong to no other check's paths. It must run then, or it could be emptied unseen.
func (p *Prover) editsCheck(command, onto, commit string, changes []git.Change) (bool, error) {
	reach, err := p.finder.Reach(onto, []string{command})
	if err != nil {
		return false, err
	}
	files, err := p.finder.Find(onto, commit, changes, []string{command})
	return slices.ContainsFunc(files, func(f testfiles.Change) bool {
		isShared := f.Role == testfiles.Runner && !p.isInLimitedPaths(f.Path)
		return isShared || f.Role == testfiles.Script || slices.Contains(reach.Files, f.Path)
	}), err
}

func (p *Prover) isInLimitedPaths(file string) bool {
	for _, paths := range p.p.Config.CheckPaths {
		if worktree.MatchesAny(paths, file) {
			return true
		}
	}
	return false
}

// commandsOf lists those of a trial's commands that one task must pass.
func (t *trial) commandsOf(task *backlog.Task) []string {
	settings := t.p.Config
	settings.Checks = t.configured
	return reaper.Commands(settings, task)
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}
