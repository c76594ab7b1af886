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
func (s *Slot) sideWork(ctx context.Context, of Session, work string) ([]LeftOut, error) {
	var found []LeftOut
	head := s.privateHead()
	madeHere := s.madeHere()
	for _, tip := range slices.Concat(s.stashes(), s.branchTips(of.Branch)) {
		if tip.Commit == "" || tip.Commit == head {
			continue
		}
		if tip.isBranch && !madeHere(tip.Commit) {
			continue
		}
		arrived, err := s.fetchIfSound(ctx, tip.Commit, of.Since)
		if err != nil {
			return nil, err
		}
		if !arrived {
			continue
		}
		adds, err := AddsTo(ctx, s.repo(), work, tip.Commit)
		if err != nil {
			return nil, err
		}
		if adds {
			found = append(found, tip.LeftOut)
		}
	}
	return found, nil
}

// sideTip is a stash or a branch of the private directory, as it is reported if it was left out.
type sideTip struct {
	LeftOut
	isBranch bool
}

func (s *Slot) stashes() (tips []sideTip) {
	for line := range strings.Lines(s.readPrivate("logs/refs/stash")) {
		if ids := strings.Fields(line); len(ids) > 1 {
			stash := LeftOut{What: "a stash", Commit: objectID(ids[1]), Needed: true}
			tips = append(tips, sideTip{LeftOut: stash})
		}
	}
	return tips
}

func (s *Slot) branchTips(taskBranch string) (tips []sideTip) {
	eachFile(filepath.Join(s.private(), "refs", "heads"), func(name string, _ fs.DirEntry) {
		branch := LeftOut{
			What:   "commits on the branch " + text.Line(name),
			Commit: objectID(s.readPrivate("refs/heads/" + name)),
			Needed: name == taskBranch,
		}
		tips = append(tips, sideTip{LeftOut: branch, isBranch: true})
	})
	return tips
}

// AddsTo reports whether merging a commit, or applying a stash, would change work.
func AddsTo(ctx context.Context, repo *git.Repo, work, id string) (bool, error) {
	c, err := repo.ReadCommit(id)
	if err != nil {
		return false, err
	}
	fork := ""
	isStash := isMerge(c) && (strings.HasPrefix(c.Message, "WIP on ") || strings.HasPrefix(c.Message, "On "))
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
	return []LeftOut{{What: text.List(files) + ", which git ignores", Commit: commit, Needed: needed}}, err
}

// editsToSetup keeps the files that setup made and the session then changed. They cannot
// land, but may have been meant to.
func (s *Slot) editsToSetup(work string) ([]LeftOut, error) {
	var files []string
	for name, made := range s.inventory.Files {
		if !mayBeEditedOnPurpose(name) || MatchesAny(s.pool.config.Copy, name) {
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
	return []LeftOut{{What: "its changes to " + text.List(files) + ", which setup made", Commit: commit}}, err
}

func mayBeEditedOnPurpose(name string) bool {
	if belongsToTool(name) || inOutputFolder(name) || looksPrivate(name) {
		return false
	}
	return isCode(name) || isAsset(name) || path.Ext(name) == ".lock"
}

// More ignored files than this in one place, or a larger one, are a tool's output.
const (
	maxIgnoredSources    = 100
	maxIgnoredSourceSize = 1 << 20
)

// sourcesIn lists the new files at or below an ignored path that are of a kind that people write.
func (s *Slot) sourcesIn(root string) (files []string) {
	// The walk has no error to give, since it stops at the first one.
	_ = filepath.WalkDir(filepath.Join(s.Git.Dir, root), func(file string, d fs.DirEntry, err error) error {
		if err != nil || len(files) > maxIgnoredSources {
			return fs.SkipAll
		}
		name := strings.TrimPrefix(file, s.Git.Dir+"/")
		if strings.HasPrefix(name, hooksFolder) || (d.IsDir() && isFilledByTools(file)) {
			return fs.SkipDir
		}
		if s.isNewSource(name, d) {
			files = append(files, name)
		}
		return nil
	})
	if len(files) > maxIgnoredSources {
		return nil
	}
	return files
}

func isFilledByTools(dir string) bool {
	name := filepath.Base(dir)
	return isToolName(name) || slices.Contains(generatedFolders, name) || isCache(dir)
}

// isNewSource reports whether the session seems to have written an ignored file by hand.
func (s *Slot) isNewSource(name string, d fs.DirEntry) bool {
	if !d.Type().IsRegular() || s.inventory.has(name) {
		return false
	}
	if isToolName(d.Name()) || looksPrivate(name) {
		return false
	}
	isData := isAsset(name) && path.Dir(name) != "." && !inOutputFolder(name)
	isProgram := isCode(name) || (path.Ext(name) == "" && isScript(filepath.Join(s.Git.Dir, name)))
	if !isData && !isProgram {
		return false
	}
	return stateOf(d).Size <= maxIgnoredSourceSize && !git.Exists(filepath.Join(s.repo().Dir, name))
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
	const message = "Keep what a session left out\n"
	return repo.WriteCommit(git.Commit{Tree: tree, Parents: []string{parent}, Message: message})
}
