package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"autobuild/backlog"
	"autobuild/integrate"
	"autobuild/integrate/forge"
	"autobuild/internal/crash"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/request/plan"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// deliver pushes and proposes a validated result. Each step can be repeated.
func (e *engine) deliver(ctx context.Context, rows []status.Row, verdict *plan.Verdict) error {
	r := e.r
	if e.account = verdict.Summary; r.NoPush {
		if err := e.showResult(ctx); err != nil {
			return stop("%v; leave that branch, and rename it if it has commits of yours", err)
		}
		return nil
	}
	if err := e.push(ctx, rows); err != nil {
		return err
	} else if e.Forge == nil {
		return nil
	}
	pr, err := e.Forge.FindPR(ctx, e.remoteBranch()) // in any state: a person may have closed ours since a kill
	if errors.Is(err, forge.ErrNotFound) {
		var body string
		if body, err = e.describe(ctx, rows, verdict); err != nil {
			return err
		}
		pr, err = e.Forge.CreatePR(ctx, forge.NewPR{
			Head: e.remoteBranch(), Base: r.From, Title: forge.DefuseLine(r.title()), Body: body, Draft: e.p.Config.PRDraft || !verdict.Complete,
		})
		crash.Point("request-proposed")
	}
	if err != nil {
		return stop("%s is pushed, but its pull request could not be opened: %v", e.remoteBranch(), err)
	}
	r.PR, r.PRURL = pr.Number, pr.URL
	if pr.State != forge.StateOpen {
		e.warn(fmt.Sprintf("%s was %s meanwhile, so no other was opened", pr.URL, pr.State))
	}
	e.Events.Emit(event.Event{Kind: event.InReview, Commit: r.Pushed, Message: "the result is in " + pr.URL})
	return nil
}

// push adds the result to the remote's branch, and never drops a commit from it.
func (e *engine) push(ctx context.Context, rows []status.Row) error {
	r, branch, remote := e.r, e.remoteBranch(), e.p.Config.Remote
	pushed, err := e.contains(ctx, r.Pushed, r.Head)
	if pushed || err != nil {
		return err
	}
	if !e.p.Supervisor(e.p.Config.BaseBranch).Held() { // a killed push may have left a lock
		if err := integrate.Recover(ctx, e.p); err != nil {
			return err
		}
	}
	tip, err := integrate.RemoteTip(ctx, e.p, branch)
	if err != nil {
		return stop("cannot reach %s: %v", remote, err)
	}
	commit := cmp.Or(r.Merged, r.Head)
	arrived, err1 := e.contains(ctx, tip, r.Head)
	ahead, err2 := e.contains(ctx, commit, tip)
	keepsStart, err3 := e.contains(ctx, tip, r.Start)
	switch {
	case cmp.Or(err1, err2, err3) != nil:
		return cmp.Or(err1, err2, err3)
	case arrived: // before a kill
	case tip == "" && r.Onto != "":
		return stop("%s has been deleted on %s", branch, remote)
	case tip != "" && r.Onto == "" && !ahead:
		return stop("%s has a branch %s that this run did not push; rename or delete it", remote, branch)
	default:
		if err := e.stillOpen(ctx); err != nil {
			return err
		}
		if tip != "" && (!ahead || !keepsStart) {
			if commit, err = e.catchUp(ctx, tip, rows); err != nil {
				return err
			}
		}
		if err := integrate.PushBranch(ctx, e.p, branch, tip, commit); err != nil {
			return stop("cannot push %s to %s: %v", branch, remote, err)
		}
		crash.Point("result-pushed")
	}
	r.Pushed = commit
	return e.save()
}

// stillOpen stops a result that would go onto the branch of a pull request that has ended.
func (e *engine) stillOpen(ctx context.Context) error {
	if e.r.Onto == "" || e.Forge == nil {
		return nil
	}
	switch pr, err := e.Forge.FindPR(ctx, e.r.Onto); {
	case errors.Is(err, forge.ErrNotFound):
	case err != nil:
		return stop("cannot tell whether the pull request of %s is still open: %v", e.r.Onto, err)
	case pr.State != forge.StateOpen:
		return stop("%s was %s meanwhile, so commits there would reach nobody; the result is on %s", pr.URL, pr.State, ResultBranch(e.r.ID))
	}
	return nil
}

