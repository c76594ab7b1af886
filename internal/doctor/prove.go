package doctor

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/reaper/testfiles"
)

// environmentSettings are the keys of the settings that shape where checks and commits run.
const environmentSettings = "checks check_paths verify_checks setup setup_paths services copy " +
	"sandbox sandbox_* commit_message"

// Prove rehearses setup, the checks and a commit on base, unless these settings have been rehearsed before.
// It refuses if the environment would fail good work. The worktree stays, ready for the run's first check.
func Prove(ctx context.Context, p *workspace.Project, progress event.Sink) error {
	if p.Config.Fleet.On() || git.Exists(rehearsedMark(p, "")) { // what passes here says nothing of a worker
		return nil
	}
	base, err := p.Snapshot()
	if err != nil || base.Base == "" || git.Exists(rehearsedMark(p, base.Base)) {
		return err
	}
	r := newRehearsal(p, base, progress)
	if r.hasNothingToProve(ctx) {
		return nil
	}
	progress.Say(event.Note, "", "these settings are new, so they are rehearsed before anything is spent")
	r.checksAlone(ctx)
	if !r.refuses() {
		r.commit(ctx)
	}
	r.remember(ctx)
	_ = os.Remove(r.logs) // only if it is empty
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), r.sweep(true))
	}
	if r.refuses() {
		return errors.Join(r.refusal(), r.sweep(true))
	}
	r.announce()
	return nil
}

// hasNothingToProve reports whether a rehearsal could not refuse: a worktree is just like the checkout,
// a commit runs nothing of the user's, and the checks need no program that could be missing.
func (r *rehearsal) hasNothingToProve(ctx context.Context) bool {
	c := r.p.Config
	needsProgram := func(command string) bool { return !testfiles.IsPlainShell(command) }
	if c.Sandboxed() || len(c.Setup)+len(c.Services) > 0 || slices.ContainsFunc(reaper.Commands(c), needsProgram) {
		return false
	}
	hooks, err := r.p.Pool.Hooks(ctx, reaper.CommitHooks...)
	if err != nil || len(hooks) > 0 || r.p.Repo.Author(ctx).Signs() {
		return false
	}
	extras, err := r.p.Pool.Extras(ctx, r.base.Base)
	return err == nil && len(extras)+len(r.withheldVariables(ctx)) == 0
}

// rehearsedMark is the file that says that the present settings have been rehearsed.
// A red base proves less, so its mark is good only for that commit.
func rehearsedMark(p *workspace.Project, redCommit string) string {
	var settings map[string]any
	data, _ := json.Marshal(p.Config) // it holds only text and numbers
	_ = json.Unmarshal(data, &settings)
	maps.DeleteFunc(settings, func(key string, _ any) bool { return !text.Matches(environmentSettings, key) })
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %s", settings, redCommit))
	return p.Repo.Path("autobuild", "rehearsed", fmt.Sprintf("%x", sum))
}

// remember notes whether the next run must rehearse. A mark that cannot be written only costs a rehearsal.
func (r *rehearsal) remember(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	green, red := rehearsedMark(r.p, ""), rehearsedMark(r.p, r.base.Base)
	switch {
	case r.refuses():
		_, _ = os.Remove(green), os.Remove(red)
	case r.redBase:
		_ = workspace.WriteFile(red, nil)
	default:
		_ = workspace.WriteFile(green, nil)
	}
}

func (r *rehearsal) refuses() bool {
	return slices.ContainsFunc(r.findings, func(f Finding) bool { return f.Level == Fail })
}

// refusal shows each failure with the end of its output, and then its fix.
func (r *rehearsal) refusal() error {
	var lines []string
	for _, f := range r.findings {
		if f.Level != Fail {
			continue
		}
		lines = append(lines, "the rehearsal failed, so nothing was started: "+f.Message)
		for line := range strings.Lines(f.Output) {
			lines = append(lines, "  | "+strings.TrimSuffix(line, "\n"))
		}
		if f.Log != "" {
			lines = append(lines, "  log: "+f.Log)
		}
		if f.Fix != "" {
			lines = append(lines, "  fix: "+f.Fix)
		}
	}
	return workspace.Refuse("%s", strings.Join(lines, "\n"))
}

// announce tells what a rehearsal found that lets the run go on.
func (r *rehearsal) announce() {
	for _, f := range r.findings {
		switch {
		case f.Level == Pass:
			r.progress.Say(event.Note, "", f.Check+": "+f.Message)
		case f.Log != "":
			r.progress.Say(event.Warning, "", f.String()+"; see "+f.Log)
		default:
			r.progress.Say(event.Warning, "", f.String())
		}
	}
}
