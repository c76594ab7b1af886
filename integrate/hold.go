package integrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/reaper/reasons"
)

// liftsHold is the reason to hold work that takes something out of the settings that hold work. It is always listed.
const liftsHold reasons.Kind = "settings"

// Hold is the finding on a checked candidate that hold_for_review keeps for a person, or nil.
func Hold(ctx context.Context, p *workspace.Project, c *Candidate) (*reaper.Finding, error) {
	r := c.Record
	if len(p.Config.HoldForReview) == 0 || r.Undo {
		return nil, nil
	}
	patches, err := codePatches(ctx, p, git.Span{From: c.Onto, To: c.Commit}, git.Span{From: r.Fork, To: r.Work})
	if err != nil {
		return nil, err
	}
	found, err := listedReasons(p, c, patches[0])
	if err != nil {
		return nil, err
	}
	version := versionOf(r, patches[1])
	found = slices.DeleteFunc(found, func(reason reasons.Reason) bool {
		return slices.Contains(r.Approved, release(version, string(reason.Kind)))
	})
	if len(found) == 0 {
		return nil, nil
	}
	return heldFor(found, c.Receipt), nil
}

// Release notes that a person accepts a record's work, as it is, for the kinds of reason that it was held for.
func Release(ctx context.Context, p *workspace.Project, r *store.Record) error {
	patches, err := codePatches(ctx, p, git.Span{From: r.Fork, To: r.Work})
	if err != nil {
		return err
	}
	version := versionOf(r, patches[0])
	for _, kind := range r.Wants {
		r.Approved = append(r.Approved, release(version, kind))
	}
	return nil
}

func release(version, kind string) string { return version + " (held for " + kind + ")" }

// versionOf stands for the lines that a record's work changes.
// It outlasts a clean merge with newer work, but no session.
func versionOf(r *store.Record, files []git.FilePatch) string {
	return fmt.Sprintf("%s-%d", git.DigestOf(files), r.Sessions)
}

// codePatches reads some changes, less the task files.
func codePatches(ctx context.Context, p *workspace.Project, spans ...git.Span) ([][]git.FilePatch, error) {
	patches, err := p.Repo.Patches(ctx, spans)
	for i := range patches {
		patches[i] = slices.DeleteFunc(patches[i], func(f git.FilePatch) bool { return p.Tasks.Holds(f.Path) })
	}
	return patches, err
}

// RecordedKinds lists the kinds of reason that only a task's records show, such as an admission in its summary.
// A pull request carries them, so that they hold it in a fresh clone too.
func RecordedKinds(p *workspace.Project, t *backlog.Task, r *store.Record) (kinds []string, err error) {
	found, err := allReasons(p, &Candidate{Task: t, Record: r, Commit: r.Work, Flaky: r.Flaky}, nil)
	for _, reason := range found {
		kinds = append(kinds, string(reason.Kind))
	}
	slices.Sort(kinds)
	return slices.Compact(kinds), err
}

// allReasons finds the reasons to read a candidate that changes some files.
func allReasons(p *workspace.Project, c *Candidate, files []git.FilePatch) ([]reasons.Reason, error) {
	taskFile, err := p.Repo.ReadFile(c.Commit, c.Task.Path)
	if err != nil {
		return nil, err
	}
	history, err := p.History(c.Task.ID)
	if err != nil {
		return nil, err
	}
	record, history := sinceLanding(*c.Record, history)
	record.Unmet = record.Unwaived() // a person has seen the others
	record.Flaky = c.Flaky
	record.Earlier = make([]store.Landing, len(record.Earlier)) // what has landed does not hold its amendment
	endsMerge := func(h *store.Record) bool { return h.Kind == store.Exited && h.Session.Merging != "" }
	found := reasons.Find(reasons.Work{
		Task:       c.Task,
		Body:       backlog.Body(taskFile),
		Record:     &record,
		Receipt:    &c.Receipt,
		Files:      files,
		Config:     p.Config,
		Conflicted: slices.ContainsFunc(history, endsMerge),
	})
	for _, kind := range reasons.Kinds() { // and so nothing else that may have been written on the forge
		if slices.Contains(record.PR.Reasons, kind) {
			found = append(found, reasons.Reason{Kind: reasons.Kind(kind), Text: "another clone found: " + kind})
		}
	}
	return found, nil
}

