package workspace

import (
	"context"
	"errors"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/config"
)

// Lint is all that is wrong in the checkout's settings and task files, as `lint --json` prints it.
type Lint struct {
	Version  int               `json:"version"`
	Tasks    int               `json:"tasks"`
	Errors   int               `json:"errors"`
	Warnings int               `json:"warnings"`
	Problems []backlog.Problem `json:"problems"`
}

// Lint reads the settings and the task files as they are now. Bad settings do not hide the tasks' problems.
func (p *Project) Lint(ctx context.Context, overrides []string) Lint {
	l := Lint{Version: JSONVersion, Problems: []backlog.Problem{}}
	if err := p.Configure(ctx, overrides); err != nil {
		l.addError(err)
		if err := p.Use(ctx, config.Locations(p.configText, overrides)); err != nil {
			l.addError(err)
		}
		// They would be about the defaults.
		p.Warnings = nil
		p.warnings = nil
	}
	for _, warning := range p.warnings {
		problem := settingsProblem(warning)
		problem.Warning = true
		l.Add(problem)
	}
	b, err := p.Tasks.Checkout()
	if err != nil {
		l.addError(err)
		return l
	}
	l.Tasks = len(b.Tasks)
	for _, problem := range b.Problems() {
		l.Add(problem)
	}
	return l
}

// Add lists a problem, and counts it.
func (l *Lint) Add(problem backlog.Problem) {
	l.Problems = append(l.Problems, problem)
	if problem.Warning {
		l.Warnings++
	} else {
		l.Errors++
	}
}

// addError lists each of the problems that err stands for.
func (l *Lint) addError(err error) {
	if problems, ok := errors.AsType[config.Problems](err); ok {
		for _, problem := range problems {
			l.Add(settingsProblem(problem))
		}
		return
	}
	// Any other error, such as git's, has no place in a file. It is only laid out as "what is wrong; what to do".
	for line := range strings.SplitSeq(err.Error(), "\n") {
		message, fix, _ := strings.Cut(line, "; ")
		l.Add(backlog.Problem{Message: message, Fix: fix})
	}
}

// settingsProblem gives a problem of the settings the form that those of tasks have.
func settingsProblem(p config.Problem) backlog.Problem {
	if p.Line > 0 {
		return backlog.Problem{Path: p.Source, Line: p.Line, Message: p.Message, Fix: p.Fix}
	}
	if p.Source != "" { // such as --set, which is no path
		p.Message = p.Source + ": " + p.Message
	}
	return backlog.Problem{Message: p.Message, Fix: p.Fix}
}
