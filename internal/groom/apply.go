package groom

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/internal/control"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// answersHeading is where answers go in a task's body.
const answersHeading = "## Answers"

// change gives the new content of a task's file.
type change func(data []byte) ([]byte, error)

// fileChange is a change, and the task that it is for.
type fileChange struct {
	task  *backlog.Task
	apply change
}

// Answer writes a question and its answer into the task's file, as that is now.
func (g *Groomer) Answer(f Finding, answer string) error {
	answer = strings.TrimSpace(text.Plain(text.Redact(keyval.Unix(answer))))
	question := strings.TrimSpace(f.Reason + " " + f.Question)
	question = strings.ReplaceAll(question, "<!--", "&lt;!--") // it would hide the answer from readers
	paragraph := "**Question:** " + question + "\n\n**Answer:** " + answer
	return g.settle(f, "wrote your answer", func(t *backlog.Task) ([]fileChange, error) {
		return []fileChange{{t, func(data []byte) ([]byte, error) {
			if strings.Contains(backlog.Body(data)+"\n", paragraph+"\n") { // a kill came just after it was written
				return data, nil
			}
			return backlog.AddText(data, answersHeading, paragraph)
		}}}, nil
	})
}

// Accept applies a proposal, unless the task's text has been edited since the model read it.
func (g *Groomer) Accept(f Finding) error {
	return g.settle(f, "accepted: "+f.Proposal(), func(t *backlog.Task) ([]fileChange, error) {
		if !g.notes.knows(t) {
			return nil, fmt.Errorf("%s has been edited since it was read; read it again with: autobuild groom %s",
				t.Path, text.Quote(t.ID))
		}
		switch f.Kind {
		case AlreadyDone:
			closing := control.Closing{Note: "groom found it done (model-labelled): " + f.Reason}
			return []fileChange{{t, g.closing(closing)}}, nil
		case Duplicate:
			return g.dropDuplicate(t, g.task(f.Values[0])), nil
		}
		key := map[Kind]string{Dependency: g.dependsKey(), Touches: "touches", Check: "checks"}[f.Kind]
		add := func(data []byte) ([]byte, error) { return backlog.AddToList(data, key, f.Values...) }
		return []fileChange{{t, add}}, nil
	})
}

// Reject sets a finding aside for as long as its task's text stays the same.
func (g *Groomer) Reject(f Finding) error {
	g.notes.remove(f)
	g.notes.Rejected = append(g.notes.Rejected, f)
	g.report.Settled = append(g.report.Settled, Settled{f, "rejected"})
	return g.notes.save()
}

// settle makes the changes that a finding calls for. If one of them cannot be made, none is, and that is a Refusal.
func (g *Groomer) settle(f Finding, outcome string, changesTo func(*backlog.Task) ([]fileChange, error)) error {
	lease, err := g.p.Committing().Take(time.Minute) // a landing may be changing the checkout
	if err != nil {
		return fmt.Errorf("waiting for another autobuild to finish its commit: %w", err)
	}
	defer lease.Release()
	if err := g.load(); err != nil {
		return err
	}
	var changes []fileChange
	err = g.fault(f)
	if err == nil {
		changes, err = changesTo(g.task(f.Task))
	}
	contents := make([][]byte, len(changes))
	for i := 0; i < len(changes) && err == nil; i++ {
		contents[i], err = g.try(changes[i])
	}
	if err != nil {
		return workspace.Refuse("finding %d, on %s, is not applied: %w", f.Number, f.Task, err)
	}
	// The notebook learns of the new text first, so that after a kill it does not pass for a person's edit.
	if err := g.notes.save(); err != nil {
		return err
	}
	for i, c := range changes {
		if err := workspace.WriteFile(g.p.Path(c.task.Path), contents[i]); err != nil {
			return err
		}
	}
	if f.Kind == Duplicate {
		g.notes.redirect(f.Task, f.Values[0])
	}
	g.notes.remove(f)
	g.report.Settled = append(g.report.Settled, Settled{f, outcome})
	return errors.Join(g.notes.save(), g.load())
}

// try works out a file's new content, which must be no less valid than the old.
func (g *Groomer) try(c fileChange) ([]byte, error) {
	name := c.task.Path
	data, err := os.ReadFile(g.p.Path(name))
	if err != nil {
		return nil, err
	}
	changed, err := c.apply(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	before, after := backlog.Parse(name, data), backlog.Parse(name, changed)
	isClosing := after.ClosingNote != "" // Parse may not know a board's own word for done
	if len(after.Problems) > len(before.Problems) && !isClosing {
		return nil, errors.New(after.Problems[0].String())
	}
	g.notes.follow(c.task.ID, before.Hash, after.Hash)
	return changed, nil
}

func (g *Groomer) closing(c control.Closing) change {
	return func(data []byte) ([]byte, error) { return c.Mark(g.p, data) }
}

// dependsKey is how the project spells depends_on.
func (g *Groomer) dependsKey() string {
	if g.p.Tasks.Tool != nil {
		return "dependencies"
	}
	return "depends_on"
}

// dropDuplicate drops a task. Its dependents come first, so that a kill strands none.
func (g *Groomer) dropDuplicate(duplicate, original *backlog.Task) (changes []fileChange) {
	for _, dependent := range g.dependents(duplicate) {
		changes = append(changes, fileChange{dependent, g.redirect(dependent, duplicate, original)})
	}
	closing := control.Closing{Drop: true, Note: "a duplicate of " + original.ID}
	return append(changes, fileChange{duplicate, g.closing(closing)})
}

// redirect has a dependent wait for the original in place of the duplicate,
// and for whatever else it waited for only through the duplicate.
func (g *Groomer) redirect(dependent, duplicate, original *backlog.Task) change {
	at, _ := g.tasks.Index(duplicate.ID)
	heirs := []*backlog.Task{original}
	for _, i := range g.tasks.Dependencies(at) {
		if t := g.tasks.Tasks[i]; g.isOpen(t) && !g.waitsFor(original, t) {
			heirs = append(heirs, t)
		}
	}
	var add []string
	for _, t := range heirs {
		isListed := slices.ContainsFunc(dependent.DependsOn, func(id string) bool { return g.task(id) == t })
		if t != dependent && !isListed {
			add = append(add, t.ID)
		}
	}
	return func(data []byte) ([]byte, error) {
		data, err := backlog.AddToList(data, g.dependsKey(), add...)
		for _, id := range backlog.Parse(dependent.Path, data).DependsOn {
			if err == nil && g.task(id) == duplicate {
				data, err = backlog.RemoveFromList(data, g.dependsKey(), id)
			}
		}
		return data, err
	}
}
