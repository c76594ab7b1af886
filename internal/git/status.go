package git

import (
	"context"
	"strings"
)

// Status is the state of a work tree.
type Status struct {
	Head   string // "" before the first commit
	Branch string // "" when detached
	Dirty  []Dirty
}

// Dirty is a path that differs from HEAD. An untracked repository's path ends in a slash.
type Dirty struct {
	Path      string
	Untracked bool // or ignored, when those were asked for
	Ignored   bool
	Submodule bool
	Edited    bool // a submodule's tracked files are
}

// Status reads the work tree's state. args are further options, then paths, which are literal.
func (c Checkout) Status(ctx context.Context, args ...string) (Status, error) {
	out, err := c.Run(ctx, append([]string{
		"--literal-pathspecs", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--no-renames", "--untracked-files=all", "--ignore-submodules=none",
	}, args...)...)
	return parseStatus(out), err
}

func parseStatus(out string) Status {
	// How many fields follow the kind of a line. The path is the last.
	const changedFields, unmergedFields = 8, 10
	var s Status
	for _, line := range Fields(out) {
		kind, rest, _ := strings.Cut(line, " ")
		switch kind {
		case "#":
			s.readHeader(rest)
		case "?", "!":
			s.Dirty = append(s.Dirty, Dirty{Path: rest, Untracked: true, Ignored: kind == "!"})
		case "1":
			s.Dirty = append(s.Dirty, parseTracked(rest, changedFields))
		case "u":
			s.Dirty = append(s.Dirty, parseTracked(rest, unmergedFields))
		}
	}
	return s
}

func (s *Status) readHeader(header string) {
	key, value, _ := strings.Cut(header, " ")
	switch {
	case key == "branch.oid" && value != "(initial)":
		s.Head = value
	case key == "branch.head" && value != "(detached)":
		s.Branch = value
	}
}

func parseTracked(line string, fieldCount int) Dirty {
	fields := strings.SplitN(line, " ", fieldCount)
	submodule := fields[1] // "N..." for a file; else S, then C, M and U or a dot for each
	return Dirty{Path: fields[len(fields)-1], Submodule: submodule[0] == 'S', Edited: submodule[2] == 'M'}
}
