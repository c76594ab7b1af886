// Package doctor finds what would make a run fail, before it spends anything.
package doctor

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"autobuild/internal/workspace"
)

// Options say what is about to be done.
type Options struct {
	// Quick leaves out what only informs a person.
	Quick bool
	// NoSessions says that no agent will be started on this machine.
	NoSessions bool
	// StartsNothing says that only finished work will be landed.
	StartsNothing bool
	// Tasks names the tasks that the run is for. With none it is for all.
	Tasks []string
	// AllowDirty makes uncommitted changes a warning.
	AllowDirty bool
	// DryRun starts no sandbox, since that may build an image.
	DryRun bool
	// Skip names checks to leave out. Only, if it names any, leaves out all others.
	Skip, Only []string
}

func (o Options) includes(check string) bool {
	if slices.Contains(o.Skip, check) {
		return false
	}
	return o.Only == nil || slices.Contains(o.Only, check)
}

func (o Options) triesFilters() bool { return o.includes("sandbox") && !o.DryRun && !o.StartsNothing }

// allChecks are in the order in which their findings are listed.
var allChecks = []struct {
	name string
	run  func(*exam, context.Context)
}{
	{"git", (*exam).git},
	{"identity", (*exam).identity},
	{"base", (*exam).baseBranch},
	{"refs", (*exam).refs},
	{"config", (*exam).config},
	{"python", (*exam).python},
	{"backlog", (*exam).backlog},
	{"checkout", (*exam).checkout},
	{"sandbox", (*exam).sandbox},
	{"agent", (*exam).agents},
	{"verifier", (*exam).verifier},
	{"mcp", (*exam).mcp},
	{"prompts", (*exam).prompts},
	{"permissions", (*exam).permissions},
	{"checks", (*exam).checks},
	{"services", (*exam).services},
	{"disk", (*exam).disk},
	{"forge", (*exam).forge},
	{"fleet", (*exam).fleet},
}

// Examine runs every check, side by side.
func Examine(ctx context.Context, p *workspace.Project, o Options) ([]Finding, error) {
	base, err := p.Snapshot()
	if err != nil {
		return nil, err
	}
	o.NoSessions = o.NoSessions || p.Config.Fleet.On()
	noSandbox := p.ChooseSandbox(ctx)
	var badFilter error
	if noSandbox == nil && o.triesFilters() && base.Base != "" { // first, since other checks run them too
		badFilter = p.Pool.TryFilters(ctx, base.Base)
	}
	var exams []*exam
	var wg sync.WaitGroup
	for _, check := range allChecks {
		if !o.includes(check.name) {
			continue
		}
		e := &exam{Options: o, p: p, base: base, root: os.Geteuid() == 0, name: check.name, noSandbox: noSandbox}
		e.badFilter = badFilter
		exams = append(exams, e)
		wg.Go(func() { check.run(e, ctx) })
	}
	wg.Wait()
	var findings []Finding
	for _, e := range exams {
		findings = append(findings, e.findings...)
	}
	return findings, nil
}

// Preflight refuses with every failure at once, and passes each warning to warn.
func Preflight(ctx context.Context, p *workspace.Project, o Options, warn func(string)) error {
	o.Quick = true
	findings, err := Examine(ctx, p, o)
	for _, f := range findings {
		switch f.Level {
		case Warn:
			warn(f.String())
		case Fail:
			err = errors.Join(err, workspace.Refuse("%s", f))
		case Pass:
		}
	}
	return err
}
