package main

import (
	"errors"
	"os/signal"
	"slices"
	"strings"

	"autobuild/internal/doctor"
	"autobuild/internal/git"
	"autobuild/internal/scheduler"
)

type doctorCmd struct {
	Rehearse bool `help:"${doctor_rehearse}"`
	jsonFlag
}

func (*doctorCmd) Help() string { return "Example:\n\n  autobuild doctor --rehearse" }

func (c *doctorCmd) Run(a *app) error {
	findings, err := c.examine(a)
	if old, ok := errors.AsType[git.TooOldError](err); ok {
		findings = []doctor.Finding{{Check: "git", Level: doctor.Fail, Message: old.Error()}}
	} else if err != nil {
		return err
	}
	failed := slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Fail })
	var printErr error
	if c.JSON {
		printErr = a.printJSON(map[string]any{"ok": !failed, "checks": findings})
	} else {
		a.ui.Findings(findings)
	}
	if failed {
		return exitCode(exitFailed)
	}
	return printErr
}

func (c *doctorCmd) examine(a *app) ([]doctor.Finding, error) {
	ctx, stop := signal.NotifyContext(a.ctx, scheduler.Interrupts...)
	defer stop()
	p, err := a.openRepo(ctx)
	if err != nil {
		return refusalAsFindings("git", err)
	}
	if err := p.Configure(ctx, a.Set); err != nil {
		return refusalAsFindings("config", err)
	}
	findings, err := doctor.Examine(ctx, p, doctor.Options{})
	if err != nil || !c.Rehearse {
		return findings, err
	}
	rehearsal, err := doctor.Rehearse(ctx, p, a.ui.Log)
	return append(findings, rehearsal...), err
}

// refusalAsFindings makes each line of a refusal a failure of one check. It hands any other error back.
func refusalAsFindings(check string, err error) ([]doctor.Finding, error) {
	_, tooOld := errors.AsType[git.TooOldError](err)
	if tooOld || !isRefusal(err) {
		return nil, err
	}
	var findings []doctor.Finding
	for line := range strings.Lines(err.Error()) {
		findings = append(findings, doctor.Finding{Check: check, Level: doctor.Fail, Message: strings.TrimSpace(line)})
	}
	return findings, nil
}
