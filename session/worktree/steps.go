package worktree

import (
	"maps"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/config"
)

// setupStep is setup commands that run, and are undone, together.
type setupStep struct {
	number   int
	commands []string
	paths    []string // that they cover
}

// setupSteps are in the order in which they run.
type setupSteps []setupStep

// firstStep numbers the step that makes the copies and runs the commands before the first limited one.
const firstStep = 0

// everywhere is what a command covers if it is not limited.
var everywhere = []string{"**"}

func covered(limits config.Paths, command string) []string {
	if paths, isLimited := limits[command]; isLimited {
		return paths
	}
	return everywhere
}

// stepsOf makes one step of the commands that stand in a row and cover the same paths.
func stepsOf(c config.Config) setupSteps {
	steps := setupSteps{{number: firstStep, paths: everywhere}}
	for _, command := range c.Setup {
		paths := covered(c.SetupPaths, command)
		if !slices.Equal(paths, steps[len(steps)-1].paths) {
			steps = append(steps, setupStep{number: len(steps), paths: paths})
		}
		last := &steps[len(steps)-1]
		last.commands = append(last.commands, command)
	}
	return steps
}

// stepsFor picks the steps that some checks need, and the earlier ones that those may build on.
// With no checks it picks all.
func stepsFor(c config.Config, checks []string) (needed setupSteps) {
	for _, step := range slices.Backward(stepsOf(c)) {
		isFor := func(check string) bool { return backlog.PathsOverlap(step.paths, covered(c.CheckPaths, check)) }
		// Any check may need a step that meets no limited one, such as `npm ci` limited to package.json.
		isForNone := !slices.ContainsFunc(slices.Collect(maps.Keys(c.CheckPaths)), isFor)
		if len(checks) == 0 || isForNone || slices.ContainsFunc(checks, isFor) || needed.overlap(step) {
			needed = slices.Insert(needed, 0, step)
		}
	}
	return needed
}

// SetupFor lists the setup commands that a check needs.
func SetupFor(c config.Config, check string) (commands []string) {
	for _, step := range stepsFor(c, []string{check}) {
		commands = append(commands, step.commands...)
	}
	return commands
}

// builtOn picks some steps, and the later ones that may have built on them.
func (steps setupSteps) builtOn(some setupSteps) (picked setupSteps) {
	for _, step := range steps {
		isAmong := slices.ContainsFunc(some, func(other setupStep) bool { return other.number == step.number })
		if isAmong || picked.overlap(step) {
			picked = append(picked, step)
		}
	}
	return picked
}

func (steps setupSteps) overlap(step setupStep) bool {
	meets := func(other setupStep) bool { return backlog.PathsOverlap(other.paths, step.paths) }
	return slices.ContainsFunc(steps, meets)
}
