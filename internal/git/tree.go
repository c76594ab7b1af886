package git

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Modes of a tree entry.
const (
	ModeFile      = "100644"
	ModeProgram   = "100755"
	ModeLink      = "120000"
	ModeFolder    = "40000"
	ModeSubmodule = "160000"
)

// Entry is what a tree holds under one name. The zero Entry stands for nothing.
type Entry struct {
	Mode string
	ID   string
}

// IsFile reports whether e is a regular file.
func (e Entry) IsFile() bool { return strings.HasPrefix(e.Mode, "100") }

// Named is an Entry with its name.
type Named struct {
	Name string
	Entry
}

// key sorts entries as git does.
func (n Named) key() string {
	if n.Mode == ModeFolder {
		return n.Name + "/"
	}
	return n.Name
}

func compare(a, b Named) int { return strings.Compare(a.key(), b.key()) }

// treeCache holds recent trees, since one landing reads the same few many times.
type treeCache struct {
	sync.Mutex
	trees map[string][]Named
	size  int
}

func (c *treeCache) get(id string) ([]Named, bool) {
	c.Lock()
	defer c.Unlock()
	entries, ok := c.trees[id]
	return entries, ok
}

func (c *treeCache) put(id string, entries []Named) {
	const maxEntries = 30_000
	c.Lock()
	defer c.Unlock()
	c.size += len(entries) + 1
	if c.trees == nil || c.size > maxEntries {
		c.trees = map[string][]Named{}
		c.size = len(entries)
	}
	c.trees[id] = entries
}

// ReadTree lists a tree, or a commit's tree, by id. "" is the empty tree. The caller must not change the result.
func (r *Repo) ReadTree(id string) ([]Named, error) {
	if entries, ok := r.trees.get(id); ok || id == "" {
		return entries, nil
	}
	object, err := r.Read(id + "^{tree}")
	if err != nil {
		return nil, err
	}
	if object.ID == "" {
		return nil, fmt.Errorf("tree %s is missing", id)
	}
	entries, ok := parseTree(object)
	if !ok {
		return nil, fmt.Errorf("tree %s is damaged", id)
	}
	r.trees.put(id, entries)
	return entries, nil
}

// parseTree reads entries of the form "MODE NAME", a NUL, and an id in binary.
func parseTree(tree Object) ([]Named, bool) {
	const usualModeAndName = 16
	idSize := len(tree.ID) / 2
	rest := string(tree.Data)
	entries := make([]Named, 0, len(rest)/(idSize+usualModeAndName))
	for rest != "" {
		label, after, ended := strings.Cut(rest, "\x00")
		mode, name, named := strings.Cut(label, " ")
		if !ended || !named || len(after) < idSize {
			return nil, false
		}
		entry := Entry{Mode: strings.TrimPrefix(mode, "0"), ID: hex.EncodeToString([]byte(after[:idSize]))}
		entries = append(entries, Named{name, entry})
		rest = after[idSize:]
	}
	return entries, true
}

// find searches twice, since a folder sorts as if its name ended in a slash.
func find(entries []Named, name string) (int, bool) {
	if i, ok := slices.BinarySearchFunc(entries, Named{Name: name}, compare); ok {
		return i, true
	}
	return slices.BinarySearchFunc(entries, Named{name, Entry{Mode: ModeFolder}}, compare)
}

// Lookup finds a slash-separated path in a tree or commit, given by id.
func (r *Repo) Lookup(tree, name string) (Entry, error) {
	entry := Entry{ModeFolder, tree}
	for part := range strings.SplitSeq(name, "/") {
		if entry.Mode != ModeFolder {
			return Entry{}, nil
		}
		entries, err := r.ReadTree(entry.ID)
		i, ok := find(entries, part)
		if !ok {
			return Entry{}, err
		}
		entry = entries[i].Entry
	}
	return entry, nil
}

// ReadFile reads a regular file in a tree or commit. It is nil if there is none.
func (r *Repo) ReadFile(tree, name string) ([]byte, error) {
	entry, err := r.Lookup(tree, name)
	if !entry.IsFile() {
		return nil, err
	}
	object, err := r.Read(entry.ID)
	return object.Data, err
}
