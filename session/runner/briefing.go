package runner

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"autobuild/backlog/store"
	"autobuild/internal/keyval"
	"autobuild/reaper/protected"
	"autobuild/session"
	"autobuild/session/prompt"
	"autobuild/session/worktree"
)

// earlierSummaryFile holds the summary that a session's own will replace.
const earlierSummaryFile = "earlier-summary.md"

// briefing is all that a session is told.
type briefing struct {
	prompt   string
	files    map[string]string // for the session directory, by name
	taskFile string            // the path of the task's copy
}

func (a *attempt) brief(worktreeDir string, checks []string, setupFailure *worktree.Failure) (briefing, error) {
	const listed = 20 // the most conflicts and dependencies in a prompt
	spec, dir := a.spec, a.record.Session.Dir
	taskName := taskFileName(spec.Task.ID)
	brief := a.record.Session.For
	if brief.Cause == store.Conflict {
		brief = store.Brief{} // the merge was made anew, and speaks for itself
	}
	files, err := a.briefingFiles(taskName, brief)
	if err != nil {
		return briefing{}, err
	}
	pathOf := func(name string) string {
		if _, ok := files[name]; ok || name == SetupFile || name == ResultFile {
			return filepath.Join(dir, name)
		}
		return ""
	}
	conflicts := a.conflict.Conflicts
	rendered, err := spec.Prompt.Render(map[string]any{
		"Task":         spec.Task,
		"TaskFile":     taskName,
		"Worktree":     worktreeDir,
		"Dir":          dir,
		"Checks":       checks,
		"CheckPaths":   spec.Config.CheckPaths,
		"Record":       a.recordForPrompt(),
		"Brief":        brief,
		"Protected":    slices.Concat(protected.BuiltIn(), spec.Config.ProtectedPaths),
		"Conflicts":    conflicts[:min(len(conflicts), listed)],
		"Builds":       spec.Builds[:min(len(spec.Builds), listed)],
		"RedBase":      spec.RedBase,
		"SetupFailure": setupFailure,
		"Contract":     prompt.Contract(),
	}, template.FuncMap{"file": pathOf})
	rendered += a.servicesNote() + a.amendmentNote(filepath.Join(dir, amendedFile))
	return briefing{prompt: rendered, files: files, taskFile: filepath.Join(dir, taskName)}, err
}

// taskFileName names a task's copy in the session directory, so that it takes the place of no other file.
func taskFileName(id string) string {
	name := id + ".md"
	taken := []string{"goal.md", "claude.md", "plan.md", session.PromptFile, dependenciesFile, earlierSummaryFile}
	if slices.Contains(taken, strings.ToLower(name)) {
		return "task-" + name
	}
	return name
}

// briefingFiles are the task, the goal, the contract, the evidence and what the task builds on, by file name.
func (a *attempt) briefingFiles(taskName string, brief store.Brief) (map[string]string, error) {
	files := map[string]string{}
	sources := map[string]string{taskName: a.spec.Task.Path, "GOAL.md": "GOAL.md", "CLAUDE.md": "CLAUDE.md"}
	for name, source := range sources {
		data, err := a.store.Repo.ReadFile(a.spec.Backlog, path.Clean(source))
		if err != nil {
			return nil, err
		}
		files[name], _ = keyval.Decode(data) // lint reports a bad encoding
	}
	files["CLAUDE.md"] = cmp.Or(files["CLAUDE.md"], prompt.Contract())
	files["GOAL.md"] = cmp.Or(files["GOAL.md"], "This project states no goal beyond its tasks.\n")
	if brief.Evidence != "" || a.conflict.Messages != "" {
		files[evidenceFile] = strings.TrimSpace(brief.Reason+"\n\n"+brief.Evidence+"\n"+a.conflict.Messages) + "\n"
	}
	if r := a.record; r.HasWork() && r.Summary != "" && !addsToSummary(r.Session) {
		files[earlierSummaryFile] = r.Summary + "\n"
	}
	for _, d := range a.spec.Builds {
		summary := cmp.Or(d.Summary, "No summary was recorded.")
		files[dependenciesFile] += fmt.Sprintf("## %s: %s\n\n%s\n\n", d.ID, d.Title, summary)
	}
	return files, nil
}
