// Package replay is the built-in agent that `autobuild demo` uses. It calls no
// model: it applies patches that were prepared for each task, and otherwise
// behaves as a session should.
//
// The patches are in the worktree, as .replay/ID.patch and, optionally,
// .replay/ID.repair.patch. The first line of each is its commit subject. Lines of
// the first that start with "Assumption: " are the result's assumptions.
//
// It is not part of autobuild's library: its names may change in any release.
package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"autobuild/internal/proc"
)

const patchDir = ".replay"

const planFormat = `# Plan

No model is involved.

1. Apply %s, unless it is already applied.
2. Commit it: %s
3. Leave the checks to autobuild.
`

// notAsked is the reply to the question whether a task asks for what its work does to base's tests.
var notAsked = object{
	"asked":  false,
	"quote":  "",
	"reason": "The replay agent has no model to read the task with, so it always says no.",
}

type result struct {
	Task    string `json:"task"`
	Status  string `json:"status"`
	Summary string `json:"summary"`
	Commit  string `json:"commit,omitempty"`

	Assumptions []string `json:"assumptions,omitempty"`
}

type patch struct {
	path, subject string
	summary       string // of the whole work, once it is applied
	assumptions   []string
}

// Run does one session in the current directory, and reports to stdout in
// Claude Code's stream-json form. A patch that is missing or does not apply is
// a BLOCKED result, not an error.
func Run(ctx context.Context, getenv func(string) string, stdout io.Writer) error {
	id := getenv("AUTOBUILD_TASK_ID")
	dir := getenv("AUTOBUILD_SESSION_DIR")
	if id == "" || dir == "" {
		return errors.New("the replay agent runs only inside a session: " +
			"AUTOBUILD_TASK_ID and AUTOBUILD_SESSION_DIR must be set")
	}
	out := newStream(stdout)
	if getenv("AUTOBUILD_SESSION_KIND") == "inquiry" {
		return out.finish("No.", notAsked)
	}
	out.say("This is the replay agent. No model is involved: it applies a patch that was prepared for this task.")

	res, err := work(ctx, out, id, dir)
	if err != nil {
		return err
	}
	res.Task = id
	if err := writeResult(dir, res); err != nil {
		return err
	}
	return out.finish(res.Summary, nil)
}

func work(ctx context.Context, out *stream, id, dir string) (result, error) {
	if _, err := os.Stat(filepath.Join(dir, "amended.diff")); err == nil {
		return blocked("The replay agent has no model, so it cannot make a change that you describe. " +
			"For that, name a real agent in .autobuild/config.yml, such as `agent: claude`, and commit it."), nil
	}
	p, applied, err := choose(ctx, id)
	if errors.Is(err, fs.ErrNotExist) {
		return blocked("There is no %s. The replay agent has no model and only applies prepared patches, "+
			"so this task needs a real agent.", p.path), nil
	}
	if err != nil {
		return result{}, err
	}
	plan := fmt.Sprintf(planFormat, p.path, p.subject)
	if err := os.WriteFile(filepath.Join(dir, "plan.md"), []byte(plan), 0o666); err != nil {
		return result{}, err
	}

	// run shows a git command in the transcript, as a tool call.
	run := func(args ...string) error {
		return out.tool("git "+strings.Join(args, " "), func() (string, error) { return git(ctx, args...) })
	}
	if !applied {
		if err := run("apply", "--whitespace=nowarn", p.path); err != nil {
			if ctx.Err() != nil { // git was stopped, so the patch may be good
				return result{}, ctx.Err()
			}
			return blocked("%s does not apply, so the files differ from those it was prepared for: %v",
				p.path, err), nil
		}
	}
	if err := run("add", "--all"); err != nil {
		return result{}, err
	}
	if hasStagedChanges(ctx) {
		if err := run("commit", "--quiet", "--message", p.subject); err != nil {
			return result{}, err
		}
	}
	head, err := git(ctx, "rev-parse", "HEAD")
	if err != nil {
		return result{}, err
	}
	summary := fmt.Sprintf("%s. Replayed from %s; no model was involved.", p.summary, p.path)
	return result{Status: "COMPLETE", Summary: summary, Commit: head, Assumptions: p.assumptions}, nil
}

func hasStagedChanges(ctx context.Context) bool {
	_, err := git(ctx, "diff", "--cached", "--quiet")
	return err != nil
}

func blocked(format string, args ...any) result {
	return result{Status: "BLOCKED", Summary: fmt.Sprintf(format, args...)}
}

// choose picks this session's patch from the files alone, so that it does not
// matter how an earlier session ended, or whether it committed.
func choose(ctx context.Context, id string) (p patch, applied bool, err error) {
	first, err := load(id + ".patch")
	if err != nil {
		return first, false, err
	}
	repair, err := load(id + ".repair.patch")
	repair.summary = first.summary + ". Then: " + repair.subject
	repair.assumptions = first.assumptions
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return first, first.applied(ctx), nil
	case err != nil:
		return repair, false, err
	case repair.applied(ctx): // asked first, because a repair hides the patch under it
		return repair, true, nil
	case first.applied(ctx):
		return repair, false, nil
	}
	return first, false, nil
}

func load(name string) (patch, error) {
	p := patch{path: filepath.Join(patchDir, name)}
	text, err := os.ReadFile(p.path)
	p.subject, _, _ = strings.Cut(string(text), "\n")
	p.summary = p.subject
	for line := range strings.Lines(string(text)) {
		if assumption, ok := strings.CutPrefix(line, "Assumption: "); ok {
			p.assumptions = append(p.assumptions, strings.TrimSpace(assumption))
		}
	}
	return p, err
}

func (p patch) applied(ctx context.Context) bool {
	_, err := git(ctx, "apply", "--whitespace=nowarn", "--reverse", "--check", p.path)
	return err == nil
}

func git(ctx context.Context, args ...string) (string, error) {
	out, err := proc.Output(ctx, proc.Cmd{Argv: append([]string{"git"}, args...)})
	return strings.TrimSpace(string(out)), err
}

// writeResult renames the file into place, since the runner acts once it exists.
func writeResult(dir string, res result) error {
	text, err := json.MarshalIndent(res, "", "  ")
	if err != nil {
		return err
	}
	name := filepath.Join(dir, "result.json")
	return renameio.WriteFile(name, append(text, '\n'), 0o666, renameio.WithTempDir(dir))
}
