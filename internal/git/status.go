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
	var s Status
	for _, line := range Fields(out) {
		switch kind, rest, _ := strings.Cut(line, " "); kind {
		case "#":
			if id, ok := strings.CutPrefix(rest, "branch.oid "); ok && id != "(initial)" {
				s.Head = id
			} else if name, ok := strings.CutPrefix(rest, "branch.head "); ok && name != "(detached)" {
				s.Branch = name
			}
		case "?", "!":
			s.Dirty = append(s.Dirty, Dirty{Path: rest, Untracked: true, Ignored: kind == "!"})
		case "1", "u":
			fields := strings.SplitN(rest, " ", map[string]int{"1": 8, "u": 10}[kind])
			s.Dirty = append(s.Dirty, Dirty{Path: fields[len(fields)-1], Submodule: fields[1][0] == 'S', Edited: fields[1][2] == 'M'})
		}
	}
	return s, err
}
