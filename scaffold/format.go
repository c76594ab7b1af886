package scaffold

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/keyval"
)

// exemptFromFormat keeps a formatter that reads every Markdown file from failing on ours, or on a task that is added
// later. That would turn base red.
func exemptFromFormat(root string, f Facts, wanted []template) (files []File, err error) {
	ours := []string{"/.autobuild/", "/" + f.tasksDir() + "/", "/.claude/skills/autobuild-*/"}
	for _, t := range wanted {
		if path.Dir(t.path) == "." && !git.Exists(filepath.Join(root, t.path)) {
			ours = append(ours, "/"+t.path)
		}
	}
	for _, name := range f.IgnoreFiles {
		old, _ := os.ReadFile(filepath.Join(root, name)) // rewrite reports one that cannot be read
		lines := strings.Split(keyval.Unix(string(old)), "\n")
		missing := slices.DeleteFunc(slices.Clone(ours), func(line string) bool { return slices.Contains(lines, line) })
		if len(missing) == 0 {
			continue
		}
		added := "# autobuild's files\n" + strings.Join(missing, "\n") + "\n"
		if len(old) > 0 {
			added = "\n" + added
		}
		if strings.Contains(string(old), "\r\n") {
			added = strings.ReplaceAll(added, "\n", "\r\n")
		}
		extend := func(data []byte) ([]byte, error) { return append(data, added...), nil }
		if err := rewrite(filepath.Join(root, name), extend); err != nil {
			return files, fmt.Errorf("write %s: %w", name, err)
		}
		files = append(files, File{Path: name, Change: "it now lists autobuild's files, so that they fail no check"})
	}
	return files, nil
}
