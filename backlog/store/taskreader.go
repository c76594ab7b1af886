package store

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"autobuild/backlog"
	"autobuild/backlog/backlogmd"
	"autobuild/internal/config"
	"autobuild/internal/git"
)

// TaskReader reads the backlog out of commits. It reads and parses only the files
// that changed since the last commit that it was asked for.
type TaskReader struct {
	// Tool is the Backlog.md project that the tasks belong to, or nil.
	Tool *backlogmd.Project
	// CheckAgent, if set, refuses an unknown agent. A task that names one is invalid.
	CheckAgent func(name string) error

	repo    *git.Repo
	dir     string
	toolErr error

	mu      sync.Mutex
	folder  git.Entry
	parsed  map[git.Named]*backlog.Task
	backlog *backlog.Backlog
}

// NewTaskReader reads the task files in the folder that the settings name.
func NewTaskReader(repo *git.Repo, c config.Config) *TaskReader {
	dir := path.Clean(c.TasksDir)
	settings := SettingsReader{Repo: repo, Base: c.BaseBranch}
	tool := backlogmd.Open(settings.Read, dir)
	return &TaskReader{repo: repo, dir: dir, Tool: tool, toolErr: settings.Err}
}

// Err is why git could not say whether the tasks belong to a Backlog.md project, or nil.
func (s *TaskReader) Err() error { return s.toolErr }

// SettingsReader reads files from the checkout, else from the base branch.
type SettingsReader struct {
	Repo *git.Repo
	Base string
	Err  error // git's first failure
}

// Read is a file's content, or nil if there is none.
func (r *SettingsReader) Read(name string) []byte {
	data, err := os.ReadFile(filepath.Join(r.Repo.Dir, name))
	if err == nil {
		return data
	}
	object, err := r.Repo.Read("refs/heads/" + r.Base + ":" + name)
	r.Err = cmp.Or(r.Err, err)
	return object.Data
}

// Holds reports whether a path from the top of the repository is a task file.
func (s *TaskReader) Holds(name string) bool {
	return (path.Dir(name) == s.dir || s.Tool.Finished(name)) && backlog.IsTaskFile(name)
}

// At is the backlog in a commit. "" gives an empty one.
func (s *TaskReader) At(commit string) (*backlog.Backlog, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	watched := s.dir
	if s.Tool != nil {
		watched = path.Dir(s.dir)
	}
	folder, err := s.repo.Lookup(commit, watched)
	if err != nil {
		return nil, err
	}
	if s.backlog != nil && folder == s.folder {
		return s.backlog, nil
	}
	found, err := s.listFiles(s.inCommit(commit))
	if err != nil {
		return nil, err
	}
	if s.backlog == nil && len(found.files) >= worthCaching {
		s.parsed = s.loadCache()
	}
	tasks, err := s.parseBlobs(found.files)
	if err != nil {
		return nil, err
	}
	s.folder = folder
	s.backlog = s.link(&found, tasks)
	return s.backlog, nil
}

// parseBlobs returns the tasks in the files, and remembers them. It reads only those that it does not remember.
func (s *TaskReader) parseBlobs(files []git.Named) ([]*backlog.Task, error) {
	tasks := make([]*backlog.Task, 0, len(files))
	parsed := make(map[git.Named]*backlog.Task, len(files))
	add := func(file git.Named, t *backlog.Task) {
		tasks = append(tasks, t)
		parsed[file] = t
	}
	var missing []git.Named
	var ids []string
	for _, file := range files {
		if t := s.parsed[file]; t != nil {
			add(file, t)
			continue
		}
		missing = append(missing, file)
		ids = append(ids, file.ID)
	}
	err := s.repo.ReadAll(ids, backlog.MaxTaskBytes, func(i int, o git.Object) {
		if o.Data == nil {
			o.Data = make([]byte, min(o.Size, backlog.MaxTaskBytes+1)) // Parse refuses it by its length
			copy(o.Data, o.Head)
		}
		add(missing[i], backlog.Parse(path.Join(s.dir, missing[i].Name), o.Data))
	})
	if err != nil {
		return nil, err
	}
	if len(missing) >= worthCaching {
		_ = s.saveCache(parsed) // the repository may be read-only
	}
	s.parsed = parsed
	return tasks, nil
}

// KeepTasks puts the task files of a merge back as they are in onto, since
// only people and landings change them. It returns the conflicts that remain, and the new tree.
func (s *TaskReader) KeepTasks(onto string, m git.Merge) (conflicts []string, tree string, err error) {
	if s.toolErr != nil {
		return nil, "", s.toolErr
	}
	changes, err := s.repo.Diff(onto, m.Tree)
	edits := map[string]git.Entry{}
	for _, c := range changes {
		if s.Holds(c.Path) {
			edits[c.Path] = c.Old
		}
	}
	tree = m.Tree
	if err == nil && len(edits) > 0 {
		tree, err = s.repo.Edit(tree, edits)
	}
	return slices.DeleteFunc(m.Conflicts, s.Holds), tree, err
}
