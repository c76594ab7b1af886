package git

import (
	"bytes"
	"context"
	"strings"

	"autobuild/internal/proc"
)

// Exit codes by which git says that there is no such thing. Any other failure is no answer.
const (
	exitNone     = 1
	exitNoRemote = 2
)

// query is git's output, or "" if git exits with the code none.
func (c Checkout) query(ctx context.Context, none int, args ...string) (string, error) {
	out, err := c.Run(ctx, args...)
	if proc.ExitCode(err) == none {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return out, nil
}

// Config is the user's value of a git setting, or "" if it has none.
func (r *Repo) Config(ctx context.Context, args ...string) (string, error) {
	theirs := r.WithHooks()
	theirs.plain = true
	return theirs.query(ctx, exitNone, append([]string{"config"}, args...)...)
}

// RemoteURL is the address of a remote, or "" if there is no remote of that name.
func (r *Repo) RemoteURL(ctx context.Context, name string) (string, error) {
	return r.query(ctx, exitNoRemote, "remote", "get-url", "--", name)
}

// SymbolicRef is the ref that name points at, or "" if it is missing or is no symbolic ref.
func (r *Repo) SymbolicRef(ctx context.Context, name string) (string, error) {
	return r.query(ctx, exitNone, "symbolic-ref", "--quiet", name)
}

// MergeBase is the best common ancestor of two commits, or "" if they have none.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	return r.query(ctx, exitNone, "merge-base", a, b)
}

// CurrentBranch is the branch that is checked out, or "" if HEAD is detached.
func (c Checkout) CurrentBranch(ctx context.Context) (string, error) {
	return c.Run(ctx, "branch", "--show-current")
}

// Ignores reports whether git ignores a path.
func (c Checkout) Ignores(ctx context.Context, path string) (bool, error) {
	match, err := c.query(ctx, exitNone, "check-ignore", "--", path)
	return match != "", err
}

// FilesWith lists the files of a commit that hold any of some strings, which reach git only through its input.
func (r *Repo) FilesWith(ctx context.Context, commit string, wanted []string) (names []string, err error) {
	out, err := r.Feed(ctx, strings.NewReader(strings.Join(wanted, "\n")+"\n"),
		"grep", "--files-with-matches", "--null", "--fixed-strings", "--no-color", "-f", "-", commit, "--")
	if proc.ExitCode(err) == exitNone {
		return nil, nil
	}
	for _, name := range Fields(out) {
		names = append(names, strings.TrimPrefix(name, commit+":"))
	}
	return names, err
}

// Holds reports whether a line of text is in one of a commit's files, or in a file's name. After an error it is not.
func (c Checkout) Holds(ctx context.Context, commit, text string) bool {
	if strings.ContainsAny(text, "\n\x00") {
		return false
	}
	search := c.Command("grep", "--quiet", "--fixed-strings", "-f", "-", commit, "--")
	search.Stdin = strings.NewReader(text + "\n")
	if proc.Run(ctx, search) == nil {
		return true
	}
	names, err := c.FileNames(ctx, commit)
	return err == nil && bytes.Contains(names, []byte(text))
}

// FileNames lists all of a commit's files, with a NUL after each.
func (c Checkout) FileNames(ctx context.Context, commit string) ([]byte, error) {
	return proc.Output(ctx, c.Command("ls-tree", "-r", "-z", "--name-only", commit))
}
