package verifier

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/agent"
)

// inert ends the name of a file that an agent would otherwise obey, run, or hide other files by.
const inert = ".inert"

// activeNames are the names of those files and folders, in lower case. A final * stands for any ending.
// Each agent declares its own; those here are read by many agents, or by the tools that they use.
var activeNames = append(agent.ProjectFiles(),
	"agents.md", ".agents", ".env", ".gitattributes", ".gitmodules", ".gitignore", ".ignore", ".rgignore",
)

const diffLimit = 4 << 20

// ReviewCopy is work as a judge may see it. The commit has no history, so no message of the
// author's, and holds only plain files that an agent reads as data. The diff is from fork.
func ReviewCopy(ctx context.Context, p *workspace.Project, fork, work string) (commit, diff string, err error) {
	tree, err := withoutTaskEdits(p, fork, work)
	if err != nil {
		return "", "", err
	}
	diff, err = patch(ctx, p.Repo, fork, tree)
	if err != nil {
		return "", "", err
	}
	if len(diff) > diffLimit {
		diff = text.Head(diff, diffLimit) + "\n\nThe diff is cut here. Read the other files that it lists at the top."
	}
	tree, err = makeInert(ctx, p.Repo, tree)
	if err != nil {
		return "", "", err
	}
	commit, err = p.Repo.WriteCommit(git.Commit{Tree: tree, Message: "The work\n"})
	return commit, diff + "\n", err
}

// patch is the diff between two trees. It ends with the text files that git calls binary
// for an attribute or a new NUL byte, since a weakened test could hide in one.
func patch(ctx context.Context, repo *git.Repo, from, to string) (string, error) {
	command := []string{"-c", "core.quotePath=false", "diff-tree", "-r", "--no-ext-diff", "--no-textconv", from, to}
	run := func(args ...string) (string, error) {
		return repo.With("GIT_LITERAL_PATHSPECS=1").Run(ctx, slices.Concat(command, args)...)
	}
	diff, err := run("--patch", "--stat=200", "--find-renames")
	if err != nil || !strings.Contains(diff, "\nBinary files ") {
		return diff, err
	}
	counts, err := run("--numstat", "-z", "--no-renames")
	if err != nil {
		return "", err
	}
	hidden, err := textCalledBinary(repo, from, to, counts)
	if err != nil || hidden == nil {
		return diff, err
	}
	more, err := run(append([]string{"--patch", "--text", "--"}, hidden...)...)
	const heading = "\n\nThe files above that git calls binary, and that were or are text:\n\n"
	return diff + heading + strings.ReplaceAll(more, "\x00", "␀"), err
}

// textCalledBinary lists the files that a numstat gives as binary, and whose first version has no NUL byte.
func textCalledBinary(repo *git.Repo, from, to, numstat string) (hidden []string, err error) {
	const mostFiles = 200
	var names, versions []string
	for _, line := range git.Fields(numstat) {
		name, binary := strings.CutPrefix(line, "-\t-\t")
		if !binary {
			continue
		}
		old, err := repo.Lookup(from, name)
		if err != nil {
			return nil, err
		}
		now, err := repo.Lookup(to, name)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
		versions = append(versions, cmp.Or(old.ID, now.ID))
	}
	err = repo.ReadAll(versions, diffLimit, func(i int, o git.Object) {
		if len(o.Data) > 0 && !bytes.Contains(o.Data, []byte{0}) && len(hidden) < mostFiles {
			hidden = append(hidden, names[i])
		}
	})
	return hidden, err
}

func withoutTaskEdits(p *workspace.Project, fork, work string) (string, error) {
	c, err := p.Repo.ReadCommit(work)
	if err != nil {
		return "", err
	}
	changes, err := p.Repo.Diff(fork, work)
	if err != nil {
		return "", err
	}
	edits := map[string]git.Entry{}
	for _, change := range changes {
		if p.Tasks.Holds(change.Path) {
			edits[change.Path] = change.Old
		}
	}
	return p.Repo.Edit(c.Tree, edits)
}

// makeInert renames the active files, and makes each link a file that holds its target.
func makeInert(ctx context.Context, repo *git.Repo, tree string) (string, error) {
	listing, err := repo.Run(ctx, "ls-tree", "-r", "-z", "--full-tree", tree)
	if err != nil {
		return "", err
	}
	gone, added := map[string]git.Entry{}, map[string]git.Entry{}
	for _, line := range git.Fields(listing) {
		about, name, _ := strings.Cut(line, "\t")
		fields, parts := strings.Fields(about), strings.Split(name, "/")
		for i, part := range parts {
			if isActive(part) {
				parts[i] += inert
			}
		}
		mode, safe := fields[0], strings.Join(parts, "/")
		if mode == git.ModeLink {
			mode = git.ModeFile
		}
		if mode != fields[0] || safe != name {
			gone[name] = git.Entry{}
			added[safe] = git.Entry{Mode: mode, ID: fields[2]}
		}
	}
	tree, err = repo.Edit(tree, gone)
	if err != nil {
		return "", err
	}
	return repo.Edit(tree, added)
}

// realName is the path that a file of a review copy has in the project.
func realName(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if isActive(part) {
			parts[i] = strings.TrimSuffix(part, inert)
		}
	}
	return strings.Join(parts, "/")
}

// isActive also holds for a name that has the inert ending already, so that no two files end up with one name.
func isActive(name string) bool {
	name, _, _ = strings.Cut(strings.ToLower(name), inert)
	return slices.ContainsFunc(activeNames, func(active string) bool {
		start, anyEnding := strings.CutSuffix(active, "*")
		return name == active || anyEnding && strings.HasPrefix(name, start)
	})
}
