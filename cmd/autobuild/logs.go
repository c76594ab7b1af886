package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autobuild/internal/git"
	"autobuild/internal/request"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
)

// attemptFlag is embedded by the commands that look at one session of a task.
type attemptFlag struct {
	Attempt *int `placeholder:"N" help:"The session, as show numbers them. By default it is the latest."`
}

// session finds the session whose logs were asked for. live reports whether it still runs.
func (f attemptFlag) session(a *app, id string) (s status.Attempt, live func() bool, err error) {
	p, err := a.project()
	if err != nil {
		return s, nil, err
	}
	overview, err := status.Read(a.ctx, p, true)
	if err != nil {
		return s, nil, err
	}
	row, err := overview.Row(id)
	if err != nil {
		return s, nil, err
	}
	detail, err := status.ReadDetail(a.ctx, p, row)
	if err != nil {
		return s, nil, err
	}
	all := detail.Sessions
	if len(all) == 0 {
		return s, nil, fmt.Errorf("%s has had no session here; its state is %s", row.ID, row.State)
	}
	i := len(all) - 1
	if f.Attempt != nil {
		if i = slices.IndexFunc(all, func(s status.Attempt) bool { return s.Number == *f.Attempt }); i < 0 {
			return s, nil, workspace.Refuse("%s has no attempt %d: choose from %d to %d", row.ID, *f.Attempt, all[0].Number, all[len(all)-1].Number)
		}
	}
	s, claim := all[i], p.Claim(row.ID)
	live = func() bool {
		return s.Number == row.Record.Sessions && s.Ended.IsZero() && claim.Held() && claim.Holder().Owner == row.Record.Session.Owner
	}
	if !git.Exists(s.Dir) && !live() {
		return s, nil, fmt.Errorf("the logs in %s have been deleted, or are on another machine; what is still known: autobuild show %s", s.Dir, text.Quote(row.ID))
	}
	return s, live, nil
}

type logsCmd struct {
	ID     string `arg:"" optional:"" help:"The task. With --run and no task, the sessions that planned and validated."`
	Follow bool   `short:"f" help:"Keep printing until the session ends."`
	attemptFlag
	Raw bool `help:"Print the agent's own stream."`
}

func (*logsCmd) Help() string {
	return "Examples:\n\n  autobuild logs task-007 -f\n  autobuild logs --run 4f2a9c"
}

// ofRequest prints the sessions of a plan or a do that belong to no task.
func (c *logsCmd) ofRequest(a *app) error {
	if a.RunID == "" || c.Follow || c.Attempt != nil {
		return workspace.Refuse("name a task; only --run ID, with no -f or --attempt, needs none")
	}
	p, err := a.project()
	if err != nil {
		return err
	}
	dirs, over := request.Logs(p), func() bool { return false }
	if len(dirs) == 0 {
		return fmt.Errorf("%s has no logs of planning or validation", p.Request)
	}
	for _, dir := range dirs {
		if c.Raw {
			err = errors.Join(err, a.ui.Stream(dir, over))
		} else {
			a.ui.Say("\n%s\n", filepath.Base(dir))
			err = errors.Join(err, a.ui.Transcript(p.Config.Agent, dir, over))
		}
	}
	return err
}

func (c *logsCmd) Run(a *app) error {
	if c.ID == "" {
		return c.ofRequest(a)
	}
	s, live, err := c.session(a, c.ID)
	if err != nil {
		return err
	}
	follow := func() bool { return c.Follow && live() }
	if c.Raw {
		return a.ui.Stream(s.Dir, follow)
	}
	a.ui.Say("Attempt %d, by %s, started %s\n", s.Number, strings.TrimSuffix(s.Agent+" on "+s.Worker, " on "), s.Started.Local().Format("Jan 2 15:04:05"))
	if err := a.ui.Transcript(s.Agent, s.Dir, follow); err != nil {
		return err
	}
	if s.Proof != nil {
		a.ui.Say("\nThe checks %s.", ui.Proof(s.Proof, c.ID))
	}
	if s.Ended.IsZero() && c.Follow {
		a.close()
		if s, live, err = (attemptFlag{&s.Number}).session(a, c.ID); err != nil {
			return err
		}
	}
	switch {
	case !s.Ended.IsZero():
		spend := text.Spend(s.CostUSD, s.Estimate, status.Unpriced(s.CostUSD, s.TokensIn+s.TokensOut))
		a.ui.Say("\nEnded after %s (%s): %s", s.Ended.Sub(s.Started).Round(time.Second), spend, strings.TrimSuffix(string(s.Cause)+": "+text.Line(s.Reason), ": "))
	case live():
		a.ui.Say("\nIt is still running; follow it with -f.")
	case s.Remote:
		a.ui.Say("\nIt is on the fleet; the next run fetches the rest of its log.")
	default:
		a.ui.Say("\nIt was cut short; the next run carries on from its work.")
	}
	for _, v := range s.Verifications {
		a.ui.Say("\nVerifier, by %s, started %s\n", v.Agent, v.Start.Local().Format("Jan 2 15:04:05"))
		for _, dir := range v.Dirs {
			if err := a.ui.Transcript(v.Agent, dir, func() bool { return false }); err != nil {
				return err
			}
		}
		a.ui.Say("\nVerdict (%s): %s", text.Spend(v.CostUSD, v.Estimate, v.Unpriced), strings.TrimSuffix(string(cmp.Or(v.Outcome, "none yet"))+": "+text.Line(v.Reason), ": "))
	}
	return nil
}