// sinceLanding takes out of an amendment's record and history what is true only of work that has landed already.
func sinceLanding(r store.Record, history []*store.Record) (store.Record, []*store.Record) {
	start := slices.IndexFunc(history, func(h *store.Record) bool { return h.Reopened == r.Reopened })
	if r.Reopened == "" || start < 0 {
		return r, history
	}
	landed := history[start]
	isOld := func(assumption string) bool { return slices.Contains(landed.Assumptions, assumption) }
	r.Assumptions = slices.DeleteFunc(slices.Clone(r.Assumptions), isOld)
	r.Attempts -= landed.Attempts
	r.Earlier = nil
	return r, history[start:]
}

// listedReasons finds the reasons to read a candidate whose kinds the settings list.
func listedReasons(p *workspace.Project, c *Candidate, files []git.FilePatch) ([]reasons.Reason, error) {
	found, err := allReasons(p, c, files)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(reason reasons.Reason) bool {
		return !slices.Contains(p.Config.HoldForReview, string(reason.Kind))
	})
	lifts, err := liftsTheHold(p.Repo, c)
	if lifts {
		words := config.Path + ": changes what hold_for_review holds"
		found = slices.Insert(found, 0, reasons.Reason{Kind: liftsHold, Text: words, Files: []string{config.Path}})
	}
	return found, err
}

// liftsTheHold reports whether a candidate changes the settings so that later runs may hold less, unknown to a person.
// A task's may_change would let it.
func liftsTheHold(repo *git.Repo, c *Candidate) (bool, error) {
	own, err := repo.Lookup(c.Record.Work, config.Path)
	if err != nil || slices.Contains(c.Record.Approved, reaper.Approval(config.Path, own)) {
		return false, err
	}
	before, err := holdSettings(repo, c.Onto)
	if err != nil {
		return false, err
	}
	after, err := holdSettings(repo, c.Commit)
	return before != after, err
}

// holdSettings are a commit's settings that decide what is held, as text to compare. Those that are refused give "".
func holdSettings(repo *git.Repo, commit string) (string, error) {
	data, err := repo.ReadFile(commit, config.Path)
	if err != nil {
		return "", err
	}
	c, refusal := config.Load(config.Path, data, nil)
	if refusal != nil {
		return "", nil
	}
	return fmt.Sprintf("%q %q %q", c.HoldForReview, c.SensitivePaths, c.TestPaths), nil
}

// heldFor words a hold. Each kind that an approval would release is named, however many reasons there are.
func heldFor(found []reasons.Reason, receipt store.Receipt) *reaper.Finding {
	const mostTexts = 10
	f := reaper.Find(store.HeldForReview, "")
	f.Receipt = &receipt
	var texts []string
	for _, reason := range found {
		isNewKind := !slices.Contains(f.Approvals, string(reason.Kind))
		if isNewKind {
			f.Approvals = append(f.Approvals, string(reason.Kind))
		}
		if isNewKind || len(texts) < mostTexts {
			texts = append(texts, reason.Text)
		}
		f.Files = append(f.Files, reason.Files...)
	}
	if others := len(found) - len(texts); others > 0 {
		texts = append(texts, "and "+text.Count(others, "other"))
	}
	slices.Sort(f.Files)
	f.Files = slices.Compact(f.Files)
	f.Reason = "held for review (" + strings.Join(f.Approvals, ", ") + "): " + strings.Join(texts, "; ")
	return f
}
