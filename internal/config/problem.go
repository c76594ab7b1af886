package config

import (
	"fmt"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// Problem is something wrong in the settings, with where it is and what to do.
type Problem struct {
	Source  string // a file, OriginSet or OriginDefault, or "" if no one place is at fault
	Line    int    // from 1 in a file, else 0
	Message string
	Fix     string
}

// String gives "source:line: message; fix".
func (p Problem) String() string {
	s := p.Message
	if p.Source != "" || p.Line > 0 {
		s = origin{p.Source, p.Line}.String() + ": " + s
	}
	if p.Fix != "" {
		s += "; " + p.Fix
	}
	return s
}

// on puts a problem on a line.
func (p *Problem) on(line int) *Problem {
	p.Line = line
	return p
}

// Problems is the error of settings that are refused. It prints one problem on each line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// err is the problems in the order of their lines, or nil if there are none.
func (ps Problems) err() error {
	if len(ps) == 0 {
		return nil
	}
	return Problems(slices.SortedStableFunc(slices.Values(ps), func(a, b Problem) int { return a.Line - b.Line }))
}

// problem makes a Problem at this origin. Its text is safe to print on one line.
func (o origin) problem(message, fix string) Problem {
	source := o.name
	if o.line == 0 {
		source = o.String()
	}
	return Problem{Source: text.Line(source), Line: o.line, Message: text.Line(message), Fix: text.Line(fix)}
}

// duplicate is the problem of a key that is given here for the second time.
func (o origin) duplicate(key string, earlierLine int) Problem {
	return o.problem(fmt.Sprintf("%s is also given on line %d", key, earlierLine), "keep one")
}
