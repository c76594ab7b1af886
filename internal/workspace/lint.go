package workspace

import (
	"context"
	"regexp"
	"strconv"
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
	located := regexp.MustCompile(`^(?:(\S+):(\d+): )?(.*?)(?:; (.*))?$`)
	add := func(lines string, warning bool) {
		for line := range strings.SplitSeq(lines, "\n") {
			m := located.FindStringSubmatch(line)
			n, _ := strconv.Atoi(m[2])
			l.Problems = append(l.Problems, backlog.Problem{Path: m[1], Line: n, Message: m[3], Fix: m[4], Warning: warning})
		}
	}
	if err := p.Configure(ctx, overrides); err != nil {
		add(err.Error(), false)
		if err := p.Use(ctx, config.Locations(p.configText, overrides)); err != nil {
			add(err.Error(), false)
		}
		p.Warnings = nil // they would be about the defaults
	}
	for _, warning := range p.Warnings {
		add(warning, true)
	}
	if b, err := p.Tasks.Checkout(); err != nil {
		add(err.Error(), false)
	} else {
		l.Tasks, l.Problems = len(b.Tasks), append(l.Problems, b.Problems()...)
	}
	for _, problem := range l.Problems {
		if problem.Warning {
			l.Warnings++
		} else {
			l.Errors++
		}
	}
	return l
}
