package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"autobuild/internal/request"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
)

type logsCmd struct {
	ID     string `arg:"" optional:"" help:"The task. With --run and no task, the sessions that planned and validated."`
	Follow bool   `short:"f" help:"Keep printing until the session ends."`
	attemptFlag
	Raw bool `help:"Print the agent's own stream."`
}

func (*logsCmd) Help() string {
	return "Examples:\n\n  autobuild logs task-007 -f\n  autobuild logs --run 4f2a9c"
}

func (c *logsCmd) Run(a *app) error {
	if c.ID == "" {
		return c.printRequest(a)
	}
	s, err := a.findSession(c.ID, c.Attempt)
	if err != nil {
		return err
	}
	follow := func() bool { return c.Follow && s.running() }
	if c.Raw {
		return a.ui.Stream(s.Dir, follow)
	}
	by := joinIfAny(s.Agent, " on ", s.Worker)
	a.ui.Say("Attempt %d, by %s, started %s\n", s.Number, by, clock(s.Started))
	if err := a.ui.Transcript(s.Agent, s.Dir, follow); err != nil {
		return err
	}
	if s.Proof != nil {
		a.ui.Say("\nThe checks %s.", ui.Proof(s.Proof, c.ID))
	}
	if s.Ended.IsZero() && c.Follow { // it has ended since it was read
		a.close()
		s, err = a.findSession(c.ID, &s.Number)
		if err != nil {
			return err
		}
	}
	a.ui.Say("\n%s", ending(s))
	for _, v := range s.Verifications {
		outcome := string(cmp.Or(v.Outcome, "none yet"))
		if err := printVerification(a, v, v.By(), "Verdict", outcome); err != nil {
			return err
		}
	}
	for _, v := range s.Inquiries {
		if err := printVerification(a, v, "Inquiry into its tests", "Asked for by the task", v.Answer()); err != nil {
			return err
		}
	}
	return nil
}

// printRequest prints the sessions of a plan or a do that belong to no task.
func (c *logsCmd) printRequest(a *app) error {
	if a.RunID == "" || c.Follow || c.Attempt != nil {
		return workspace.Refuse("name a task; only --run ID, with no -f or --attempt, needs none")
	}
	p, err := a.project()
	if err != nil {
		return err
	}
	if p.Request == "" {
		return workspace.Refuse("a run of the backlog has only its tasks' logs, so name a task")
	}
	dirs := request.Logs(p)
	if len(dirs) == 0 {
		return fmt.Errorf("%s has no logs of planning or validation", p.Request)
	}
	var errs []error
	for _, dir := range dirs {
		if c.Raw {
			errs = append(errs, a.ui.Stream(dir, noFollow))
			continue
		}
		a.ui.Say("\n%s\n", filepath.Base(dir))
		errs = append(errs, a.ui.Transcript(p.Config.Agent, dir, noFollow))
	}
	return errors.Join(errs...)
}

// ending says how a session ended, or why it has not.
func ending(s taskSession) string {
	switch {
	case !s.Ended.IsZero():
		took := s.Ended.Sub(s.Started).Round(time.Second)
		spend := text.Spend(s.CostUSD, s.Estimate, status.Unpriced(s.CostUSD, s.TokensIn+s.TokensOut))
		why := joinIfAny(string(s.Cause), ": ", text.Line(s.Reason))
		return fmt.Sprintf("Ended after %s (%s): %s", took, spend, why)
	case s.running():
		return "It is still running; follow it with -f."
	case s.Remote:
		return "It is on the fleet; the next run fetches the rest of its log."
	}
	return "It was cut short; the next run carries on from its work."
}

// printVerification prints the sessions of the verifier or of an inquiry, between a title and their labelled outcome.
func printVerification(a *app, v status.Verification, title, label, outcome string) error {
	a.ui.Say("\n%s, by %s, started %s\n", title, v.Agent, clock(v.Start))
	for _, dir := range v.Dirs {
		if err := a.ui.Transcript(v.Agent, dir, noFollow); err != nil {
			return err
		}
	}
	outcome = joinIfAny(outcome, ": ", text.Line(v.Reason))
	a.ui.Say("\n%s (%s): %s", label, text.Spend(v.CostUSD, v.Estimate, v.Unpriced), outcome)
	return nil
}

// noFollow makes a log end where its file does.
func noFollow() bool { return false }

func clock(t time.Time) string { return t.Local().Format("Jan 2 15:04:05") }

// joinIfAny adds a detail to s, unless the detail is empty.
func joinIfAny(s, separator, detail string) string {
	if detail == "" {
		return s
	}
	return s + separator + detail
}
