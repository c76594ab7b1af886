package git

import (
	"bytes"
	"encoding/hex"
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
	here, below := splitEdits(edits)
	for dir, inner := range below {
		var subtree string
		if i, ok := find(entries, dir); ok && entries[i].Mode == ModeFolder {
			subtree = entries[i].ID
		}
		edited, emptied, err := r.edit(subtree, inner)
		if err != nil {
			return "", false, err
		}
		_, replaced := here[dir]
		switch {
		case !emptied:
			here[dir] = Entry{ModeFolder, edited}
		case !replaced:
			here[dir] = Entry{} // git keeps no empty folder
		}
	}
	entries = slices.Clone(entries)
	for name, entry := range here {
		entries = setEntry(entries, Named{name, entry})
	}
	id, err = r.writeTree(entries)
	return id, len(entries) == 0, err
}

// splitEdits parts the edits of a tree's own entries from those in each of its folders.
func splitEdits(edits map[string]Entry) (here map[string]Entry, below map[string]map[string]Entry) {
	here = map[string]Entry{}
	below = map[string]map[string]Entry{}
	for name, entry := range edits {
		first, rest, nested := strings.Cut(path.Clean(name), "/")
		if !nested {
			here[first] = entry
			continue
		}
		if below[first] == nil {
			below[first] = map[string]Entry{}
		}
		below[first][rest] = entry
	}
	return here, below
}

// setEntry replaces, adds or deletes one of the sorted entries.
func setEntry(entries []Named, entry Named) []Named {
	if i, ok := find(entries, entry.Name); ok {
		entries = slices.Delete(entries, i, i+1)
	}
	if entry.ID == "" {
		return entries
	}
	i, _ := slices.BinarySearchFunc(entries, entry, compare)
	return slices.Insert(entries, i, entry)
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
	if Exists(r.objectPath(id)) {
		return id, nil
	}
	return r.writeTree(nil)
}
