package git

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// Modes of a tree entry.
const (
	ModeFile      = "100644"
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
	if c.size += len(entries) + 1; c.trees == nil || c.size > maxEntries {
		c.trees, c.size = map[string][]Named{}, len(entries)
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
	} else if object.ID == "" {
		return nil, fmt.Errorf("tree %s is missing", id)
	}
	width, data := len(object.ID)/2, string(object.Data)
	entries := make([]Named, 0, len(data)/(width+16))
	for at := 0; at < len(data); {
		space, end := at+strings.IndexByte(data[at:], ' '), at+strings.IndexByte(data[at:], 0)
		if space < at || end < space || end+1+width > len(data) {
			return nil, fmt.Errorf("tree %s is damaged", id)
		}
		entry := Entry{strings.TrimPrefix(data[at:space], "0"), hex.EncodeToString(object.Data[end+1 : end+1+width])}
		entries = append(entries, Named{data[space+1 : end], entry})
		at = end + 1 + width
	}
	r.trees.put(id, entries)
	return entries, nil
}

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

// Change is one path that differs between two trees.
type Change struct {
	Path     string
	Old, New Entry
}

// Paths lists the changed paths.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

// Diff lists the files, links and submodules that differ between two trees or commits, given by id.
func (r *Repo) Diff(from, to string) ([]Change, error) { return r.diff(nil, "", from, to) }

func (r *Repo) diff(changes []Change, dir, from, to string) ([]Change, error) {
	olds, err := r.ReadTree(from)
	if err != nil {
		return nil, err
	}
	news, err := r.ReadTree(to)
	for err == nil && len(olds)+len(news) > 0 {
		var before, after Named
		switch {
		case len(news) == 0 || len(olds) > 0 && compare(olds[0], news[0]) < 0:
			before, after.Name, olds = olds[0], olds[0].Name, olds[1:]
		case len(olds) == 0 || compare(olds[0], news[0]) > 0:
			after, news = news[0], news[1:]
		default:
			before, after, olds, news = olds[0], news[0], olds[1:], news[1:]
		}
		switch {
		case before.Entry == after.Entry:
		case before.Mode == ModeFolder || after.Mode == ModeFolder:
			changes, err = r.diff(changes, dir+after.Name+"/", before.ID, after.ID)
		default:
			changes = append(changes, Change{dir + after.Name, before.Entry, after.Entry})
		}
	}
	return changes, err
}

// Edit stores a copy of a tree with entries set by path. A zero Entry deletes.
func (r *Repo) Edit(tree string, edits map[string]Entry) (string, error) {
	id, _, err := r.edit(tree, edits)
	return id, err
}

func (r *Repo) edit(tree string, edits map[string]Entry) (id string, empty bool, err error) {
	entries, err := r.ReadTree(tree)
	if err != nil {
		return "", false, err
	}
	here, below := map[string]Entry{}, map[string]map[string]Entry{}
	for name, entry := range edits {
		if dir, rest, nested := strings.Cut(path.Clean(name), "/"); !nested {
			here[dir] = entry
		} else if below[dir] == nil {
			below[dir] = map[string]Entry{rest: entry}
		} else {
			below[dir][rest] = entry
		}
	}
	for dir, inner := range below {
		var subtree string
		if i, ok := find(entries, dir); ok && entries[i].Mode == ModeFolder {
			subtree = entries[i].ID
		}
		if id, empty, err = r.edit(subtree, inner); err != nil {
			return "", false, err
		} else if !empty {
			here[dir] = Entry{ModeFolder, id}
		} else if _, replaced := here[dir]; !replaced {
			here[dir] = Entry{}
		}
	}
	entries = slices.Clone(entries)
	for name := range maps.Keys(here) {
		if i, ok := find(entries, name); ok {
			entries = slices.Delete(entries, i, i+1)
		}
		if entry := (Named{name, here[name]}); entry.ID != "" {
			i, _ := slices.BinarySearchFunc(entries, entry, compare)
			entries = slices.Insert(entries, i, entry)
		}
	}
	id, err = r.writeTree(entries)
	return id, len(entries) == 0, err
}

func (r *Repo) writeTree(entries []Named) (string, error) {
	var b bytes.Buffer
	b.Grow(64 * len(entries))
	for _, e := range entries {
		b.WriteString(e.Mode)
		b.WriteByte(' ')
		b.WriteString(e.Name)
		b.WriteByte(0)
		raw, err := hex.AppendDecode(b.AvailableBuffer(), []byte(e.ID))
		if err != nil {
			return "", err
		}
		b.Write(raw)
	}
	id, err := r.Write("tree", b.Bytes())
	if err == nil {
		r.trees.put(id, entries)
	}
	return id, err
}

// EmptyTree is the id of the tree with no entries, stored if it is not yet.
func (r *Repo) EmptyTree() (string, error) {
	id := "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	if r.Location.SHA256 {
		id = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
	}
	if Exists(r.Path("objects", id[:2], id[2:])) {
		return id, nil
	}
	return r.writeTree(nil)
}
