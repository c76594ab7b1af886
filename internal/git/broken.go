package git

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"autobuild/internal/proc"
)

// BrokenRefError means that a ref is there but leads to no object, as a power cut can leave it.
// Git passes over such a ref, or calls it missing.
type BrokenRefError struct{ Ref string }

func (e BrokenRefError) Error() string { return e.Ref + " is damaged, perhaps by a power cut" }

// refFile is the content of a ref's own file, if it has one.
func (r *Repo) refFile(ref string) (content string, found bool) {
	data, err := os.ReadFile(r.Path(ref))
	return strings.TrimSpace(string(data)), err == nil
}

// garbled reports whether a ref's file holds neither an id nor another ref's name.
// Git will not move or delete such a ref.
func (r *Repo) garbled(ref string) bool {
	content, found := r.refFile(ref)
	if !found || strings.HasPrefix(content, "ref:") {
		return false
	}
	return !r.IsID(content) || strings.Trim(content, "0") == ""
}

// garbledRefs lists the garbled refs under prefix. It does not read those that git has listed.
func (r *Repo) garbledRefs(prefix string, listed map[string]string) []string {
	var refs []string
	folder := strings.TrimSuffix(prefix, "/")
	// The walk never fails: a folder that cannot be read is passed over, as git does.
	_ = fs.WalkDir(os.DirFS(r.Path()), folder, func(ref string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || listed[ref] != "" {
			return nil
		}
		isRef := !strings.HasSuffix(ref, ".lock") && !strings.HasPrefix(entry.Name(), ".")
		if isRef && r.garbled(ref) {
			refs = append(refs, ref)
		}
		return nil
	})
	return refs
}

// whyMissing is an error if name, which git has called missing, is a broken ref.
func (r *Repo) whyMissing(name string) error {
	if !strings.HasPrefix(name, "refs/") {
		return nil
	}
	if r.garbled(name) {
		return BrokenRefError{name}
	}
	id, _ := r.refFile(name)
	if !r.IsID(id) {
		return nil
	}
	object, err := r.Stat(id) // the ref may have been made since git looked
	if err == nil && object.ID == "" {
		return BrokenRefError{name}
	}
	return err
}

// BrokenRefs lists the broken refs under the prefixes, sorted.
func (r *Repo) BrokenRefs(ctx context.Context, prefixes ...string) ([]string, error) {
	listed, err := r.ListRefs(ctx, prefixes...)
	if err != nil {
		return nil, err
	}
	var broken []string
	for _, prefix := range prefixes {
		broken = append(broken, r.garbledRefs(prefix, listed)...)
	}
	refs := slices.Collect(maps.Keys(listed))
	ids := make([]string, len(refs))
	for i, ref := range refs {
		ids[i] = listed[ref]
	}
	err = r.ReadAll(ids, 0, func(i int, o Object) {
		if o.ID == "" {
			broken = append(broken, refs[i])
		}
	})
	slices.Sort(broken)
	return broken, err
}

// ReplaceBrokenRef points a broken ref at a commit, or deletes it for "".
func (r *Repo) ReplaceBrokenRef(ref, commit string) error {
	lock := r.Path(ref + ".lock")
	BreakLock(lock)
	if !r.garbled(ref) {
		r.removeBlankObject(ref)
		return r.SetRef(ref, commit)
	}
	if commit == "" {
		_ = os.Remove(r.Path(ref)) // if the file stays, git reports it next
		return r.SetRef(ref, "")   // an older value may be in packed-refs
	}
	// Git will not move a garbled ref, so replace its file as git would: through its lock.
	file, err := os.OpenFile(lock, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(commit + "\n")
	return moveIntoPlace(file, r.Path(ref), err)
}

// removeBlankObject removes the file of a ref's object if it holds nothing. Git would never write that object again.
func (r *Repo) removeBlankObject(ref string) {
	id, _ := r.refFile(ref)
	if !r.IsID(id) {
		return
	}
	data, err := os.ReadFile(r.objectPath(id))
	if err == nil && len(bytes.Trim(data, "\x00")) == 0 {
		_ = os.Remove(r.objectPath(id))
	}
}

// LastWholeTip is the newest commit in a ref's reflog that has lost none of its objects, or "".
// Git itself does not read the reflog of a broken ref.
func (r *Repo) LastWholeTip(ctx context.Context, ref string) (string, error) {
	log, _ := os.ReadFile(r.Path("logs", ref)) // there may be none
	for _, line := range slices.Backward(strings.Split(string(log), "\n")) {
		_, rest, _ := strings.Cut(line, " ")
		id, _, _ := strings.Cut(rest, " ")
		if !r.IsID(id) {
			continue
		}
		whole, err := r.isWhole(ctx, id)
		if err != nil {
			return "", err
		}
		if whole {
			return id, nil
		}
	}
	return "", nil
}

// isWhole reports whether all that a commit adds to HEAD can be read.
func (r *Repo) isWhole(ctx context.Context, commit string) (bool, error) {
	const exitFatal = 128 // git's only way to say that an object is missing or corrupt
	head, err := r.Resolve("HEAD")
	if err != nil {
		return false, err
	}
	args := []string{"rev-list", "--quiet", "--verify-objects", commit}
	if head != "" {
		args = append(args, "^"+head)
	}
	_, err = r.Run(ctx, args...)
	if proc.ExitCode(err) == exitFatal {
		return false, nil
	}
	return err == nil, err
}

// EachCommit visits every small commit that is stored, reachable or not. visit must not use r.
func (r *Repo) EachCommit(ctx context.Context, visit func(Commit)) error {
	const small = 1 << 20
	const format = "%(objectname) %(objecttype)"
	out, err := r.Run(ctx, "cat-file", "--batch-all-objects", "--unordered", "--batch-check="+format)
	if err != nil {
		return err
	}
	var ids []string
	for line := range strings.SplitSeq(out, "\n") {
		id, isCommit := strings.CutSuffix(line, " commit")
		if isCommit {
			ids = append(ids, id)
		}
	}
	return r.ReadAll(ids, small, func(_ int, o Object) { visit(ParseCommit(o)) })
}
