package git

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

// Update moves one ref, if it still is where Old says. An empty Old means that
// the ref must not exist, and an empty New deletes it.
type Update struct {
	Ref, Old, New string
}

// UpdateRefs applies all the updates, or none if any Old is wrong.
func (r *Repo) UpdateRefs(updates ...Update) error {
	none := strings.Repeat("0", 40)
	if r.Location.SHA256 {
		none = strings.Repeat("0", 64)
	}
	var request strings.Builder
	for _, u := range updates {
		fmt.Fprintf(&request, "update %s %s %s\n", u.Ref, cmp.Or(u.New, none), cmp.Or(u.Old, none))
	}
	return r.transact(request.String())
}

// SetRef moves a ref that has only one writer, from wherever it is. An empty id deletes it.
func (r *Repo) SetRef(ref, id string) error {
	if id == "" {
		return r.transact("delete " + ref + "\n")
	}
	return r.transact("update " + ref + " " + id + "\n")
}

// Detach points a linked worktree's HEAD at a commit, which frees its branch. Its files stay as they are.
func (r *Repo) Detach(worktree, commit string) error {
	return r.transact("option no-deref\nupdate worktrees/" + worktree + "/HEAD " + commit + "\n")
}

func (r *Repo) transact(commands string) error {
	return r.updater.ask("start\n"+commands+"commit\n", func(replies *bufio.Reader) error {
		for {
			line, err := replies.ReadString('\n')
			if err != nil || line == "commit: ok\n" {
				return err
			}
		}
	})
}

// Refs maps the names of the refs under prefix, less that prefix, to their ids.
// It fails if git has passed over one because its file is garbled.
func (r *Repo) Refs(ctx context.Context, prefix string) (map[string]string, error) {
	listed, err := r.ListRefs(ctx, prefix)
	if err != nil {
		return nil, err
	}
	garbled := r.garbledRefs(prefix, listed)
	if len(garbled) > 0 {
		return nil, BrokenRefError{garbled[0]}
	}
	refs := make(map[string]string, len(listed))
	for ref, id := range listed {
		refs[strings.TrimPrefix(ref, prefix)] = id
	}
	return refs, nil
}

// ListRefs maps the full names of the refs under the prefixes to their ids.
func (r *Repo) ListRefs(ctx context.Context, prefixes ...string) (map[string]string, error) {
	out, err := r.Run(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, prefixes...)...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		id, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs[ref] = id
	}
	return refs, err
}

// Exists reports whether there is anything at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// BreakLock removes a lock file that a killed git left, and reports whether
// there was one. The caller must know that the lock is autobuild's. A live git
// holds a lock for a moment only, so a young one is given time to go.
func BreakLock(path string) bool {
	const stale = 2 * time.Second
	start := time.Now()
	for {
		info, err := os.Lstat(path)
		if err != nil {
			return false
		}
		if time.Since(info.ModTime()) > stale || time.Since(start) > 2*stale {
			return os.Remove(path) == nil
		}
		time.Sleep(20 * time.Millisecond)
	}
}
