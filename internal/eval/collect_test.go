package eval

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
	"autobuild/session"
	"autobuild/session/query"
)

// logsOnly is a project that has a folder for logs, and no git.
func logsOnly(t *testing.T) *workspace.Project {
	repo := git.Open(git.Location{Root: t.TempDir()})
	t.Cleanup(repo.Close)
	return &workspace.Project{Store: store.Store{Repo: repo}}
}

// writeLog makes a log folder with a prompt and a note.
func writeLog(t *testing.T, p *workspace.Project, folder string, note query.Note) {
	t.Helper()
	note.Version = 1
	data, err := json.Marshal(note)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{session.PromptFile, query.NoteFile} {
		if err := workspace.WriteFile(filepath.Join(logDir(p, folder), name), data); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTaskCases(t *testing.T) {
	p := logsOnly(t)
	var history []*store.Record
	add := func(kind store.Kind, folder string, state backlog.State, cause store.Cause) {
		r := &store.Record{Kind: kind, Session: store.Session{Dir: folder}}
		r.State, r.Cause = state, cause
		history = append(history, r)
	}
	run := func(folder string, cause store.Cause) {
		add(store.Started, folder, "", "")
		add(store.Exited, folder, "", cause)
	}
	run("a-1", store.Complete) // its logs are gone
	run("a-2", store.RateLimit)
	run("a-3", store.Complete)
	add(store.Verdict, "", backlog.StateTodo, store.ChecksFailed)
	run("a-4", store.Complete)
	add(store.Verdict, "", backlog.StateDone, "")
	add(store.Started, "a-5", "", "")
	for _, folder := range []string{"a-2", "a-3", "a-4", "a-5"} {
		writeLog(t, p, folder, query.Note{})
	}

	cases := taskCases(p, history)
	if got := sessions(cases); got != "a-3 a-4" {
		t.Fatalf("got %q", got)
	}
	if cases[0].Outcome != string(store.ChecksFailed) || cases[1].Outcome != delivered {
		t.Errorf("the outcomes are %q and %q", cases[0].Outcome, cases[1].Outcome)
	}
}

func TestWhichNotesAreCases(t *testing.T) {
	p, data := logsOnly(t), []byte("{}")
	verification := "a" + store.VerifyMark + "0f"
	for folder, c := range map[string]struct {
		note    query.Note
		outcome string // "" if it is no case
	}{
		"r-classify-1":      {query.Note{Kind: "classify", Data: data}, replied},
		"r-classify-2":      {query.Note{Kind: "classify", Data: data, Refused: "no"}, refused},
		verification + "-1": {query.Note{Kind: "verifier", Data: data}, overruled},
		"r-classify-3":      {query.Note{Kind: "classify"}, ""},
		"a-1":               {query.Note{Kind: "classify", Data: data}, ""},
		"tune.0f.1a-1":      {query.Note{Kind: "classify", Data: data}, ""},
		"a-1.judge-0f-1":    {query.Note{Kind: judgeKind, Data: data}, ""},
	} {
		writeLog(t, p, folder, c.note)
		found := collector{
			projects:  []*workspace.Project{p},
			records:   map[string]*store.Record{"a": {}},
			overruled: map[string]bool{verification: true},
		}
		found.addQuestion(folder)
		got := ""
		if len(found.cases) > 0 {
			got = found.cases[0].Outcome
		}
		if got != c.outcome {
			t.Errorf("%s: got %q, want %q", folder, got, c.outcome)
		}
	}
}

func TestLoggedScoresAreTheFirstValidReply(t *testing.T) {
	e := &Evaluator{Project: logsOnly(t)}
	reply := func(marks ...int) []byte {
		data, err := json.Marshal(scorecard{scores(marks...)})
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	writeLog(t, e.Project, "j-1", query.Note{Reply: reply(0, 0, 0), Refused: "no"})
	writeLog(t, e.Project, "j-2", query.Note{Reply: reply(0)})
	if got := e.loggedScores("j"); got != nil {
		t.Errorf("got %+v from invalid replies", got)
	}
	writeLog(t, e.Project, "j-3", query.Note{Reply: reply(2, 1, 2)})
	if got := e.loggedScores("j"); !slices.Equal(got, scores(2, 1, 2)) {
		t.Errorf("got %+v", got)
	}
}

func TestPick(t *testing.T) {
	cases := []*Case{
		{Session: "a-1", Kind: "task", Task: "a"},
		{Session: "v-1", Kind: "verifier", Task: "a"},
		{Session: "p-1", Kind: "planner"},
	}
	for _, c := range []struct {
		kind          string
		names         []string
		want, refusal string
	}{
		{"", nil, "a-1 v-1 p-1", ""},
		{"", []string{"A"}, "a-1 v-1", ""},
		{"verifier", []string{"a", "p-1"}, "v-1", ""},
		{"", []string{"p-1", ""}, "p-1", `"" names no task`},
	} {
		picked, err := Pick(cases, c.kind, c.names)
		wantError(t, c.want, err, c.refusal)
		if got := sessions(picked); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestNoSessionsAreAnEmptyList(t *testing.T) {
	e := &Evaluator{Project: logsOnly(t)}
	j, err := e.Judge(t.Context(), nil, 1, true)
	if err != nil {
		t.Fatal(err)
	}
	if data, err := json.Marshal(j.Sessions); err != nil || string(data) != "[]" {
		t.Errorf("the sessions are printed as %s: %v", data, err)
	}
}
