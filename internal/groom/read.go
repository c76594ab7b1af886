package groom

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/internal/config"
	"autobuild/internal/doctor"
	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/agent"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// sessionKind is the kind of session, as package prompt names it.
const sessionKind = "groom"

const (
	// listedOthers bounds the titles that a session is given of the tasks outside its batch.
	listedOthers = 1000
	// unpricedSessions bounds a pass whose agent reports no cost.
	unpricedSessions = 10
)

// promptData fills in the prompt.
type promptData struct {
	Tasks    []taskText
	Others   []taskTitle
	Unlisted int
	Folder   string
	Checks   []string // that run for every task
}

type taskText struct{ ID, Text string }

type taskTitle struct{ ID, Status, Title string }

// Read has the model read the tasks that it has not, or with fresh all of them, for as long as the budget lasts.
// The sessions run in turn, each with all that is left, so a small budget cuts only one of them short.
func (g *Groomer) Read(ctx context.Context, fresh bool) error {
	pages := g.toRead(fresh)
	if len(pages) == 0 {
		return nil
	}
	if err := g.preflight(ctx); err != nil {
		return err
	}
	if fresh { // so that the next pass reads on, if this one is cut short
		for _, p := range pages {
			delete(g.notes.Readings, p.task.ID)
		}
	}
	total := len(pages)
	for len(pages) > 0 {
		batch := nextBatch(pages)
		done := total - len(pages)
		doing := fmt.Sprintf("reading tasks %d to %d of %d", done+1, done+len(batch), total)
		r, err := g.ask(ctx, batch, doing)
		failure, unanswered := errors.AsType[*query.Failure](err)
		if err != nil && !unanswered {
			return err
		}
		g.notes.Batches++
		if unanswered {
			g.giveUp(g.explain(failure), pages)
			return g.notes.save()
		}
		g.giveUp("the model left it out", g.take(r, batch))
		if err := g.notes.save(); err != nil {
			return err
		}
		pages = pages[len(batch):]
	}
	return g.load() // files may have been edited meanwhile
}

// Skip is in place of Read. It notes what that would read.
func (g *Groomer) Skip() {
	for _, p := range g.toRead(false) {
		if g.notes.knows(p.task) {
			g.report.ReadEarlier = append(g.report.ReadEarlier, p.task.ID)
		} else {
			g.report.leaveOut("it is new or edited, so plain autobuild groom would read it", p.task.ID)
		}
	}
}

// giveUp notes tasks that should have been read, and were not.
func (g *Groomer) giveUp(reason string, pages []page) {
	for _, p := range pages {
		g.report.leaveOut(reason, p.task.ID)
		g.report.CutShort = true
	}
}

func (g *Groomer) explain(f *query.Failure) string {
	if limit := g.p.Config.PlanBudgetUSD; f.Cause == store.ShareSpent && limit > 0 {
		return fmt.Sprintf("the plan_budget_usd of $%.2f is used up", limit)
	}
	return text.Line(f.Message)
}

// preflight refuses what would fail at the first session, and ends what a killed command left running.
func (g *Groomer) preflight(ctx context.Context) error {
	if _, err := prompt.Render(g.p.Repo.Dir, sessionKind, promptData{}); err != nil {
		return workspace.Refuse("%w", err)
	}
	if a, err := agent.Get(g.p.Config.Agent); err == nil && !a.CanAnswer() {
		const fix = "name another, as in --set agent=claude"
		return workspace.Refuse("the agent %s cannot answer a question read-only; %s", a.Name, fix)
	}
	if err := g.p.ChooseSandbox(ctx); err != nil {
		return err
	}
	if err := g.p.Pool.Sandbox().Build(ctx, "", false, nil); err != nil {
		return workspace.Refuse("%w", err)
	}
	// The doctor is to examine the project's agent as one that only reads, on this machine, under no run's budget.
	p := *g.p
	p.Config.Verifier = true
	p.Config.VerifierAgent, p.Config.VerifierModel = "", ""
	p.Config.Fleet = config.Fleet{}
	p.Config.RunBudgetUSD, p.Config.TaskBudgetUSD = 0, 0
	rules := doctor.Options{Only: []string{"git", "sandbox", "verifier", "disk"}, NoSessions: true}
	if err := doctor.Preflight(ctx, &p, rules, func(message string) { g.warn("", message) }); err != nil {
		return err
	}
	_, err := g.p.Pool.Sweep(false, false, func(owner proc.Owner) bool { return g.p.Running(ctx, owner) })
	return errors.Join(err, g.p.IgnoreLogs())
}

// ask gets the reply to a batch. The session's logs are named for what it is asked,
// so the next command finds a reply there that a kill kept from the notebook.
func (g *Groomer) ask(ctx context.Context, batch []page, doing string) (*reply, error) {
	spent := g.report.Cost
	money := budget.Budget{Limit: g.p.Config.PlanBudgetUSD, Spent: spent.CostUSD}
	if money.Limited() && spent.CostUSD == 0 && spent.Sessions >= unpricedSessions {
		message := fmt.Sprintf("the agent reports no cost, so a pass ends after %d sessions", unpricedSessions)
		return nil, &query.Failure{Message: message}
	}
	limit, _ := money.Share(1) // if it is used up, no session starts
	data := g.promptData(batch)
	rendered, err := prompt.Render(g.p.Repo.Dir, sessionKind, data)
	if err != nil {
		return nil, workspace.Refuse("%w", err)
	}
	sum := sha256.Sum256([]byte(g.commit + rendered))
	asker := query.Asker{Root: g.p.Repo.Dir, Config: g.p.Config, Pool: g.p.Pool}
	r, cost, err := query.Ask(ctx, asker, query.Question[reply]{
		Kind:     sessionKind,
		Name:     fmt.Sprintf("%s.%d.%x", sessionKind, g.notes.Batches+1, sum[:3]),
		Commit:   g.commit,
		Prompt:   rendered,
		Data:     data,
		Tries:    2,
		Cap:      limit,
		Starting: func(error) { g.events.Say(event.Note, "", doing) },
		Keep:     func(query.Turn) error { return nil }, // the logs have it
	})
	g.report.Cost = spent.Add(cost)
	return r, err
}

func (g *Groomer) promptData(batch []page) promptData {
	data := promptData{Folder: g.p.Config.TasksDir, Checks: g.p.Config.Checks}
	inBatch := map[string]bool{}
	for _, p := range batch {
		inBatch[p.task.ID] = true
		data.Tasks = append(data.Tasks, taskText{ID: p.task.ID, Text: text.Redact(p.text)})
	}
	var open, done []taskTitle
	for _, t := range g.tasks.Tasks {
		title := taskTitle{ID: text.Line(t.ID), Status: string(t.Status), Title: text.Head(text.Redact(t.Title), 120)}
		switch {
		case inBatch[t.ID] || t.Status == backlog.Cancelled:
		case g.isOpen(t):
			open = append(open, title)
		default:
			done = append(done, title)
		}
	}
	slices.Reverse(done) // the latest are the likeliest to have been written twice
	others := slices.Concat(open, done)
	data.Others = others[:min(len(others), listedOthers)]
	data.Unlisted = len(others) - len(data.Others)
	return data
}
