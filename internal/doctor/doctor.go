// Package doctor finds what would make a run fail, before it spends anything.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"autobuild/internal/workspace"
)

// Level is how a check came out.
type Level string

// The levels. A run refuses to start on a Fail.
const (
	Pass Level = "PASS"
	Warn Level = "WARN"
	Fail Level = "FAIL"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Output is the end of what a failed command printed. Log names the file with all of it.
	Output string `json:"output,omitempty"`
	Log    string `json:"log,omitempty"`
}

func (f Finding) String() string {
	if f.Fix == "" {
		return f.Message
	}
	return f.Message + "; " + f.Fix
}

// Options say what is about to be done.
type Options struct {
	// Quick leaves out what only informs a person.
	Quick bool
	// NoSessions says that no agent will be started on this machine.
	NoSessions bool
	// AllowDirty makes uncommitted changes a warning.
	AllowDirty bool
	// DryRun starts no sandbox, since that may build an image.
	DryRun bool
	// Skip names checks to leave out. Only, if it names any, leaves out all others.
	Skip, Only []string
}

// exam is one check in progress.
type exam struct {
	Options
	p        *workspace.Project
	base     workspace.Snapshot
	root     bool // whether we run as root
	name     string
	findings []Finding
}

func (e *exam) add(level Level, fix, format string, args ...any) {
	e.findings = append(e.findings, Finding{Check: e.name, Level: level, Message: fmt.Sprintf(format, args...), Fix: fix})
}

// failed adds an error as a failure, and reports whether there was one.
func (e *exam) failed(err error) bool {
	if err != nil {
		e.add(Fail, "", "%v", err)
	}
	return err != nil
}

func (e *exam) pass(format string, args ...any) {
	if len(e.findings) == 0 {
		e.add(Pass, "", format, args...)
	}
}

type check struct {
	name string
	run  func(*exam, context.Context)
}

// Examine runs every check, side by side.
func Examine(ctx context.Context, p *workspace.Project, o Options) ([]Finding, error) {
	base, err := p.Snapshot()
	if err != nil {
		return nil, err
	}
	o.NoSessions = o.NoSessions || p.Config.Fleet.On()
	checks := []check{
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
		{"prompts", (*exam).prompts},
		{"permissions", (*exam).permissions},
		{"checks", (*exam).checks},
		{"disk", (*exam).disk},
		{"forge", (*exam).forge},
		{"fleet", (*exam).fleet},
	}
	checks = slices.DeleteFunc(checks, func(c check) bool {
		return slices.Contains(o.Skip, c.name) || o.Only != nil && !slices.Contains(o.Only, c.name)
	})
	exams := make([]exam, len(checks))
	var wg sync.WaitGroup
	for i, c := range checks {
		exams[i] = exam{Options: o, p: p, base: base, root: os.Geteuid() == 0, name: c.name}
		wg.Go(func() { c.run(&exams[i], ctx) })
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
