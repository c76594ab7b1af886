package worktree

import (
	"bytes"
	"context"
	"encoding/gob"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/proc"
)

// inventoryFile, in a worktree's git directory, holds its inventory.
const inventoryFile = "autobuild-setup"

// inventory is what setup and copy made in a worktree. Nothing else of one
// user's is left for the next, apart from caches, and none of it is ever work.
type inventory struct {
	Key       string         // of the commands and the copies; "" if setup must run again whatever they are
	RanOn     map[int]string // by the number of each step that has run, the commit
	Files     map[string]fileState
	MadeBy    map[string]int // by file, the step, unless it is the first
	Edits     []git.Change   // to tracked files
	GitConfig string         // the private git directory's, as setup left it
}

// fileState tells whether a file has been written to. A folder's is only its type.
type fileState struct {
	Mode       fs.FileMode
	Size, Time int64
}

func stateOf(d fs.DirEntry) fileState {
	info, err := d.Info()
	if err != nil || d.IsDir() {
		return fileState{Mode: d.Type()}
	}
	return fileState{Mode: info.Mode(), Size: info.Size(), Time: info.ModTime().UnixNano()}
}

func (v inventory) has(name string) bool {
	_, listed := v.Files[name]
	return listed
}

func (v inventory) hasRun(step int) bool { return v.RanOn[step] != "" }

// madeFiles goes through some of an inventory's files, of which there may be very many.
type madeFiles = iter.Seq2[string, fileState]

// filesOf picks the files that a step made.
func (v inventory) filesOf(step int) madeFiles {
	return func(yield func(string, fileState) bool) {
		for name, state := range v.Files {
			if v.MadeBy[name] == step && !yield(name, state) {
				return
			}
		}
	}
}

// forget takes out a step and the files that it made.
func (v inventory) forget(step int) {
	delete(v.RanOn, step)
	maps.DeleteFunc(v.Files, func(name string, _ fileState) bool { return v.MadeBy[name] == step })
}

// made reports whether a change is setup's.
func (v inventory) made(c git.Change) bool {
	state, listed := v.Files[c.Path]
	if listed && c.New.ID != "" {
		return !state.Mode.IsDir() || c.New.Mode == git.ModeSubmodule
	}
	return slices.Contains(v.Edits, c)
}

// ignoreRules hides what setup made from git. A tool's folder is hidden whole, since the tool may add to it.
func (v inventory) ignoreRules() string {
	var rules []string
	for name, state := range v.Files {
		if !v.inToolFolder(name) && (!state.Mode.IsDir() || isOnlyForTools(name)) {
			rules = append(rules, IgnoreRule(name)+"\n")
		}
	}
	return strings.Join(rules, "")
}

func (v inventory) inToolFolder(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if v.has(dir) && isOnlyForTools(dir) {
			return true
		}
	}
	return false
}

var literalPattern = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")

// IgnoreRule is the line of an ignore file that matches one path from the top of the repository.
func IgnoreRule(name string) string { return "/" + literalPattern.Replace(name) }

// loadInventory reads the worktree's inventory. One that is missing or damaged is empty.
func (s *Slot) loadInventory() {
	s.inventory = inventory{}
	data, err := os.ReadFile(s.inventoryPath())
	if err != nil {
		return
	}
	var v inventory
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&v) == nil {
		s.inventory = v
	}
}

func (s *Slot) inventoryPath() string { return filepath.Join(s.Git.GitDir, inventoryFile) }

func (s *Slot) dropInventory() {
	s.inventory = inventory{}
	_ = os.Remove(s.inventoryPath()) // one that stays is checked against the files before it is believed
}

// takeInventory notes all that the worktree holds beyond its commit. What is new, a step has just made.
func (s *Slot) takeInventory(ctx context.Context, key string, step int) error {
	before := s.inventory
	v := inventory{
		Key:       key,
		RanOn:     map[int]string{step: s.start},
		Files:     map[string]fileState{},
		MadeBy:    map[string]int{},
		GitConfig: s.readPrivate("config"),
	}
	maps.Copy(v.RanOn, before.RanOn)
	err := s.walkUntracked(ctx, func(name string, d fs.DirEntry) error {
		v.Files[name] = stateOf(d)
		maker := step
		if before.has(name) {
			maker = before.MadeBy[name]
		}
		if maker != firstStep {
			v.MadeBy[name] = maker
		}
		return nil
	})
	if err != nil {
		return err
	}
	v.Edits, err = s.trackedEdits(ctx)
	if err != nil {
		return err
	}
	if len(v.Edits) > 0 || git.Exists(filepath.Join(s.private(), "FETCH_HEAD")) {
		v.Key = "" // the next checkout undoes these
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(v); err != nil {
		return err
	}
	s.inventory = v
	return os.WriteFile(s.inventoryPath(), data.Bytes(), 0o600)
}

func (s *Slot) trackedEdits(ctx context.Context) ([]git.Change, error) {
	status, err := s.Git.Status(ctx, "--untracked-files=no")
	if err != nil || len(status.Dirty) == 0 {
		return nil, err
	}
	tree, err := s.writeTree(ctx, s.Git, staging{from: s.start, flags: []string{"--update"}})
	if err != nil {
		return nil, err
	}
	return s.repo().Diff(s.start, tree)
}

// clean removes the untracked files that are not in the inventory. If any that is has been changed, all go.
func (s *Slot) clean(ctx context.Context) error {
	unchanged := 0
	err := s.walkUntracked(ctx, func(name string, d fs.DirEntry) error {
		if state, listed := s.inventory.Files[name]; listed && state == stateOf(d) {
			unchanged++
			return nil
		}
		if err := RemoveAll(filepath.Join(s.Git.Dir, name)); err != nil {
			return err
		}
		if d.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil || unchanged == len(s.inventory.Files) {
		return err
	}
	s.dropInventory()
	return s.clean(ctx)
}

// walkUntracked visits what git does not track, ignored or not, here and in submodules. It passes over caches.
func (s *Slot) walkUntracked(ctx context.Context, visit func(name string, d fs.DirEntry) error) error {
	step := func(file string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(file, s.Git.Dir+"/")
		if d.IsDir() && (isDependencyCache(name) || name == hooksFolder) {
			return fs.SkipDir
		}
		return visit(name, d)
	}
	for _, at := range append([]git.Checkout{s.Git}, s.submodules...) {
		names, err := untracked(ctx, at)
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := filepath.WalkDir(filepath.Join(at.Dir, name), step); err != nil {
				return err
			}
		}
	}
	return nil
}

// untracked lists the outermost paths that a checkout does not track, less the caches that it ignores.
func untracked(ctx context.Context, at git.Checkout) ([]string, error) {
	out, err := at.Run(ctx, "ls-files", "-z", "--others", "--directory")
	if err != nil {
		return nil, err
	}
	names := git.Fields(out)
	caches := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !isCache(filepath.Join(at.Dir, name))
	})
	if len(caches) == 0 {
		return names, nil
	}
	out, err = at.Feed(ctx, pathList(caches), "check-ignore", "-z", "--stdin")
	if err != nil && proc.ExitCode(err) != 1 { // 1 means that none is ignored
		return nil, err
	}
	kept := git.Fields(out)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(kept, name) }), nil
}

func pathList(names []string) *strings.Reader {
	return strings.NewReader(strings.Join(names, "\x00") + "\x00")
}
