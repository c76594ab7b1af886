package workspace

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// WriteFile replaces a file in one step, so that no reader sees half of it. The file keeps its mode.
//
// It does not use renameio. That starts its temporary names with a dot, so git would not ignore one that a kill left
// beside SummaryFile. It also always syncs, and the merge queue's file is rewritten at each of the queue's steps.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := path + "." + rand.Text()[:8] + ".tmp" // another command may be writing the same file
	err := os.WriteFile(temp, data, 0o666)
	old, missing := os.Stat(path)
	if err == nil && missing == nil {
		err = os.Chmod(temp, old.Mode())
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // it may never have been made
	}
	return err
}
