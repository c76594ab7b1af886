package store

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/internal/git"
	"autobuild/internal/testkit/gittest"
)

func newStore(t *testing.T) Store {
	t.Helper()
	return Store{Repo: gittest.New(t), OnBase: "main"}
}

// newest is the record of task a, or nil.
func newest(t *testing.T, s Store) *Record {
	t.Helper()
	r, err := s.Record("a")
	gittest.Must(t, err)
	return r
}

func TestAppendBuildsAChain(t *testing.T) {
	s := newStore(t)
	if r := newest(t, s); r != nil {
		t.Fatalf("a new task has the record %+v", r)
	}
	work, err := s.writeCommit("work", nil, nil)
	gittest.Must(t, err)
	r := &Record{Task: "a", Base: "main", Output: Output{Work: work}}
	gittest.Must(t, s.Append(r, Started))
	first := r.ID
	gittest.Must(t, s.Append(r, Exited, git.Update{Ref: BranchRef("a"), New: work}))

	history, err := s.History("a")
	gittest.Must(t, err)
	inOrder := len(history) == 2 && history[0].ID == first && history[1].ID == r.ID
	if !inOrder || history[0].Kind != Started {
		t.Errorf("the history is %+v", history)
	}
	c, err := s.Repo.ReadCommit(r.ID)
	gittest.Must(t, err)
	if !strings.HasPrefix(c.Message, "a exited #2\n\n") || !slices.Equal(c.Parents, []string{first, work}) {
		t.Errorf("the newest commit is %+v", c)
	}
	if tip, err := s.Repo.Resolve(BranchRef("a")); tip != work {
		t.Errorf("the branch is at %q, %v", tip, err)
	}
}

func TestAppendRefusesAStaleRecord(t *testing.T) {
	s := newStore(t)
	r := &Record{Task: "a", Base: "main"}
	gittest.Must(t, s.Append(r, Started))
	stale := *r
	gittest.Must(t, s.Append(r, Exited))
	err := s.Append(&stale, Verdict, git.Update{Ref: BranchRef("a"), New: r.ID})
	if !errors.Is(err, ErrStale) || newest(t, s).ID != r.ID {
		t.Errorf("got %v", err)
	}
	if tip, err := s.Repo.Resolve(BranchRef("a")); tip != "" || err != nil {
		t.Errorf("the branch is at %q, %v", tip, err)
	}
}

func TestUpdateStartsAgainAfterALostRace(t *testing.T) {
	s := newStore(t)
	calls := 0
	r, err := s.Update("a", Steered, func(r *Record) error {
		calls++
		if calls == 1 {
			theirs := &Record{Task: "a", Base: "main", Steering: Steering{Notes: []string{"theirs"}}}
			gittest.Must(t, s.Append(theirs, Steered))
		}
		r.Base = "main"
		r.Notes = append(r.Notes, "ours")
		return nil
	})
	gittest.Must(t, err)
	if got := newest(t, s); calls != 2 || got.ID != r.ID || !slices.Equal(got.Notes, []string{"theirs", "ours"}) {
		t.Errorf("after %d calls the record is %+v", calls, got)
	}
	refusal := errors.New("no")
	_, err = s.Update("a", Steered, func(*Record) error { return refusal })
	if !errors.Is(err, refusal) || newest(t, s).ID != r.ID {
		t.Errorf("a refused change gives %v", err)
	}
}

func TestEachBaseKeepsItsOwnRecord(t *testing.T) {
	s := newStore(t)
	onMain := &Record{Task: "a", Base: "main"}
	gittest.Must(t, s.Append(onMain, Started))
	onDev := newest(t, s)
	onDev.Rebase("dev")
	gittest.Must(t, s.Append(onDev, Steered))
	gittest.Must(t, s.Append(onMain, Exited)) // what dev wrote does not make it stale
	for base, want := range map[string]*Record{"main": onMain, "dev": onDev} {
		s.OnBase = base
		records, err := s.Records(t.Context(), nil)
		gittest.Must(t, err)
		if got := records["a"]; got.ID != want.ID || len(got.Others) != 1 {
			t.Errorf("on %s the record is %+v", base, got)
		}
	}
	if onMain.Seq != 3 {
		t.Errorf("the last record is number %d", onMain.Seq)
	}
}

func TestRuns(t *testing.T) {
	s := newStore(t)
	r := &Run{Base: "release/1"}
	for _, id := range []string{"first", "second"} {
		r = r.Next(id, "")
		gittest.Must(t, s.SaveRun(r))
		r.Ending = id + " ended"
		gittest.Must(t, s.SaveRun(r))
	}
	runs, err := s.Runs(r.Base)
	if err != nil || len(runs) != 2 || runs[0].Ending != "second ended" {
		t.Errorf("the runs are %+v, %v", runs, err)
	}
	if got, err := s.FindRun(t.Context(), "first"); err != nil || got == nil || got.Ending != "first ended" {
		t.Errorf("found %+v, %v", got, err)
	}
}

func TestTaskCache(t *testing.T) {
	repo := newStore(t).Repo
	want := map[git.Named]*backlog.Task{{Name: "a.md"}: backlog.Parse("a.md", []byte("---\nstatus: odd\n---\n"))}
	reader := &TaskReader{repo: repo, dir: "tasks"}
	gittest.Must(t, reader.saveCache(want))
	if got := reader.loadCache(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	other := &TaskReader{repo: repo, dir: "other"}
	if got := other.loadCache(); got != nil {
		t.Errorf("another folder gets %v", got)
	}
}

func TestATransactionThatGitLeftHalfDoneIsFinished(t *testing.T) {
	s := newStore(t)
	commit := gittest.Commit(t, s.Repo, gittest.Files{"a": "1"})
	record := git.Update{Ref: tasksPrefix + "a", New: commit}
	deletion := git.Update{Ref: BranchRef("a"), Old: commit}
	gittest.Must(t, s.Repo.SetRef(record.Ref, commit))
	gittest.Must(t, s.Repo.SetRef(deletion.Ref, commit))
	gittest.Must(t, s.swap(record, deletion))
	if tip, err := s.Repo.Resolve(deletion.Ref); tip != "" || err != nil {
		t.Errorf("the branch is still at %q (%v)", tip, err)
	}
}
