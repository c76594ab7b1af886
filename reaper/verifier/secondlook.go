package verifier

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/event"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// SecondLookKind is the kind of session that is asked whether a task really needs no change.
const SecondLookKind = "second-look"

// SecondLookGate asks whether base already does a task whose session found nothing to change, and passes all
// other work. It is a reaper.Recaller. Its verdict takes the place of the verifier's, which has no diff to read.
type SecondLookGate struct {
	p      *workspace.Project
	prompt prompt.Prompt
	events event.Sink
}

// NewSecondLookGate reads its prompt once, since the checkout is a person's to change.
func NewSecondLookGate(p *workspace.Project, events event.Sink) (*SecondLookGate, error) {
	loaded, err := prompt.Load(p.Repo.Dir, SecondLookKind)
	return &SecondLookGate{p: p, prompt: loaded, events: events}, err
}

// Name implements reaper.Gate.
func (g *SecondLookGate) Name() string { return "second look" }

// Recall implements reaper.Recaller.
func (g *SecondLookGate) Recall(r *store.Record) (f *reaper.Finding, decided bool) {
	if !r.Closes() || r.NoChangeConfirmed() {
		return nil, true
	}
	v := r.Verification
	switch {
	case !v.NoChange || !r.Verifies():
		return nil, false
	case v.Outcome == store.Inconclusive && v.Session == r.Sessions:
		return reaper.NoChangeDoubted(r, store.NoVerdict, "a second look gave no verdict: "+v.Reason), true
	case v.Outcome == store.Rejected:
		f = reaper.NoChangeDoubted(r, store.Unconfirmed, "a second look disagrees: "+v.Reason)
		f.Evidence = shortcomings(v)
		return f, true
	}
	return nil, false
}

// Inspect implements reaper.Gate. After a *query.Failure there is no verdict yet, and the next call goes on from there.
func (g *SecondLookGate) Inspect(ctx context.Context, w reaper.Work) (*reaper.Finding, error) {
	g.events.Say(event.Verifying, w.Task.ID, "its session found nothing to change; taking a second look")
	q, criteria, err := g.question(context.WithoutCancel(ctx), w)
	if err != nil {
		return nil, err
	}
	s := &sitting{p: g.p, work: w, of: func(r *store.Record) *store.Verification { return &r.Verification }}
	seen, noReply, err := ask(ctx, s, q)
	if nobodyToAsk(g.p.Config, err) {
		noReply, err = err.Error(), nil
	}
	if err != nil {
		return nil, err
	}
	r, err := s.conclude(func(r *store.Record) {
		if seen == nil {
			r.Verification.Outcome, r.Verification.Reason = store.Inconclusive, noReply
			return
		}
		seen.decide(&r.Verification, criteria)
	})
	if err != nil {
		return nil, err
	}
	announceVerdict(g.events, "the second look's", r)
	f, _ := g.Recall(r)
	return f, nil
}

// question shows the project as the task would be closed on it, and what the session said as a claim.
func (g *SecondLookGate) question(
	ctx context.Context, w reaper.Work,
) (q query.Question[look], list []string, err error) {
	files, err := taskAndGoal(w)
	if err != nil {
		return q, nil, err
	}
	commit, _, err := ReviewCopy(ctx, g.p, w.Onto, w.Onto)
	if err != nil {
		return q, nil, err
	}
	list = backlog.Criteria(backlog.Body([]byte(files[taskFile])))
	data := promptData(w.Task, list, reaper.Commands(w.Config, w.Task), w.Record.Notes)
	data["Claim"] = w.Record.Summary
	q = query.Question[look]{
		Kind:   SecondLookKind,
		Commit: commit,
		Files:  files,
		Data:   data,
		Choice: Choice(w.Config),
		About:  w.Task.ID,
		Cap:    w.Cap,
		Tries:  2, // one more for a quote that was copied wrongly
		Check: func(l *look) error {
			return errors.Join(l.asReply().check(len(list)), g.checkCitations(l, w, files[taskFile]))
		},
	}
	q.Prompt, err = g.prompt.Render(q.Data)
	if err != nil {
		return q, nil, &query.Failure{Cause: store.CannotStart, Message: err.Error()}
	}
	return q, list, nil
}

