// Package store keeps autobuild's state in git: task and run records as refs,
// and claims as file locks in the git directory. docs/reference/records.md gives the
// formats and the order of writes.
//
// It is not part of autobuild's library: its names may change in any release.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
)

const (
	tasksPrefix  = "refs/autobuild/tasks/"
	branchPrefix = "refs/heads/autobuild/"
)

// maxRecordBytes is the largest record that Records reads.
const maxRecordBytes = 16 << 20

// ErrStale means that a record is no longer the one that its writer had read.
var ErrStale = errors.New("the task's record changed meanwhile")

// Store is the state of one repository.
type Store struct {
	Repo *git.Repo
	// OnBase is the base whose records are read, of a task that has been run on several.
	OnBase string
}

// Branch is the name of the branch that holds a task's work.
func Branch(task string) string { return "autobuild/" + task }

// BranchRef is Branch as a full ref name.
func BranchRef(task string) string { return branchPrefix + task }

// decode reads the JSON below a record commit's subject.
func decode(ref string, c git.Commit, into any) error {
	if c.ID == "" {
		return git.BrokenRefError{Ref: ref}
	}
	_, body, _ := strings.Cut(c.Message, "\n\n")
	var head struct{ Version int }
	if err := json.Unmarshal([]byte(body), &head); err != nil || head.Version < 1 {
		return fmt.Errorf("%s is not an autobuild record; remove it with: git update-ref -d %[1]s", ref)
	}
	if head.Version > Version {
		return fmt.Errorf("%s has format version %d, and this autobuild reads up to %d; upgrade autobuild",
			ref, head.Version, Version)
	}
	return json.Unmarshal([]byte(body), into)
}

func decodeRecord(task string, c git.Commit) (*Record, error) {
	r := &Record{ID: c.ID}
	err := decode(tasksPrefix+task, c, r)
	r.Keep = nil // they are this commit's parents already
	return r, err
}

// Record is a task's newest record, or nil if it has none.
func (s Store) Record(task string) (*Record, error) {
	object, err := s.Repo.Read(tasksPrefix + task)
	if err != nil || object.ID == "" {
		return nil, err
	}
	newest, err := decodeRecord(task, git.ParseCommit(object))
	if err != nil {
		return nil, err
	}
	return s.choose(newest)
}

