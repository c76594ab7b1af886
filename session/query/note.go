package query

import (
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"autobuild/session/prompt"
	"autobuild/session/worktree"
)

// NoteFile, in a session's log folder, holds its Note.
const NoteFile = "question.json"

const noteVersion = 1

// Note is what a session was asked about, and how its reply was taken.
type Note struct {
	Version int             `json:"version"`
	Kind    string          `json:"kind"`
	Agent   string          `json:"agent"`
	Commit  string          `json:"commit,omitempty"`
	Files   []string        `json:"files,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"` // for prompt.Thaw
	Schema  json.RawMessage `json:"schema"`
	Reply   json.RawMessage `json:"reply,omitempty"`
	Refused string          `json:"refused,omitempty"`
}

// ReadNote reads the Note in a log folder. It is nil if there is none that this version can read.
func ReadNote(dir string) *Note {
	file, err := worktree.ReadLog(filepath.Join(dir, NoteFile))
	if err != nil {
		return nil
	}
	defer file.Close()
	var n Note
	if json.NewDecoder(io.LimitReader(file, 16<<20)).Decode(&n) != nil || n.Version != noteVersion {
		return nil
	}
	return &n
}

// writeNote logs how a turn's reply was taken. Like any log, it never fails the question.
func (a *asking[T]) writeNote(t Turn, problem error) {
	n := Note{
		Version: noteVersion,
		Kind:    a.Kind,
		Agent:   a.Choice.Complete(a.Config).Agent,
		Commit:  a.Commit,
		Files:   slices.Sorted(maps.Keys(a.Files)),
		Schema:  json.RawMessage(a.schemaText),
		Reply:   t.Reply,
	}
	if a.Data != nil {
		n.Data = prompt.Freeze(a.Data)
	}
	if problem != nil {
		n.Refused = problem.Error()
	}
	file, err := worktree.CreateLog(filepath.Join(a.logDir(t.Session), NoteFile))
	if err != nil {
		return
	}
	defer file.Close()
	_ = json.NewEncoder(file).Encode(n)
}
