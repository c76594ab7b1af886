package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"autobuild/backlog"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

// Every key of a task file is optional, so a run takes any Markdown file in the tasks folder for work. Only init can
// tell that a file was there for another purpose.

// spareTasksDir is used where the usual folder has another purpose.
const spareTasksDir = "autobuild-tasks"

var (
	taskName = text.Pattern(`^((?i:task|ticket|issue|story)[-_ ]?|[A-Z]+-?)\d+`)
	taskKey  = text.Pattern(
		`(?im)^\s*((depends.?on|dependencies|checks|touches|may.?change)\s*:|status\s*:\s*["']?(draft|done))`)
	// Documents have these too, so they count only in a file with no sign of being one.
	likelyKey   = text.Pattern(`(?im)^\s*(id|status|priority)\s*:`)
	likelyName  = text.Pattern(`^\d{1,3}[-_. ]`)
	likelyText  = text.Pattern(`(?im)^#+ *(acceptance|done when)`)
	pageKey     = text.Pattern(`(?m)^(sidebar\w*|nav\w*|slug|layout|permalink|weight|keywords)\s*:`)
	pageName    = text.Pattern(`(?i)^[\d_ -]*(overview|index|intro|introduction|about|notes|template)\.md$`)
	frontMatter = text.Pattern(`(?s)^\s*---.*?\n\s*---`)
)

// folder is what a would-be tasks folder holds.
type folder struct {
	tasks, documents, others []string
}

func readFolder(root, dir string) (f folder) {
	info, err := os.Lstat(filepath.Join(root, dir))
	if err == nil && !info.IsDir() {
		return folder{others: []string{dir}}
	}
	entries, _ := os.ReadDir(filepath.Join(root, dir)) // Write reports one that cannot be read
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		isPassedOver := strings.HasPrefix(entry.Name(), ".") || strings.EqualFold(entry.Name(), "README.md")
		switch {
		case isPassedOver:
		case !entry.Type().IsRegular() || !isTask(entry):
			f.others = append(f.others, name)
		case isWrittenAsTask(filepath.Join(root, name)):
			f.tasks = append(f.tasks, name)
		default:
			f.documents = append(f.documents, name)
		}
	}
	return f
}

func isWrittenAsTask(file string) bool {
	data, _ := os.ReadFile(file) // what cannot be read is no task
	source, _ := keyval.Decode(data)
	name, keys := filepath.Base(file), frontMatter().FindString(source)
	if taskName().MatchString(name) || taskKey().MatchString(keys) {
		return true
	}
	isLikely := likelyKey().MatchString(keys) || likelyName().MatchString(name) || likelyText().MatchString(source)
	return isLikely && !pageKey().MatchString(keys) && !pageName().MatchString(name)
}

// chooseTasksDir keeps what is already in the usual folder from becoming work. If that has tasks it is used, and its
// other documents are returned, to be held.
func chooseTasksDir(root string) (dir Choice, documents []string) {
	usual := readFolder(root, defaultTasksDir)
	switch {
	case len(readFolder(root, spareTasksDir).tasks) > 0:
		return Choice{Value: spareTasksDir, Why: "it already holds tasks"}, nil
	case len(usual.tasks) > 0:
		return Choice{Value: defaultTasksDir, Why: "it already holds " + text.Count(len(usual.tasks), "task")},
			usual.documents
	case len(usual.documents) > 0:
		why := "a run would take " + text.List(usual.documents) + " for work; if that is right, set tasks_dir to tasks"
		return Choice{Value: spareTasksDir, Why: why}, nil
	case len(usual.others) > 0:
		return Choice{Value: spareTasksDir, Why: "the usual folder has another use: " + text.List(usual.others)}, nil
	}
	return Choice{Value: defaultTasksDir, Why: "it is the usual folder"}, nil
}

// holdDocuments makes drafts of them.
func holdDocuments(root string, documents []string) (files []File, err error) {
	for _, name := range documents {
		err := rewrite(filepath.Join(root, name), func(data []byte) ([]byte, error) {
			return backlog.Stamp(data, string(backlog.Draft))
		})
		if err != nil {
			return files, fmt.Errorf("%s would run as a task, and cannot be held: %w; start its name with _", name, err)
		}
		const change = "it does not look like a task, so it now has `status: draft` and will not run"
		files = append(files, File{Path: name, Change: change})
	}
	return files, nil
}

// rewrite replaces a file, or a link to one, with a changed copy. One that is missing starts empty.
func rewrite(name string, change func([]byte) ([]byte, error)) error {
	data, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	data, err = change(data)
	if err != nil {
		return err
	}
	return renameio.WriteFile(name, data, 0o666)
}
