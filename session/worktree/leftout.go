package worktree

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/text"
)

// LeftOut is something that a session wrote, and that is not in its work.
type LeftOut struct {
	What   string
	Commit string // which keeps it
	// Needed says that the work is probably not whole without it.
	Needed bool
}

// Kept is how a record tells of it.
func (l LeftOut) Kept() store.Kept { return store.Kept{What: l.What, Commit: l.Commit} }

// sideWork finds the stashes and branches of the private directory whose changes are not in work.
func (s *Slot) sideWork(ctx context.Context, of Session, work string) (found []LeftOut, err error) {
	var tips []LeftOut
	for line := range strings.Lines(s.readPrivate("logs/refs/stash")) {
		if ids := strings.Fields(line); len(ids) > 1 {
			tips = append(tips, LeftOut{"a stash", objectID(ids[1]), true})
		}
	}
	stashes := len(tips)
	eachFile(filepath.Join(s.private(), "refs", "heads"), func(name string, _ fs.DirEntry) {
		id := objectID(s.readPrivate("refs/heads/" + name))
		tips = append(tips, LeftOut{"commits on the branch " + text.Line(name), id, name == of.Branch})
	})
	head, made := s.privateHead(), s.madeHere()
	for i, tip := range tips {
		if tip.Commit == "" || tip.Commit == head || i >= stashes && !made(tip.Commit) {
			continue
		}
		missing, err := s.fetchIfSound(ctx, tip.Commit, of.Since)
		if missing && err == nil {
			missing, err = AddsTo(ctx, s.repo(), work, tip.Commit)
		}
		if err != nil {
			return nil, err
		}
		if missing {
			found = append(found, tip)
		}
	}
	return found, nil
}

// AddsTo reports whether merging a commit, or applying a stash, would change work.
func AddsTo(ctx context.Context, repo *git.Repo, work, id string) (bool, error) {
	c, err := repo.ReadCommit(id)
	if err != nil {
		return false, err
	}
	fork := ""
	isStash := len(c.Parents) > 1 && (strings.HasPrefix(c.Message, "WIP on ") || strings.HasPrefix(c.Message, "On "))
	if isStash {
		fork = c.Parents[0]
	}
	if isStash && len(c.Parents) > 2 { // the third holds its untracked files
		changes, err := repo.Diff(work, c.Parents[2])
		if err != nil || slices.ContainsFunc(changes, func(c git.Change) bool { return c.Old.ID == "" }) {
			return true, err
		}
	}
	merge, err := repo.Merge(ctx, work, id, fork)
	if err != nil {
		return false, err
	}
	changes, err := repo.Diff(work, merge.Tree)
	return len(changes) > 0, err
}

// ignoredWork keeps the files that the session seems to have written by hand, and that git ignores.
// ignored is what git lists as such, with a slash after each folder.
func (s *Slot) ignoredWork(work string, ignored []string) ([]LeftOut, error) {
	var files []string
	for _, root := range ignored {
		files = append(files, s.sourcesIn(root)...)
	}
	if len(files) == 0 {
		return nil, nil
	}
	tracked, err := s.repo().Diff("", work)
	if err != nil {
		return nil, err
	}
	byStem := map[string][]string{}
	for _, c := range tracked {
		byStem[stem(c.Path)] = append(byStem[stem(c.Path)], c.Path)
	}
	files = slices.DeleteFunc(files, func(name string) bool {
		return slices.ContainsFunc(byStem[stem(name)], func(source string) bool { return isBuiltFrom(name, source) })
	})
	if len(files) == 0 {
		return nil, nil
	}
	commit, err := KeepFiles(s.repo(), work, s.Git.Dir, files)
	// A folder that the user has too, and ignores, is one that tools fill.
	needed := slices.ContainsFunc(files, func(name string) bool {
		dir := path.Dir(name)
		isUsual := slices.Contains(ignored, dir+"/") && isDir(filepath.Join(s.repo().Dir, dir))
		return isCode(name) && !inOutputFolder(name) && !isUsual
	})
	return []LeftOut{{text.List(files) + ", which git ignores", commit, needed}}, err
}

// editsToSetup keeps the files that setup made and the session then changed. They cannot
// land, but may have been meant to.
func (s *Slot) editsToSetup(work string) ([]LeftOut, error) {
	var files []string
	for name, made := range s.inventory.Files {
		isCopy := MatchesAny(s.pool.config.Copy, name)
		mayBeMeant := isCode(name) || isAsset(name) || path.Ext(name) == ".lock"
		if isCopy || !mayBeMeant || belongsToTool(name) || inOutputFolder(name) || looksPrivate(name) {
			continue
		}
		info, err := os.Lstat(filepath.Join(s.Git.Dir, name))
		if err == nil && info.Mode().IsRegular() && stateOf(fs.FileInfoToDirEntry(info)) != made {
			files = append(files, name)
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	slices.Sort(files)
	commit, err := KeepFiles(s.repo(), work, s.Git.Dir, files)
	return []LeftOut{{"its changes to " + text.List(files) + ", which setup made", commit, false}}, err
}

// sourcesIn lists the new files at or below an ignored path that are of a kind that people write.
func (s *Slot) sourcesIn(root string) (files []string) {
	const most, largest = 100, 1 << 20 // more is a tool's output
	_ = filepath.WalkDir(filepath.Join(s.Git.Dir, root), func(file string, d fs.DirEntry, err error) error {
		if err != nil || len(files) > most {
			return fs.SkipAll
		}
		name := strings.TrimPrefix(file, s.Git.Dir+"/")
		isTools := isToolName(d.Name()) || slices.Contains(generatedFolders, d.Name()) || isCache(file)
		if strings.HasPrefix(name, hooksFolder) || d.IsDir() && isTools {
			return fs.SkipDir
		}
		_, bySetup := s.inventory.Files[name]
		isData := isAsset(name) && path.Dir(name) != "." && !inOutputFolder(name)
		isSource := isCode(name) || isData || path.Ext(name) == "" && isScript(file)
		if bySetup || !isSource || !d.Type().IsRegular() || isToolName(d.Name()) || looksPrivate(name) {
			return nil
		}
		if stateOf(d).Size <= largest && !git.Exists(filepath.Join(s.repo().Dir, name)) {
			files = append(files, name)
		}
		return nil
	})
	if len(files) > most {
		return nil
	}
	return files
}

// KeepFiles commits regular files of the folder dir on top of parent, where nothing lands them.
func KeepFiles(repo *git.Repo, parent, dir string, names []string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	edits := map[string]git.Entry{}
	for _, name := range names {
		data, err := root.ReadFile(name)
		if err != nil {
			continue // it was named, and is gone or cannot be read
		}
		blob, err := repo.Write("blob", data)
		if err != nil {
			return "", err
		}
		edits[name] = git.Entry{Mode: git.ModeFile, ID: blob}
	}
	tree, err := repo.Edit(parent, edits)
	if err != nil {
		return "", err
	}
	return repo.WriteCommit(git.Commit{Tree: tree, Parents: []string{parent}, Message: "Keep what a session left out\n"})
}
