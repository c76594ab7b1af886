// Package scaffold chooses the settings for a repository, and
// writes the files that `autobuild init` leaves in it.
//
// It is not part of autobuild's library: its names may change in any release.
package scaffold

import (
	"cmp"
	_ "embed" // for the templates
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/scaffold/detect"
	"autobuild/session/prompt"
	"autobuild/skills"
)

const defaultTasksDir = "tasks"

var (
	//go:embed templates/goal.md
	goalTemplate string
	//go:embed templates/claude.md
	claudeTemplate string
	//go:embed templates/task.md
	taskTemplate string
	//go:embed templates/gitignore
	ignoreTemplate string
)

// BlankGoal reports whether the text of a GOAL.md has no words but the template's.
func BlankGoal(goal string) bool {
	words := strings.Fields(goal)
	return len(words) == 0 || slices.Equal(words, strings.Fields(goalTemplate))
}

// Choice is a value of a setting, with the reason for it.
type Choice = detect.Choice

// Facts is what was found out about the repository. A key whose fact is
// empty is left out of the config, so that its default applies.
type Facts struct {
	BaseBranch, Integration, TasksDir, Sandbox Choice
	detect.Plan
	Copy []Choice
	// Documents lie among the tasks, and must be held so that they do not run.
	Documents []string
}

// File is one of the files that Write is responsible for.
type File struct {
	Path    string // relative to the root, with forward slashes
	Created bool   // false if it was already there
	Change  string // what was done to one that was already there, or "" if it was left alone
}

type template struct{ path, text string }

// Write creates under root whichever of the goal, CLAUDE.md, the config and the
// skills are missing, and an example task if there is no task at all. It only ever
// adds to a file. With an error, it returns the files that it had dealt with so far.
func Write(root string, f Facts) ([]File, error) {
	wanted, err := templates(root, f)
	if err != nil {
		return nil, err
	}
	// These come before the config, since the next init takes a project that has one to be set up.
	files, err := holdDocuments(root, f.Documents)
	if err != nil {
		return files, err
	}
	ignoreFiles, err := exemptFromFormat(root, f, wanted)
	files = append(files, ignoreFiles...)
	if err != nil {
		return files, err
	}
	for _, t := range wanted {
		created, err := create(filepath.Join(root, t.path), t.text)
		if err != nil {
			return files, fmt.Errorf("write %s: %w", t.path, err)
		}
		files = append(files, File{Path: t.path, Created: created})
	}
	return files, nil
}

func (f Facts) tasksDir() string { return path.Clean(cmp.Or(f.TasksDir.Value, defaultTasksDir)) }

func templates(root string, f Facts) ([]template, error) {
	f.TasksDir.Value = f.tasksDir()
	if !filepath.IsLocal(f.TasksDir.Value) {
		return nil, fmt.Errorf("tasks_dir %q must be a folder inside the repository", f.TasksDir.Value)
	}
	config, err := renderConfig(f)
	if err != nil {
		return nil, err
	}
	wanted := []template{
		{"GOAL.md", goalTemplate},
		{"CLAUDE.md", claudeTemplate + prompt.Contract()},
		{".autobuild/config.yml", config},
		{".autobuild/.gitignore", ignoreTemplate},
	}

	entries, err := os.ReadDir(filepath.Join(root, f.TasksDir.Value))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the tasks folder: %w", err)
	}
	if !slices.ContainsFunc(entries, isTask) {
		wanted = append(wanted, template{path.Join(f.TasksDir.Value, "task-001.md"), taskTemplate})
	}

	skillFiles, err := skillTemplates()
	return append(wanted, skillFiles...), err
}

func skillTemplates() ([]template, error) {
	var found []template
	all := skills.FS()
	err := fs.WalkDir(all, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		text, err := fs.ReadFile(all, name)
		found = append(found, template{path.Join(".claude/skills", name), string(text)})
		return err
	})
	return found, err
}

func isTask(e fs.DirEntry) bool { return !e.IsDir() && backlog.IsTaskFile(e.Name()) }

// create writes a file unless something, even a dangling link, has its name.
func create(name, text string) (bool, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return false, err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	_, err = file.WriteString(text)
	err = errors.Join(err, file.Close())
	if err != nil {
		// The next init would take half a file for one that a person edited.
		return false, errors.Join(err, os.Remove(name))
	}
	return true, nil
}
