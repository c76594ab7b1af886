package issues

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/importer"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// plan works out the files to write from what the forge said.
type plan struct {
	Result
	files map[string][]byte // by path

	p      *workspace.Project
	source *source
	known  *backlog.Backlog
	// live has, by issue, the task that is done or still stands for it.
	live map[int]*taskFile
}

func newPlan(p *workspace.Project, s *source, known *backlog.Backlog) *plan {
	pl := &plan{p: p, source: s, known: known, files: map[string][]byte{}, live: map[int]*taskFile{}}
	pl.Format = "issues"
	pl.Files, pl.Updated, pl.Skipped = []importer.File{}, []Update{}, []importer.Skip{}
	pl.Warnings, pl.Checks = []string{}, []string{}
	return pl
}

func (pl *plan) skip(number int, format string, args ...any) {
	pl.Skipped = append(pl.Skipped, importer.Skip{Item: fmt.Sprint("#", number), Reason: fmt.Sprintf(format, args...)})
}

func (pl *plan) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(pl.Warnings, warning) {
		pl.Warnings = append(pl.Warnings, warning)
	}
}

// decide is given the tasks that earlier imports wrote.
func (pl *plan) decide(tasks []*taskFile) {
	for _, f := range tasks {
		pl.keepOrWithdraw(f)
	}
	var accepted []*issue
	for _, i := range pl.source.issues {
		if pl.accept(i, taskOf(tasks, i.thread)) {
			accepted = append(accepted, i)
		}
	}
	for _, i := range accepted { // now that each has its id
		pl.write(i)
	}
	if len(pl.source.issues) == 0 {
		pl.warn("no open issue has the label %q", pl.source.Label)
	}
	pl.warnOfProblems()
}

// keepOrWithdraw cancels a task whose issue is no longer open with the label. Any other stays live.
func (pl *plan) keepOrWithdraw(f *taskFile) {
	number := f.issue.Number
	thread, wasRead := pl.source.threads[number]
	gone := thread.URL == "" && f.issue.In(pl.source.remote)
	isOwn := gone || taskOf([]*taskFile{f}, thread) != nil
	if !wasRead || !isOwn {
		return
	}
	if !f.follows(pl.source.Label) || thread.Open && hasLabel(thread, pl.source.Label) {
		if f.done || f.memo.Status != backlog.Cancelled {
			pl.live[number] = f
		}
		return
	}
	reason := "has lost the label"
	if gone {
		reason = "is gone"
	} else if !thread.Open {
		reason = "is closed"
	}
	r := pl.revise(f)
	r.setStatus(backlog.Cancelled, pl.p.Tasks.Tool.Word(backlog.Cancelled))
	if len(r.changed) > 0 {
		pl.save(f, r, fmt.Sprintf("#%d %s", number, reason))
	}
}

// accept reports whether an issue's task is to be written, and makes one if f is nil.
func (pl *plan) accept(i *issue, f *taskFile) bool {
	number := i.thread.Number
	switch {
	case f != nil && f.done:
		pl.skip(number, "%s is done", f.ID)
	case f != nil && f.data == nil:
		pl.skip(number, "%s is on %s but not in your checkout; pull first", f.ID, pl.p.Config.BaseBranch)
	case f != nil && i.reading.Refused != "":
		pl.skip(number, "%s stays as it is: %s", f.ID, i.reading.Refused)
	case i.reading.Refused != "":
		pl.skip(number, "%s", i.reading.Refused)
	case f == nil:
		pl.live[number] = pl.newTask(i)
		return true
	default:
		pl.live[number] = f
		return true
	}
	return false
}

// newTask is a task with none of the issue's text yet, under an id that is free.
func (pl *plan) newTask(i *issue) *taskFile {
	t := &backlog.Task{Title: text.Redact(i.reading.Title), Status: backlog.Todo, Priority: backlog.DefaultPriority}
	for n := 1; t.ID == "" || pl.isTaken(t); n++ {
		t.ID = fmt.Sprint("issue-", i.thread.Number)
		if n > 1 {
			t.ID += fmt.Sprint("-", n)
		}
		t.Path = path.Join(pl.p.Config.TasksDir, t.ID+".md")
	}
	return &taskFile{Task: t, memo: firstMemo(i.thread), data: backlog.Format(t, textStart+textEnd)}
}

