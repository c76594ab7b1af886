package request

import (
	"context"
	"fmt"

	"autobuild/backlog"
	"autobuild/integrate/forge"
	"autobuild/integrate/pr"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/request/plan"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// openPR opens the result's pull request, unless it has one. A person may have closed that since a kill.
func (e *engine) openPR(ctx context.Context, rows []status.Row, verdict *plan.Verdict) error {
	r := e.r
	opened, err := pr.Find(ctx, e.Forge, e.remoteBranch())
	if err == nil && opened.Number == 0 {
		var body string
		body, err = e.describe(ctx, rows, verdict)
		if err != nil {
			return err
		}
		opened, err = e.Forge.CreatePR(ctx, forge.NewPR{
			Head:  e.remoteBranch(),
			Base:  r.From,
			Title: forge.DefuseLine(r.title()),
			Body:  body,
			Draft: e.p.Config.PRDraft || !verdict.Complete,
		})
		crash.Point("request-proposed")
	}
	if err != nil {
		return stop("%s is pushed, but its pull request could not be opened: %v", e.remoteBranch(), err)
	}
	r.PR, r.PRURL = opened.Number, opened.URL
	if opened.State != forge.StateOpen {
		e.warn(fmt.Sprintf("%s was %s meanwhile, so no other was opened", opened.URL, opened.State))
	}
	e.Events.Emit(event.Event{Kind: event.InReview, Commit: r.Pushed, Message: "the result is in " + opened.URL})
	return nil
}

// describe is the pull request's text.
func (e *engine) describe(ctx context.Context, rows []status.Row, verdict *plan.Verdict) (string, error) {
	r := e.r
	facts, err := e.listFacts(ctx, rows, verdict)
	if err != nil {
		return "", err
	}
	var gaps, answers string
	for _, gap := range verdict.Gaps {
		gaps += "> - " + forge.DefuseLine(gap.Title+": "+text.Head(gap.Evidence, 600)) + "\n"
	}
	for _, a := range e.brief().Answers {
		answers += "Q: " + text.Line(a.Question) + "\nA: " + a.Answer + "\n\n"
	}
	const parts = 10
	body := pr.Body{Share: (e.Forge.BodyLimit() - len(r.Body)) / parts}
	body.Add("> [!WARNING]\n> Validation found gaps, and a person accepted the result with them:\n", gaps)
	body.Quote("", verdict.Summary)
	body.Add("", facts)
	body.Quote("## The request\n\n", r.Prompt)
	body.Quote("## Questions and answers\n\n", answers)
	body.Add("## Tasks\n\n", pr.TaskReceipts(rows))
	body.Add("## Tasks that a person dropped\n\n", listTitles(rows, backlog.Cancelled))
	body.Add("## Follow-ups that sessions proposed, not done\n\n", listTitles(rows, backlog.Draft))
	if err := body.AddTemplate(e.p.Repo, r.Start); err != nil {
		return "", err
	}
	if r.Body == "" {
		return body.String(), nil
	}
	return text.Redact(r.Body) + "\n\n" + body.String(), nil
}

// listFacts lists what autobuild itself knows of the result.
func (e *engine) listFacts(ctx context.Context, rows []status.Row, verdict *plan.Verdict) (string, error) {
	records, err := e.p.Records(ctx, nil)
	if err != nil {
		return "", err
	}
	facts := pr.ChecksFact(e.r.Pushed, e.commands(rows))
	if verdict.Complete {
		facts += "- **Validation:** a model compared the result with the request, and found no gaps\n"
	}
	l := e.r.listing(records)
	return facts + fmt.Sprintf("- **Cost:** %s, of which planning: %s\n", l.Cost, l.Planning), nil
}

func listTitles(rows []status.Row, status backlog.Status) (lines string) {
	for _, title := range titles(rows, status) {
		lines += "- " + forge.DefuseLine(title) + "\n"
	}
	return lines
}
