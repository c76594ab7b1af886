package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"autobuild/backlog"
	"autobuild/internal/git"
)

// ErrTooMany means that a backlog is past backlog.MaxTasks.
var ErrTooMany = errors.New("too many tasks")

// lister lists a folder of a commit or of the checkout. One that is missing is empty.
type lister func(dir string) ([]git.Named, error)

// survey is what the folders hold, before any file is read.
type survey struct {
	files    []git.Named // named from the tasks folder
	archived []string
	skipped  []backlog.Problem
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

func (s *TaskReader) survey(list lister) (v survey, err error) {
	skip := func(name, message, fix string) {
		v.skipped = append(v.skipped, backlog.Problem{Path: name, Message: message, Fix: fix, Warning: true})
	}
	beside, err1 := list(path.Dir(s.dir))
	for _, e := range beside {
		if e.Name == path.Base(s.dir) && (e.Mode == git.ModeLink || e.Mode == git.ModeSubmodule) {
			skip(s.dir, "a symbolic link or submodule is not followed, so its tasks are ignored", "set tasks_dir to a real folder of this repository")
			return v, nil
		}
	}
	entries, err2 := list(s.dir)
	v.files = make([]git.Named, 0, len(entries))
	for _, e := range entries {
		switch {
		case e.IsFile() && backlog.IsTaskFile(e.Name):
			v.files = append(v.files, e)
		case e.Mode == git.ModeLink && (backlog.IsTaskFile(e.Name) || path.Ext(e.Name) == "" && !hidden(e.Name)):
			skip(s.dir+"/"+e.Name, "a symbolic link is ignored, not run", "put the task file itself in "+s.dir+"/, or start the link's name with _")
		case e.Mode == git.ModeFolder && !hidden(e.Name):
			if file := firstTask(list, s.dir+"/"+e.Name); file != "" {
				skip(file, "task files in sub-folders are ignored, not run", "move them to "+s.dir+"/, or rename the folder to _"+e.Name)
			}
		}
	}
	if s.Tool != nil {
		completed, err1 := list(s.Tool.Completed)
		archived, err2 := list(s.Tool.Archive)
		err = errors.Join(err1, err2)
		for _, e := range completed {
			if e.IsFile() && backlog.IsTaskFile(e.Name) {
				v.files = append(v.files, git.Named{Name: "../" + path.Base(s.Tool.Completed) + "/" + e.Name, Entry: e.Entry})
			}
		}
		for _, e := range archived {
			v.archived = append(v.archived, e.Name)
		}
	}
	if len(v.files) > backlog.MaxTasks {
		return v, fmt.Errorf("%s: %w: %d, and the limit is %d; move finished ones out of the folder", s.dir, ErrTooMany, len(v.files), backlog.MaxTasks)
	}
	return v, errors.Join(err, err1, err2)
}

func hidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// firstTask finds a file below dir that would be a task in the tasks folder.
func firstTask(list lister, dir string) string {
	entries, _ := list(dir)
	for _, e := range entries {
		if e.Mode != git.ModeFolder && backlog.IsTaskFile(e.Name) {
			return dir + "/" + e.Name
		} else if e.Mode == git.ModeFolder && !hidden(e.Name) {
			if file := firstTask(list, dir+"/"+e.Name); file != "" {
				return file
			}
		}
	}
	return ""
}

// link makes the backlog of a survey's parsed files.
func (s *TaskReader) link(v survey, tasks []*backlog.Task) *backlog.Backlog {
	if s.Tool != nil {
		s.Tool.Place(tasks, v.archived)
	}
	return backlog.New(tasks, v.skipped...)
}

// Checkout is the backlog in the user's files as they are now, committed or not.
func (s *TaskReader) Checkout() (*backlog.Backlog, error) { return s.Overlay(nil, nil) }

// Overlay is the backlog b with the changed files as they are in the checkout.
// With a nil b, every file is read.
func (s *TaskReader) Overlay(b *backlog.Backlog, changed func(path string) bool) (*backlog.Backlog, error) {
	v, err := s.survey(s.inCheckout)
	if err != nil {
		return nil, err
	}
	var tasks []*backlog.Task
	for _, e := range v.files {
		name := path.Join(s.dir, e.Name)
		if b != nil && !changed(name) {
			continue
		}
		file, err := os.Open(filepath.Join(s.repo.Dir, name))
		if errors.Is(err, fs.ErrNotExist) { // a landing is replacing it
			continue
		} else if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(io.LimitReader(file, backlog.MaxTaskBytes+1))
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		tasks = append(tasks, backlog.Parse(name, data))
	}
	fresh := s.link(v, tasks)
	if b == nil {
		return fresh, nil
	}
	read := map[string]bool{}
	for _, t := range tasks {
		read[t.Path] = true
	}
	for _, t := range b.Tasks { // a deleted file stays until that is committed, unless it has only moved
		if _, moved := fresh.Index(t.ID); !read[t.Path] && (!moved || !changed(t.Path)) {
			tasks = append(tasks, t)
		}
	}
	return backlog.New(tasks, v.skipped...), nil
}
