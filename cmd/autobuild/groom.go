package main

import (
	"cmp"
	"context"
	"os"

	"autobuild/internal/groom"
	"autobuild/internal/scheduler"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
)

type groomCmd struct {
	IDs     []string `arg:"" optional:"" name:"id" help:"Only these tasks."`
	Pending bool     `help:"Go through what was found earlier, and read nothing more."`
	Fresh   bool     `help:"Also read the tasks that were read before."`
	Accept  []string `placeholder:"N" help:"Accept these proposals. With all, every one that is not a check."`
	Reject  []string `placeholder:"N" help:"Set these findings aside."`
	Answer  []string `placeholder:"N=TEXT" sep:"none" help:"Answer a question."`
	jsonFlag
}

func (*groomCmd) Help() string {
	return "A model that can only read says which tasks are unclear, too big, already done or duplicates, and " +
		"proposes dependencies, touches and checks. It spends up to plan_budget_usd. Only your answers and what " +
		"you accept are written, into task files that are left for you to commit." + `

Examples:

  autobuild groom
  autobuild groom --accept 2,3 --answer 1="Keys expire after 90 days"`
}

func (c *groomCmd) Run(a *app) error {
	decisions := groom.Decisions{Accept: c.Accept, Reject: c.Reject, Answers: c.Answer}
	if c.Fresh && (c.Pending || decisions.Any()) {
		return workspace.Refuse("--fresh replaces the earlier findings, so use it by itself")
	}
	p, err := a.projectToChange()
	if err != nil {
		return err
	}
	g, err := groom.Open(a.ctx, p, a.ui.Log, c.IDs)
	if err != nil {
		return err
	}
	defer g.Close()
	ctx, stop := untilSignal(a.ctx, runSignals())
	failure := c.work(ctx, a, g, decisions)
	interrupted := stop()
	report, err := g.Report(a.ctx)
	if err != nil || failure != nil && len(report.Read)+len(report.Settled) == 0 {
		return cmp.Or(failure, err)
	}
	if c.JSON {
		err = a.ui.JSON(report)
	} else {
		a.ui.Grooming(report)
	}
	if err := cmp.Or(failure, err, interrupted); err != nil || !report.CutShort {
		return err
	}
	return exitCode(scheduler.ExitWorkLeft)
}

// work carries out the decisions, or else reads the tasks and asks whoever is there.
func (c *groomCmd) work(ctx context.Context, a *app, g *groom.Groomer, decisions groom.Decisions) error {
	if decisions.Any() {
		defer g.Skip()
		return g.Decide(decisions)
	}
	if c.Pending {
		g.Skip()
	} else if err := g.Read(ctx, c.Fresh); err != nil {
		return err
	}
	if c.JSON || !ui.IsTerminal(a.ui.In) || !ui.IsTerminal(os.Stderr) {
		return nil
	}
	return g.Interview(ctx, a.ui.AskFinding)
}
