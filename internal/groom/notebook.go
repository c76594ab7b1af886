package groom

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"autobuild/backlog"
	"autobuild/internal/workspace"
)

// notebook is what the model has read and found, less what a person has dealt with.
type notebook struct {
	path string

	Batches  int                `json:"batches"`  // that have ended, well or not
	Numbered int                `json:"numbered"` // findings, so that no number is used twice
	Readings map[string]reading `json:"readings"` // by task
	Findings []Finding          `json:"findings"`
	Rejected []Finding          `json:"rejected"` // these are not proposed again
}

// reading is what the model saw of one task.
type reading struct {
	Commit string `json:"commit"`
	// Hashes are of the task's text as it was read, and after each answer that groom has added.
	Hashes []string `json:"hashes"`
}

func readNotebook(path string) (*notebook, error) {
	n := &notebook{path: path, Readings: map[string]reading{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return n, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, n); err != nil {
		return nil, workspace.Refuse("%s is damaged: %w; delete it, and the tasks are read again", path, err)
	}
	return n, nil
}

func (n *notebook) save() error {
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return workspace.WriteFile(n.path, data)
}

// knows reports whether the model has read a task, and nobody has edited its text since.
func (n *notebook) knows(t *backlog.Task) bool {
	return slices.Contains(n.Readings[t.ID].Hashes, t.Hash)
}

// begin notes that a task has been read, and forgets what was found of it before.
func (n *notebook) begin(t *backlog.Task, commit string) {
	ofTask := func(f Finding) bool { return f.Task == t.ID }
	if !n.knows(t) {
		n.Rejected = slices.DeleteFunc(n.Rejected, ofTask)
	}
	n.Findings = slices.DeleteFunc(n.Findings, ofTask)
	n.Readings[t.ID] = reading{Commit: commit, Hashes: []string{t.Hash}}
}

// follow notes a change that groom makes to a task's text. That is no reason to read the task again.
func (n *notebook) follow(id, from, to string) {
	r := n.Readings[id]
	if from != to && slices.Contains(r.Hashes, from) {
		r.Hashes = append(r.Hashes, to)
		n.Readings[id] = r
	}
}

// add numbers a finding and keeps it, unless it is known.
func (n *notebook) add(f Finding) {
	if slices.ContainsFunc(n.Findings, f.repeats) || slices.ContainsFunc(n.Rejected, f.repeats) {
		return
	}
	n.Numbered++
	f.Number = n.Numbered
	n.Findings = append(n.Findings, f)
}

// find gives the finding with a number, as it is now.
func (n *notebook) find(number int) (Finding, bool) {
	at := slices.IndexFunc(n.Findings, func(f Finding) bool { return f.Number == number })
	if at < 0 {
		return Finding{}, false
	}
	return n.Findings[at], true
}

// redirect has the proposals that name a dropped duplicate name the original.
func (n *notebook) redirect(duplicate, original string) {
	for i, f := range n.Findings {
		if f.namesTask() && f.Values[0] == duplicate {
			n.Findings[i].Values = []string{original}
		}
	}
}

func (n *notebook) remove(f Finding) {
	n.Findings = slices.DeleteFunc(n.Findings, func(kept Finding) bool { return kept.Number == f.Number })
}