// catchUp merges the result with what others have pushed to the branch meanwhile, and checks that.
func (e *engine) catchUp(ctx context.Context, tip string, rows []status.Row) (string, error) {
	r, repo := e.r, e.p.Repo
	moved := e.p.Config.Remote + "/" + r.Onto + " has moved"
	keepsStart, err := e.contains(ctx, tip, r.Start)
	if err != nil {
		return "", err
	}
	if !keepsStart {
		return "", stop("%s, and no longer has the commit that this run started from; take the result from %s yourself", moved, ResultBranch(r.ID))
	}
	m, err := repo.Merge(ctx, tip, r.Head, r.Start)
	if err != nil {
		return "", err
	} else if len(m.Conflicts) > 0 {
		return "", stop("%s, and conflicts with the result in %s; merge %s into it yourself", moved, text.List(m.Conflicts), ResultBranch(r.ID))
	}
	merged, err := repo.Author(ctx).Commit(ctx, git.Commit{Tree: m.Tree, Parents: []string{tip, r.Head}, Message: "Merge " + ResultBranch(r.ID) + "\n"})
	if err != nil {
		return "", err
	}
	if failure, err := e.check(ctx, merged, e.commands(rows)); err != nil {
		return "", err
	} else if failure != nil {
		return "", stop("%s, and merged with the result, %s", moved, failure)
	}
	r.Merged = merged
	return merged, e.save()
}

// describe is the pull request's text. Each part has a share of the size limit.
func (e *engine) describe(ctx context.Context, rows []status.Row, verdict *plan.Verdict) (string, error) {
	r := e.r
	records, err1 := e.p.Records(ctx, nil)
	template, err2 := integrate.PullTemplate(e.p, r.Start)
	share := (e.Forge.BodyLimit() - len(r.Body)) / 10
	var parts []string
	add := func(heading, words string) {
		if strings.TrimSpace(words) != "" {
			parts = append(parts, heading+strings.TrimRight(text.Head(words, share), "\n"))
		}
	}
	quote := func(words string) string {
		if strings.TrimSpace(words) == "" {
			return ""
		}
		return forge.Defuse(text.Head(words, share))
	}
	list := func(status backlog.Status) (lines string) {
		for _, title := range titles(rows, status) {
			lines += "- " + forge.DefuseLine(title) + "\n"
		}
		return lines
	}
	var gaps, answers string
	for _, gap := range verdict.Gaps {
		gaps += "> - " + forge.DefuseLine(gap.Title+": "+text.Head(gap.Evidence, 600)) + "\n"
	}
	for _, a := range e.brief().Answers {
		answers += "Q: " + text.Line(a.Question) + "\nA: " + a.Answer + "\n\n"
	}
	facts := "- **No checks ran.**\n"
	if commands := e.commands(rows); len(commands) > 0 {
		facts = fmt.Sprintf("- **Checks that passed on %s:** %s\n", git.Short(r.Pushed), integrate.CodeList(commands...))
	}
	if verdict.Complete {
		facts += "- **Validation:** a model compared the result with the request, and found no gaps\n"
	}
	l := r.listing(records)
	facts += fmt.Sprintf("- **Cost:** %s, of which planning: %s\n", l.Cost, l.Planning)

	if r.Body != "" {
		parts = append(parts, r.Body)
	}
	add("> [!WARNING]\n> Validation found gaps, and a person accepted the result with them:\n", gaps)
	add("", quote(verdict.Summary))
	add("", facts)
	add("## The request\n\n", quote(r.Prompt))
	add("## Questions and answers\n\n", quote(answers))
	add("## Tasks\n\n", list(backlog.Done))
	add("## Tasks that a person dropped\n\n", list(backlog.Cancelled))
	add("## Follow-ups that sessions proposed, not done\n\n", list(backlog.Draft))
	add("---\n\n", template)
	return text.Redact(strings.Join(parts, "\n\n")), errors.Join(err1, err2)
}