// TrySecondLookPrompt finds what is wrong with a second look's prompt, before any work is paid for.
func TrySecondLookPrompt(p prompt.Prompt) error {
	some := []string{"text"}
	data := promptData(&backlog.Task{}, some, some, some)
	data["Claim"] = "text"
	_, err := p.Render(data)
	return err
}

// look is what the model says. It has no field for the outcome, which code works out.
type look struct {
	Criteria []citedFinding `json:"criteria" jsonschema:"One entry for each numbered criterion."`
}

type citedFinding struct {
	Number    int              `json:"number"`
	Evidence  string           `json:"evidence" jsonschema:"How the project meets it, or what is missing."`
	Citations []store.Citation `json:"citations" jsonschema:"What shows that it is met. At least one, if it is."`
	Met       bool             `json:"met"`
}

func (l *look) asReply() *reply {
	var r reply
	for _, f := range l.Criteria {
		r.Criteria = append(r.Criteria, finding{Number: f.Number, Evidence: f.Evidence, Met: f.Met})
	}
	return &r
}

// confirms reports whether every criterion is said to be met.
func (l *look) confirms() bool {
	return !slices.ContainsFunc(l.Criteria, func(f citedFinding) bool { return !f.Met })
}

// citations lists each citation once.
func (l *look) citations() (all []store.Citation) {
	for _, f := range l.Criteria {
		for _, c := range f.Citations {
			if !slices.Contains(all, tidied(c)) {
				all = append(all, tidied(c))
			}
		}
	}
	return all
}

// tidied is a citation under its file's real name, with as much of its quote as a record should hold.
func tidied(c store.Citation) store.Citation {
	c.File = realName(path.Clean(strings.TrimSpace(c.File)))
	c.Quote = fmt.Sprintf("%.300s", strings.Join(strings.Fields(c.Quote), " "))
	return c
}

// showsSomething reports whether a citation could be evidence for a task with this text.
// Any project has a line of punctuation, and lacks countless files.
func showsSomething(c store.Citation, task string) bool {
	c = tidied(c)
	if c.Absent || c.Quote == "" {
		return strings.Contains(strings.ToLower(task), strings.ToLower(path.Base(c.File)))
	}
	return strings.ContainsFunc(c.Quote, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// checkCitations demands that a yes has evidence for each criterion, and that all it cites is in the project.
func (g *SecondLookGate) checkCitations(l *look, w reaper.Work, task string) error {
	if !l.confirms() {
		return nil
	}
	var problems []error
	for _, f := range l.Criteria {
		if !slices.ContainsFunc(f.Citations, func(c store.Citation) bool { return showsSomething(c, task) }) {
			problems = append(problems, fmt.Errorf("criterion %d is called met, "+
				"and cites neither a passage nor a file that the task names", f.Number))
		}
	}
	importedFile, _, _ := strings.Cut(w.Task.ImportedFrom, "#")
	for _, c := range l.citations() {
		fault, err := reaper.CitationFault(g.p.Repo, w.Onto, c)
		if g.p.Tasks.Holds(c.File) || c.File == goalFile || c.File == importedFile {
			fault = c.File + " says what is wanted, and not that it is done"
		}
		if fault != "" {
			err = errors.New(fault)
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// decide confirms that nothing needs to change only if every criterion is met.
func (l *look) decide(v *store.Verification, criteria []string) {
	l.asReply().decide(v, criteria)
	unmet := slices.IndexFunc(v.Criteria, func(c store.Criterion) bool { return !c.Met })
	if unmet >= 0 {
		v.Reason = text.Head(text.Line(v.Criteria[unmet].Evidence), 400) + " (" + v.Reason + ")"
		return
	}
	v.Citations = l.citations()
}
