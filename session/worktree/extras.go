package worktree

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/session/sandbox"
)

// Extra is a file or a folder that the user's checkout has, and that a worktree lacks or has in another form.
type Extra struct {
	git.Dirty
	// Made says that a tool seems to have made it, so that setup should.
	Made bool
}

// litter is what no check depends on.
var litter = strings.Fields(".DS_Store .idea .vscode __pycache__")

// Extras lists the ignored, untracked and uncommitted paths of the checkout, less caches and what copy names.
func (p *Pool) Extras(ctx context.Context, commit string) ([]Extra, error) {
	status, err := p.Repo().Status(ctx, "--untracked-files=normal", "--ignored=traditional")
	if err != nil {
		return nil, err
	}
	var extras []Extra
	for _, d := range status.Dirty {
		d.Path = strings.TrimSuffix(d.Path, "/")
		if !p.mayMatter(d.Path) {
			continue
		}
		tracked, err := p.Repo().Lookup(commit, d.Path)
		if err != nil {
			return nil, err
		}
		isNew := d.Untracked && tracked.ID == ""
		isEdit := !d.Untracked && status.Head == commit // an edit to another commit says nothing of this one
		if isNew || isEdit {
			extras = append(extras, Extra{Dirty: d, Made: d.Ignored && p.looksMade(d.Path)})
		}
	}
	return extras, nil
}

// mayMatter reports whether a path of the checkout could change what the checks say.
func (p *Pool) mayMatter(name string) bool {
	file := filepath.Join(p.Repo().Dir, name)
	project := p.mappingTo("")
	holds := func(dir string) bool { return sandbox.Within(dir, file) || sandbox.Within(file, dir) }
	if slices.ContainsFunc(project.spared, holds) { // such as a HOME that lies in the checkout
		return false
	}
	if MatchesAny([]string{".autobuild", p.config.TasksDir}, name) || MatchesAny(p.config.Copy, name) {
		return false
	}
	return git.Exists(file) && !isCache(file) && !slices.Contains(litter, path.Base(name))
}

func (p *Pool) looksMade(name string) bool {
	base := path.Base(name)
	isInstalled := slices.Contains(dependencyFolders, strings.TrimPrefix(base, "."))
	return (isInstalled || slices.Contains(outputFolders, base)) && isDir(filepath.Join(p.Repo().Dir, name))
}

// CopySize is how many bytes a copy of a path of the checkout takes, and whether it can be copied within a limit.
func (p *Pool) CopySize(name string, limit int64) (size int64, ok bool) {
	const largestFile = 256 << 20 // a file is copied through memory
	err := fs.WalkDir(os.DirFS(p.Repo().Dir), name, func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		if size > limit || info.Size() > largestFile {
			return fs.ErrInvalid
		}
		return nil
	})
	return size, err == nil
}

var globCharacters = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// CopyPattern is the entry of the copy setting that names one path.
func CopyPattern(name string) string { return globCharacters.Replace(name) }

// Adding is the same pool with more entries in copy and in sandbox_env.
func (p *Pool) Adding(patterns, env []string) *Pool {
	more := *p
	more.config.Copy = slices.Concat(p.config.Copy, patterns)
	more.config.SandboxEnv = slices.Concat(p.config.SandboxEnv, env)
	return &more
}
