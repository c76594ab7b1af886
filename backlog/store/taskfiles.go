package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"autobuild/backlog"
	"autobuild/backlog/backlogmd"
	"autobuild/internal/git"
	"autobuild/internal/secret"
)

// ErrTooMany means that a backlog is past backlog.MaxTasks.
var ErrTooMany = errors.New("too many tasks")

// lister lists a folder of a commit or of the checkout. One that is missing is empty.
type lister func(dir string) ([]git.Named, error)

// listing is what the folders hold, before any file is read.
type listing struct {
	files    []git.Named // named from the tasks folder
	archived []string
	skipped  []backlog.Problem
}

// skip warns of something that looks like a task and is not read.
func (l *listing) skip(name, message, fix string) {
	l.skipped = append(l.skipped, backlog.Problem{Path: name, Message: message, Fix: fix, Warning: true})
}

func (s *TaskReader) inCommit(commit string) lister {
	return func(dir string) ([]git.Named, error) {
		folder, err := s.repo.Lookup(commit, dir)
		if dir == "." {
			folder = git.Entry{Mode: git.ModeFolder, ID: commit}
		}
		if folder.Mode != git.ModeFolder {
			return nil, err
		}
		return s.repo.ReadTree(folder.ID)
	}
}

func (s *TaskReader) inCheckout(dir string) ([]git.Named, error) {
	entries, err := os.ReadDir(filepath.Join(s.repo.Dir, dir))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	modes := map[fs.FileMode]string{0: git.ModeFile, fs.ModeDir: git.ModeFolder, fs.ModeSymlink: git.ModeLink}
	named := make([]git.Named, len(entries))
	for i, e := range entries {
		named[i] = git.Named{Name: e.Name(), Entry: git.Entry{Mode: modes[e.Type()]}}
	}
	return named, err
}

// listFiles finds the task files.
func (s *TaskReader) listFiles(list lister) (listing, error) {
	var found listing
	beside, parentErr := list(path.Dir(s.dir))
	for _, e := range beside {
		if e.Name == path.Base(s.dir) && (e.Mode == git.ModeLink || e.Mode == git.ModeSubmodule) {
			found.skip(s.dir, "a symbolic link or submodule is not followed, so its tasks are ignored",
				"set tasks_dir to a real folder of this repository")
			return found, nil
		}
	}
	tasksErr := found.addTasks(list, s.dir)
	toolErr := found.addToolFolders(list, s.Tool)
	if len(found.files) > backlog.MaxTasks {
		return found, fmt.Errorf("%s: %w: %d, and the limit is %d; move finished ones out of the folder",
			s.dir, ErrTooMany, len(found.files), backlog.MaxTasks)
	}
	return found, errors.Join(toolErr, parentErr, tasksErr)
}

// addTasks lists the tasks folder.
func (l *listing) addTasks(list lister, dir string) error {
	entries, err := list(dir)
	l.files = slices.Grow(l.files, len(entries))
	for _, e := range entries {
		switch {
		case e.IsFile() && backlog.IsTaskFile(e.Name):
			l.files = append(l.files, e)
		case e.Mode == git.ModeLink && mayLeadToTasks(e.Name):
			l.skip(dir+"/"+e.Name, "a symbolic link is ignored, not run",
				"put the task file itself in "+dir+"/, or start the link's name with _")
		case e.Mode == git.ModeFolder && !hidden(e.Name):
			if file := firstTask(list, dir+"/"+e.Name); file != "" {
				l.skip(file, "task files in sub-folders are ignored, not run",
					"move them to "+dir+"/, or rename the folder to _"+e.Name)
			}
		}
	}
	return err
}

