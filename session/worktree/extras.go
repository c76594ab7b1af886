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
	// Deleted says that it is the checkout that lacks it.
	Deleted bool
	// Empty says that it is a folder with no file in it, which git cannot commit.
	Empty bool
}

// litter is what no check depends on.
var litter = strings.Fields(".DS_Store .idea .vscode __pycache__")

// Extras lists the ignored, untracked and uncommitted paths of the checkout, less caches and what copy names.
func (p *Pool) Extras(ctx context.Context, commit string) ([]Extra, error) {
	status, err := p.Repo().Status(ctx, "--untracked-files=normal", "--ignored=traditional")
	if err != nil {
		return nil, err
	}
	unlisted, err := p.unlisted(ctx, status.Dirty)
	if err != nil {
		return nil, err
	}
	var extras []Extra
	for _, d := range slices.Concat(status.Dirty, unlisted) {
		isEmpty := d.Untracked && slices.Contains(unlisted, d)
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
			extras = append(extras, Extra{
				Dirty:   d,
				Made:    d.Ignored && !isEmpty && p.looksMade(d.Path),
				Deleted: !git.Exists(filepath.Join(p.Repo().Dir, d.Path)),
				Empty:   isEmpty,
			})
		}
	}
	return extras, nil
}

// unlisted finds what git status leaves out: empty folders, and files whose edits git was told to overlook.
func (p *Pool) unlisted(ctx context.Context, listed []git.Dirty) (found []git.Dirty, err error) {
	out, err := p.Repo().Run(ctx, "ls-files", "-z", "-v", "--cached", "--others", "--directory")
	for _, entry := range git.Fields(out) {
		tag, name, _ := strings.Cut(entry, " ")
		isListed := func(d git.Dirty) bool { return strings.HasPrefix(d.Path, name) }
		switch {
		case tag == "?" && strings.HasSuffix(name, "/") && !slices.ContainsFunc(listed, isListed):
			ignored, _ := p.Repo().Ignores(ctx, name) // what git cannot tell counts as untracked
			found = append(found, git.Dirty{Path: name, Untracked: true, Ignored: ignored})
		case slices.Contains(overlookedTags, tag) && git.Exists(filepath.Join(p.Repo().Dir, name)):
			found = append(found, git.Dirty{Path: name})
		}
	}
	return found, err
}

// overlookedTags are how git ls-files marks --assume-unchanged, --skip-worktree, and both.
var overlookedTags = []string{"h", "S", "s"}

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
	return !isCache(file) && !slices.Contains(litter, path.Base(name))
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
