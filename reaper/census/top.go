package census

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// top is the top folder of a worktree. Some runners name it with its links resolved.
type top struct{ dir, resolved string }

func newTop(dir string) top {
	resolved, _ := filepath.EvalSymlinks(dir) // "" if it has been deleted
	return top{dir: dir, resolved: cmp.Or(resolved, dir)}
}

// file gives an absolute path as from the top. It is "" for one outside.
func (t top) file(path string) string {
	for _, dir := range []string{t.resolved, t.dir} {
		name, ok := strings.CutPrefix(filepath.Clean(path), dir+"/")
		if ok {
			return name
		}
	}
	return ""
}

// existingFile is file for a guess at a path, which may start from dir.
func (t top) existingFile(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	name := t.file(path)
	info, err := os.Lstat(filepath.Join(t.dir, name))
	if err != nil || info.IsDir() {
		return ""
	}
	return name
}

// strip takes the folder out of a test's name.
func (t top) strip(name string) string {
	for _, dir := range []string{t.resolved, t.dir} {
		name = strings.ReplaceAll(name, dir+"/", "")
		name = strings.ReplaceAll(name, dir, ".")
	}
	return name
}