func (pl *plan) isTaken(t *backlog.Task) bool {
	_, taken := pl.known.Index(t.ID)
	return taken || git.Exists(pl.p.Path(t.Path))
}

func (pl *plan) revise(f *taskFile) *revision {
	return &revision{task: f.Task, memo: f.memo, data: f.data}
}

// write brings an issue's task up to date.
func (pl *plan) write(i *issue) {
	number := i.thread.Number
	f := pl.live[number]
	for _, what := range i.reading.LeftOut {
		pl.warn("#%d: left out %s", number, what)
	}
	ids, status := pl.dependencies(i)
	r := pl.revise(f)
	if !hasLabel(i.thread, r.memo.Label) {
		r.memo.Label = pl.source.Label
	}
	r.setTitle(pl.withoutSecrets(number, i.reading.Title))
	r.setText(pl.withoutSecrets(number, strings.TrimSpace(text.Plain(i.reading.Text))))
	r.setNeeds(ids)
	r.setStatus(status, pl.p.Tasks.Tool.Word(status))
	r.setKey("imported_from", i.thread.URL)
	for _, what := range r.kept {
		advice := ""
		if what == "text" {
			advice = "; to take the issue's, delete all between the two <!-- lines, and import again"
		}
		pl.warn("#%d has a new %s, but the one in %s was edited, so that stays%s", number, what, f.Path, advice)
	}
	pl.save(f, r, cmp.Or(strings.Join(r.changed, ", "), memoKey))
}

// withoutSecrets masks what must not be committed of an issue's words, and says so.
func (pl *plan) withoutSecrets(number int, words string) string {
	masked := text.Redact(words)
	if masked != words {
		pl.warn("#%d: left out what looks like a secret", number)
	}
	return masked
}

// dependencies are the tasks that an issue's waits for. It is blocked if it waits for an open issue that has none.
func (pl *plan) dependencies(i *issue) (ids []string, status backlog.Status) {
	status = backlog.Todo
	for _, number := range i.needs.numbers {
		f, thread := pl.live[number], pl.source.threads[number]
		switch {
		case f != nil && (f.done || thread.Open):
			ids = append(ids, f.ID)
		case thread.Open:
			status = backlog.Blocked
			pl.warn("#%d is held: it depends on #%d, which is open and no task; label or close that, and import again",
				i.thread.Number, number)
		case thread.URL == "":
			pl.warn("#%d: left out its dependency on #%d, which does not exist", i.thread.Number, number)
		}
	}
	for _, address := range i.needs.foreign {
		pl.warn("#%d: left out its dependency on %s, which is in another repository", i.thread.Number, address)
	}
	return ids, status
}

// save notes a revision among the files to write, if it changes anything.
func (pl *plan) save(f *taskFile, r *revision, reason string) {
	r.saveMemo()
	isNew := f.ImportedFrom == ""
	switch {
	case r.err != nil:
		pl.warn("%s cannot be updated: %v", f.Path, r.err)
		return
	case len(r.data) > backlog.MaxTaskBytes:
		pl.warn("%s is not written, since its issue is larger than the limit of 1 MiB for a task", f.Path)
		return
	case bytes.Equal(r.data, f.data):
		pl.skip(f.issue.Number, "already imported as %s", f.ID)
		return
	}
	pl.files[f.Path] = r.data
	t := backlog.Parse(f.Path, r.data)
	file := importer.File{Name: path.Base(f.Path), ID: t.ID, Title: t.Title, Status: t.Status}
	if isNew {
		pl.Files = append(pl.Files, file)
	} else {
		pl.Updated = append(pl.Updated, Update{file, reason})
	}
}

// warnOfProblems reads the files back as a run would, which finds cycles.
func (pl *plan) warnOfProblems() {
	isRewritten := func(t *backlog.Task) bool { return pl.files[t.Path] != nil }
	all := slices.DeleteFunc(slices.Clone(pl.known.Tasks), isRewritten)
	for name, data := range pl.files {
		all = append(all, backlog.Parse(name, data))
	}
	for _, problem := range backlog.New(all).Problems() {
		if pl.files[problem.Path] != nil {
			pl.warn("%s", problem)
		}
	}
}
