package doctor

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/session/worktree"
)

// cause is why a failure on base is the environment's, so that no task could fix it.
type cause struct {
	failure *worktree.Failure
	why     string // it follows the failure in a sentence
	fix     string
}

// explain adds the finding on a trial that failed, and returns the trial that counts.
// Nothing is refused for a failure that does not come again.
func (r *rehearsal) explain(ctx context.Context, t trial) trial {
	c := r.findCause(ctx, t)
	if c == nil {
		r.redBase = true
		r.addFailure(Warn, t.failure.String(), t.failure, t.log).
			suggest("nothing in your checkout makes it pass, so base is taken to be red, " +
				"and tasks run until one fixes it" + r.p.Pool.LocalPortAdvice())
		return t
	}
	if !c.failure.TimedOut {
		r.say("running them again, in case that was chance")
		if err := r.sweep(true); err != nil {
			return trial{err: err}
		}
		again := r.onBase(ctx, "checks-again.log")
		if again.err != nil {
			return again
		}
		if again.gotPast(t, c.failure) {
			r.redBase = again.failure != nil
			r.addFailure(Warn, c.failure.String()+" and then passed, so it is flaky", c.failure, t.log)
			return again
		}
	}
	r.addFailure(Fail, c.failure.String()+c.why, c.failure, t.log).suggest(c.fix)
	return t
}

// findCause is nil for a base that is red by itself, as far as can be told.
func (r *rehearsal) findCause(ctx context.Context, t trial) *cause {
	for _, f := range t.failures() {
		if len(f.RefusedHosts) > 0 {
			return &cause{failure: f, fix: r.p.Pool.AllowAdvice(f)}
		}
	}
	all := r.differences(ctx)
	likeCheckout := t
	if len(all) > 0 {
		r.say(t.failure.String() + "; trying with what else your checkout has")
		var c *cause
		c, likeCheckout = r.compare(ctx, t, all)
		if c != nil {
			return c
		}
	}
	if c := r.blameConfinement(ctx, t, likeCheckout, all); c != nil {
		return c
	}
	return r.blameSettings(ctx, t)
}

// blameSettings is for a setup that fails, or a check that cannot start, unless a task is yet to write what it runs.
func (r *rehearsal) blameSettings(ctx context.Context, t trial) *cause {
	if r.isNewProject(ctx) {
		return nil
	}
	if t.setupFailed() {
		const fix = "fix it, or change it in the settings; if a task is to fix it, end the command with: || true"
		return &cause{failure: t.failure, why: " before any check could run", fix: fix}
	}
	for _, f := range t.failures() {
		if f.CouldNotStart() && !r.awaitsItsScript(ctx, f) {
			return &cause{failure: f, fix: r.startAdvice(f)}
		}
	}
	return nil
}

var notExecutable = text.Pattern(`(\S+): Permission denied`)

// startAdvice is the fix for a check that cannot start. With core.fileMode off, git shows no sign of a wrong mode.
func (r *rehearsal) startAdvice(f *worktree.Failure) string {
	for _, match := range notExecutable().FindAllStringSubmatch(f.Output, -1) {
		name := path.Clean(match[1])
		entry, _ := r.p.Repo.Lookup(r.base.Base, name) // what git cannot look up is not the project's
		if entry.Mode == git.ModeFile {
			return "run git update-index --chmod=+x " + text.Quote(name) + ", and commit"
		}
	}
	return "install what it needs, or add that to setup"
}

// isNewProject reports whether base holds only documents, tasks and settings.
func (r *rehearsal) isNewProject(ctx context.Context) bool {
	names, err := r.p.Repo.FileNames(ctx, r.base.Base)
	return err == nil && !slices.ContainsFunc(git.Fields(string(names)), func(name string) bool {
		isDocument := text.Matches("*.md LICENSE* COPYING* README*", path.Base(name))
		return !isDocument && !strings.HasPrefix(name, ".") && !r.p.Tasks.Holds(name)
	})
}

// awaitsItsScript reports whether a check starts a file of the project's that base lacks. A task may be to write it.
func (r *rehearsal) awaitsItsScript(ctx context.Context, f *worktree.Failure) bool {
	return slices.ContainsFunc(strings.Fields(f.Command), func(word string) bool {
		name := path.Clean(word)
		isFile := strings.Contains(word, "/") || path.Ext(word) == ".sh"
		if !isFile || !filepath.IsLocal(name) || !strings.Contains(f.Output, word) || r.inWorktree(name) {
			return false
		}
		ignored, _ := r.p.Repo.Ignores(ctx, name) // what git cannot tell counts as the project's
		isInstalled := strings.HasPrefix(name, ".") || worktree.Matches("**/{node_modules,venv,vendor}", name)
		return !ignored && !isInstalled
	})
}