// Records is every task's newest record. Those in known are not read again if they are still the newest.
func (s Store) Records(ctx context.Context, known map[string]*Record) (map[string]*Record, error) {
	refs, err := s.Repo.Refs(ctx, tasksPrefix)
	if err != nil {
		return nil, err
	}
	records := make(map[string]*Record, len(refs))
	var tasks, ids []string
	for task, id := range refs {
		if r := known[task]; r != nil && r.ID == id {
			records[task] = r
		} else {
			tasks = append(tasks, task)
			ids = append(ids, id)
		}
	}
	var bad error
	err = s.Repo.ReadAll(ids, maxRecordBytes, func(i int, o git.Object) {
		r, err := decodeRecord(tasks[i], git.ParseCommit(o))
		records[tasks[i]] = r
		bad = errors.Join(bad, err)
	})
	if err := errors.Join(err, bad); err != nil {
		return records, err
	}
	for _, task := range tasks {
		records[task], err = s.choose(records[task])
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

// Running reports whether some task's record shows an attempt by owner that has not ended. In doubt it says yes.
func (s Store) Running(ctx context.Context, owner proc.Owner) bool {
	records, err := s.Records(ctx, nil)
	for _, r := range records {
		if started := r.Running(); started != nil && started.Session.Owner == owner {
			return true
		}
	}
	return err != nil
}

// History is all of a task's records, oldest first.
func (s Store) History(task string) ([]*Record, error) {
	var history []*Record
	next, err := s.Repo.Resolve(tasksPrefix + task)
	for err == nil && next != "" {
		var c git.Commit
		c, err = s.Repo.ReadCommit(next)
		if err != nil {
			break
		}
		var r *Record
		r, err = decodeRecord(task, c)
		history = append(history, r)
		if r.Seq <= 1 { // the first record's parents are commits of the work
			break
		}
		next = firstParent(c)
	}
	slices.Reverse(history)
	return history, err
}

// firstParent is "" for a commit that has none.
func firstParent(c git.Commit) string {
	if len(c.Parents) == 0 {
		return ""
	}
	return c.Parents[0]
}

func (s Store) writeCommit(subject string, body any, parents []string) (string, error) {
	data, err := json.MarshalIndent(body, "", " ")
	if err != nil {
		return "", err
	}
	tree, err := s.Repo.EmptyTree()
	if err != nil {
		return "", err
	}
	return s.Repo.WriteCommit(git.Commit{Tree: tree, Parents: parents, Message: subject + "\n\n" + string(data) + "\n"})
}

// Append stores r on top of the record that it was read from (r.ID, or none),
// and applies the other ref updates in the same transaction. It returns
// ErrStale if that is no longer its base's newest. On success r is the new record.
func (s Store) Append(r *Record, kind Kind, also ...git.Update) error {
	s.OnBase = r.Base
	for {
		current, err := s.Record(r.Task)
		if err != nil {
			return err
		}
		currentID := ""
		if current != nil {
			currentID = current.ID
		}
		if currentID != r.ID {
			return ErrStale
		}
		next, newest := r.after(current.All(), kind)
		next.ID, err = s.writeRecord(next, newest)
		if err != nil {
			return err
		}
		update := git.Update{Ref: tasksPrefix + r.Task, Old: newest, New: next.ID}
		err = s.swap(append([]git.Update{update}, also...)...)
		if errors.Is(err, ErrStale) && len(next.Others) > 0 {
			continue // it may be another base that wrote
		}
		if err != nil {
			return err
		}
		next.Keep = nil
		*r = next
		return nil
	}
}

// after is r as it is stored after each base's latest record. newest is the commit of the last of those.
func (r *Record) after(latest []*Record, kind Kind) (next Record, newest string) {
	next = *r
	next.Version = Version
	next.Seq = 1
	next.Kind = kind
	next.Time = time.Now().UTC()
	next.Reason = text.Redact(r.Reason)
	next.Evidence = text.Redact(r.Evidence)
	next.Summary = text.Redact(r.Summary)
	next.Unmet = redactAll(r.Unmet)
	next.Assumptions = redactAll(r.Assumptions)
	next.Files = redactAll(r.Files)
	next.Leftovers = redactAll(r.Leftovers)
	next.Bases = map[string]string{}
	next.Others = nil
	for _, last := range latest {
		if last.Seq >= next.Seq || newest == "" {
			next.Seq = last.Seq + 1
			newest = last.ID
		}
		if last.Base != r.Base {
			next.Bases[last.Base] = last.ID
			next.Others = append(next.Others, last)
		}
	}
	return next, newest
}

func redactAll(names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = text.Redact(name)
	}
	return names
}

func (s Store) writeRecord(r Record, previous string) (string, error) {
	kept := append([]string{previous, r.Work, r.Fork, r.Landed}, r.Keep...)
	for _, l := range r.Earlier {
		kept = append(kept, l.Landed)
	}
	var parents []string
	for _, id := range kept {
		if id != "" && !slices.Contains(parents, id) {
			parents = append(parents, id)
		}
	}
	return s.writeCommit(r.Task+" "+string(r.Kind)+" #"+strconv.Itoa(r.Seq), r, parents)
}

// Update applies change to the task's newest record and appends the result,
// again if another writer got there first. A task with no record gets a blank one.
func (s Store) Update(task string, kind Kind, change func(*Record) error) (*Record, error) {
	const maxTries = 10
	for tries := 1; ; tries++ {
		r, err := s.Record(task)
		if err != nil {
			return nil, err
		}
		if r == nil {
			r = &Record{Task: task}
		}
		if err := change(r); err != nil {
			return nil, err
		}
		if err := s.Append(r, kind); !errors.Is(err, ErrStale) || tries == maxTries {
			return r, err
		}
	}
}

// Discard deletes a task's records, and with them the work that they kept.
// If other bases have records in the same chain, it starts this base's over.
func (s Store) Discard(r *Record) error {
	if len(r.Others) > 0 {
		blank := &Record{ID: r.ID, Task: r.Task, Base: r.Base}
		blank.State = backlog.StateTodo
		blank.Sessions = r.Sessions
		return s.Append(blank, Steered)
	}
	return s.swap(git.Update{Ref: tasksPrefix + r.Task, Old: r.ID})
}

// Sorted lists records by task id.
func Sorted(records map[string]*Record) []*Record {
	return slices.SortedFunc(maps.Values(records), func(a, b *Record) int { return strings.Compare(a.Task, b.Task) })
}
