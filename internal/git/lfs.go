package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"slices"
	"strings"

	"autobuild/internal/proc"
)

// UsesLFS reports whether the .gitattributes at the top of a commit puts files in Git LFS.
func (r *Repo) UsesLFS(commit string) (bool, error) {
	attributes, err := r.ReadFile(commit, ".gitattributes")
	for line := range strings.Lines(string(attributes)) {
		words := strings.Fields(line)
		if slices.Contains(words, "filter=lfs") && !strings.HasPrefix(words[0], "#") {
			return true, nil
		}
	}
	return false, err
}

// PushLFS uploads what a commit's pointers stand for. It does not count on the hook that does so, which cannot
// upload from a sandbox, and which Git LFS may have installed only in a session's private git directory.
func (r *Repo) PushLFS(ctx context.Context, remote, commit string) error {
	stored, _ := os.ReadDir(r.Path("lfs", "objects")) // missing unless Git LFS has run
	if len(stored) == 0 {
		return nil
	}
	used, err := r.UsesLFS(commit) // a folder's own attributes may use it too
	_, notInstalled := proc.LookPath("git-lfs")
	if err != nil || !used && notInstalled != nil {
		return err
	}
	_, err = r.Run(ctx, "lfs", "push", remote, commit)
	return err
}

// LFSFile is the path of what a blob stands for, if it is a pointer of Git LFS and we have that. Otherwise it is "".
func (r *Repo) LFSFile(blob []byte) string {
	const largestPointer = 1024
	if len(blob) > largestPointer || !bytes.HasPrefix(blob, []byte("version https://git-lfs.")) {
		return ""
	}
	_, rest, _ := strings.Cut(string(blob), "\noid sha256:")
	id, _, _ := strings.Cut(rest, "\n")
	if sum, err := hex.DecodeString(id); err != nil || len(sum) != sha256.Size {
		return ""
	}
	path := r.Path("lfs", "objects", id[:2], id[2:4], id)
	if !Exists(path) {
		return ""
	}
	return path
}
