package git

import (
	"context"
	"path"
	"slices"
	"strings"

	"autobuild/internal/proc"
)

// Merge is the result of merging two commits.
type Merge struct {
	Tree      string   // with conflict markers, if there are conflicts
	Conflicts []string // paths
	Messages  string   // git's account of the conflicts
}

// Merge applies to onto what work changed since fork, with no work tree. fork
// need not be an ancestor of onto: what it stood on may have been squashed,
// rebased or dropped since, and does not come back.
func (r *Repo) Merge(ctx context.Context, onto, work, fork string) (Merge, error) {
	if (fork == onto || fork == "") && r.follows(work, onto) {
		c, err := r.ReadCommit(work)
		return Merge{Tree: c.Tree}, err
	}
	if tree, err := r.mergeApart(onto, work, fork); tree != "" || err != nil {
		return Merge{Tree: tree}, err
	}
	if fork != "" && !r.follows(onto, fork) {
		standIn, err := r.descendFrom(onto, fork)
		if err != nil {
			return Merge{}, err
		}
		onto = standIn
	}
	return r.mergeTree(ctx, onto, work)
}

// descendFrom makes a commit with the tree of onto that descends from fork: git 2.39 cannot be told the merge base.
func (r *Repo) descendFrom(onto, fork string) (string, error) {
	c, err := r.ReadCommit(onto)
	if err != nil {
		return "", err
	}
	return r.WriteCommit(Commit{Tree: c.Tree, Parents: []string{onto, fork}, Message: "Merge base\n"})
}

// mergeTree has git merge two commits.
func (r *Repo) mergeTree(ctx context.Context, onto, work string) (Merge, error) {
	const exitConflict = 1
	out, err := r.Run(ctx, "merge-tree", "--write-tree", "--name-only", "-z", "--allow-unrelated-histories", onto, work)
	conflicted := proc.ExitCode(err) == exitConflict
	if err != nil && !conflicted {
		return Merge{}, err
	}
	head, notes, _ := strings.Cut(out, "\x00\x00")
	fields := Fields(head)
	if len(fields) == 0 { // git has the same exit code for a commit that it cannot find
		return Merge{}, err
	}
	m := Merge{Tree: fields[0], Conflicts: slices.Compact(fields[1:])}
	if conflicted && len(m.Conflicts) == 0 {
		m.Conflicts = []string{"."} // some conflicts, such as a folder split in two, name no file
	}
	for _, note := range Fields(notes) {
		if strings.HasPrefix(note, "CONFLICT") && strings.HasSuffix(note, "\n") {
			m.Messages += note
		}
	}
	return m, nil
}

// mergeApart is the usual merge, for no process start: of one commit that only adds
// and edits files which onto has left alone since fork. For any other it returns "".
func (r *Repo) mergeApart(onto, work, fork string) (tree string, err error) {
	commit, err := r.ReadCommit(work)
	if err != nil || !slices.Equal(commit.Parents, []string{fork}) {
		return "", err
	}
	changes, err := r.Diff(fork, work)
	if err != nil {
		return "", err
	}
	edits := map[string]Entry{}
	for _, c := range changes {
		untouched, err := r.leavesAlone(onto, fork, c)
		if !untouched || !c.New.IsFile() || err != nil {
			return "", err
		}
		edits[c.Path] = c.New
	}
	return r.Edit(onto, edits)
}

// leavesAlone reports whether onto has a changed path as fork has it, and none of its folders moved or replaced.
func (r *Repo) leavesAlone(onto, fork string, c Change) (bool, error) {
	now, err := r.Lookup(onto, c.Path)
	if now != c.Old || err != nil {
		return false, err
	}
	for dir := path.Dir(c.Path); dir != "."; dir = path.Dir(dir) {
		before, err := r.Lookup(fork, dir)
		if err != nil {
			return false, err
		}
		now, err := r.Lookup(onto, dir)
		if err != nil || now.Mode != before.Mode {
			return false, err
		}
	}
	return true, nil
}

// follows is a quick look at recent history. False means only that it does not know.
func (r *Repo) follows(commit, ancestor string) bool {
	const depth = 24
	for range depth {
		if commit == ancestor {
			return true
		}
		c, err := r.ReadCommit(commit)
		if err != nil || len(c.Parents) == 0 {
			return false
		}
		if slices.Contains(c.Parents, ancestor) {
			return true
		}
		commit = c.Parents[0]
	}
	return false
}

// Contains reports whether ancestor is commit or one of its ancestors.
func (r *Repo) Contains(ctx context.Context, commit, ancestor string) (bool, error) {
	if r.follows(commit, ancestor) {
		return true, nil
	}
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	if proc.ExitCode(err) == exitNone {
		return false, nil
	}
	return err == nil, err
}
