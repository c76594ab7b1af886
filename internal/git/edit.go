package git

import (
	"bytes"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"
)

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
