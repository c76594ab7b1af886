package reaper

import (
	"path"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/config"
	"autobuild/session/worktree"
)

// Spared lists the configured checks that a change to some files does not call for, since they are limited to other
// paths. It spares none if the change may matter to any: if no check covers one of its files, or none would run.
func Spared(c config.Config, changed []string) []string {
	configured := Commands(c)
	covers := func(command, file string) bool {
		paths, isLimited := c.CheckPaths[command]
		return !isLimited || worktree.MatchesAny(paths, file)
	}
	spared := slices.Clone(configured)
	for _, file := range changed {
		coversFile := func(command string) bool { return covers(command, file) }
		if !slices.ContainsFunc(configured, coversFile) && path.Ext(file) != ".md" {
			return nil
		}
		spared = slices.DeleteFunc(spared, coversFile)
	}
	if len(spared) == len(configured) {
		return nil
	}
	return spared
}

// SureToRun lists the commands that have run for a change to some files, if no record says which did.
func SureToRun(c config.Config, changed []string, tasks ...*backlog.Task) []string {
	return CommandsLess(c, Spared(c, changed), tasks...)
}

// CommandsLess is Commands without some of the configured checks.
func CommandsLess(c config.Config, spared []string, tasks ...*backlog.Task) []string {
	isSpared := func(check string) bool { return slices.Contains(spared, check) }
	c.Checks = slices.DeleteFunc(slices.Clone(c.Checks), isSpared)
	return Commands(c, tasks...)
}

// Configured is the start of a check's commands, up to the first that is only a task's own.
func Configured(c config.Config, commands []string) []string {
	for i, command := range commands {
		if !slices.Contains(c.Checks, command) {
			return commands[:i]
		}
	}
	return commands
}
