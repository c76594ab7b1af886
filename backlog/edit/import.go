package edit

import (
	"fmt"
	"os"
	"path"
	"path/filepath"

	"autobuild/backlog/importer"
	"autobuild/internal/workspace"
)

// Import turns another tool's backlog into task files, and writes them unless dryRun is set.
func Import(p *workspace.Project, file string, dryRun bool) (*importer.Result, error) {
	root, name, err := locateSource(p.Repo.Dir, file)
	if err != nil {
		return nil, err
	}
	known, release, err := reserve(p)
	if err != nil {
		return nil, err
	}
	defer release()
	result, err := importer.Import(os.DirFS(root), name, known.Tasks)
	if err != nil {
		return nil, workspace.Refuse("%w", err)
	}
	if root == p.Repo.Dir && p.Tasks.Holds(name) {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"%s is itself a task, so its work would be done twice; move it out of %s, or start its name with _",
			name, p.Config.TasksDir))
	}
	if dryRun {
		return result, nil
	}
	for _, f := range result.Files {
		if err := create(p.Path(path.Join(p.Config.TasksDir, f.Name)), f.Data); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// locateSource names a file from the top of the repository or, if it lies outside, from its own folder.
func locateSource(top, file string) (root, name string, err error) {
	source, err := filepath.Abs(file)
	if err != nil {
		return "", "", err
	}
	info, err := os.Stat(source)
	if err != nil {
		return "", "", workspace.Refuse("%w", err)
	}
	if info.IsDir() {
		return "", "", workspace.Refuse("%s is a folder; name the file that lists the tasks", file)
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(source)) // as git gives the top of the repository
	if err != nil {
		return "", "", err
	}
	name, err = filepath.Rel(top, filepath.Join(folder, filepath.Base(source)))
	if err != nil || !filepath.IsLocal(name) {
		return folder, filepath.Base(source), nil
	}
	return top, name, nil
}