// addToolFolders lists the completed and the archived tasks of a Backlog.md project, if there is one.
func (l *listing) addToolFolders(list lister, tool *backlogmd.Project) error {
	if tool == nil {
		return nil
	}
	completed, completedErr := list(tool.Completed)
	for _, e := range completed {
		if e.IsFile() && backlog.IsTaskFile(e.Name) {
			e.Name = "../" + path.Base(tool.Completed) + "/" + e.Name
			l.files = append(l.files, e)
		}
	}
	archived, archivedErr := list(tool.Archive)
	for _, e := range archived {
		l.archived = append(l.archived, e.Name)
	}
	return errors.Join(completedErr, archivedErr)
}

// mayLeadToTasks reports whether a link is named like a task file or like a folder.
func mayLeadToTasks(name string) bool {
	return backlog.IsTaskFile(name) || path.Ext(name) == "" && !hidden(name)
}

func hidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// firstTask finds a file below dir that would be a task in the tasks folder.
func firstTask(list lister, dir string) string {
	entries, _ := list(dir) // this is only for a warning
	for _, e := range entries {
		if e.Mode != git.ModeFolder && backlog.IsTaskFile(e.Name) {
			return dir + "/" + e.Name
		}
		if e.Mode == git.ModeFolder && !hidden(e.Name) {
			if file := firstTask(list, dir+"/"+e.Name); file != "" {
				return file
			}
		}
	}
	return ""
}

// link makes the backlog of a listing's parsed files. It adds those that are no tasks to what the listing skipped.
func (s *TaskReader) link(found *listing, tasks []*backlog.Task) *backlog.Backlog {
	if s.Tool != nil {
		var documents []backlog.Problem
		tasks, documents = s.Tool.Place(tasks, found.archived)
		found.skipped = append(found.skipped, documents...)
	}
	for i, task := range tasks {
		secret.NeverMask(task.ID)
		tasks[i] = s.withAgentChecked(task)
	}
	return backlog.New(tasks, found.skipped...)
}

// withAgentChecked returns t or, if it may yet get a session and its agent is unknown, a copy with that problem.
func (s *TaskReader) withAgentChecked(t *backlog.Task) *backlog.Task {
	if t.Agent == "" || t.Status.Held() || s.CheckAgent == nil {
		return t
	}
	err := s.CheckAgent(t.Agent)
	if err == nil {
		return t
	}
	checked := *t
	problem := backlog.Problem{Path: t.Path, Message: err.Error(), Warning: t.Status.Closed()}
	checked.Problems = append(slices.Clone(t.Problems), problem)
	return &checked
}

// Checkout is the backlog in the user's files as they are now, committed or not.
func (s *TaskReader) Checkout() (*backlog.Backlog, error) { return s.Overlay(nil, nil) }

// Overlay is the backlog b with the changed files as they are in the checkout.
// With a nil b, every file is read.
func (s *TaskReader) Overlay(b *backlog.Backlog, changed func(path string) bool) (*backlog.Backlog, error) {
	found, err := s.listFiles(s.inCheckout)
	if err != nil {
		return nil, err
	}
	var tasks []*backlog.Task
	for _, e := range found.files {
		name := path.Join(s.dir, e.Name)
		if b != nil && !changed(name) {
			continue
		}
		t, err := s.parseFile(name)
		if errors.Is(err, fs.ErrNotExist) { // a landing is replacing it
			continue
		}
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	fresh := s.link(&found, tasks)
	if b == nil {
		return fresh, nil
	}
	read := map[string]bool{}
	for _, t := range tasks {
		read[t.Path] = true
	}
	tasks = slices.Clone(fresh.Tasks)
	for _, t := range b.Tasks { // a deleted file stays until that is committed, unless it has only moved
		if read[t.Path] {
			continue
		}
		_, elsewhere := fresh.Index(t.ID)
		moved := elsewhere && changed(t.Path)
		if !moved {
			tasks = append(tasks, t)
		}
	}
	return backlog.New(tasks, found.skipped...), nil
}

// parseFile reads a task file of the checkout.
func (s *TaskReader) parseFile(name string) (*backlog.Task, error) {
	file, err := os.Open(filepath.Join(s.repo.Dir, name))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, backlog.MaxTaskBytes+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return backlog.Parse(name, data), nil
}
