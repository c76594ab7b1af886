package main

import (
	"errors"
	"os/signal"
	"slices"
	"strings"

	"autobuild/internal/doctor"
	"autobuild/internal/git"
	"autobuild/internal/scheduler"
	"autobuild/internal/workspace"
)

type doctorCmd struct {
	Rehearse bool `help:"Also make a worktree, run setup and the checks, and try a commit and a push. No tokens are spent."`
	jsonFlag
}

func (*doctorCmd) Help() string { return "Example:\n\n  autobuild doctor --rehearse" }

func (c *doctorCmd) Run(a *app) error {
	findings, err := c.examine(a)
	old, tooOld := errors.AsType[git.TooOldError](err)
	if tooOld {
		findings, err = []doctor.Finding{{Check: "git", Level: doctor.Fail, Message: old.Error()}}, nil
	}
	if err != nil {
		return err
	}
	failed := slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Fail })
	if c.JSON {
		err = a.ui.JSON(map[string]any{"version": workspace.JSONVersion, "ok": !failed, "checks": findings})
	} else {
		a.ui.Findings(findings)
	}
	if failed {
		return exitCode(exitFailed)
	}
	return err
}

func (c *doctorCmd) examine(a *app) (findings []doctor.Finding, err error) {
	ctx, stop := signal.NotifyContext(a.ctx, scheduler.Interrupts...)
	defer stop()
	check := "git"
	if a.opened, err = workspace.OpenRepo(ctx, "."); err == nil {
		check, err = "config", a.opened.Configure(ctx, a.Set)
	}
	_, refused := errors.AsType[workspace.Refusal](err)
	if refused && !errors.As(err, &git.TooOldError{}) {
		for line := range strings.Lines(err.Error()) {
			findings = append(findings, doctor.Finding{Check: check, Level: doctor.Fail, Message: strings.TrimSpace(line)})
		}
		return findings, nil
	} else if err != nil {
		return nil, err
	}
	if findings, err = doctor.Examine(ctx, a.opened, doctor.Options{}); err != nil || !c.Rehearse {
		return findings, err
	}
	rehearsal, err := doctor.Rehearse(ctx, a.opened, a.ui.Log)
	return append(findings, rehearsal...), err
}
