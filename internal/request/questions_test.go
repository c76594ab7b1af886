package request

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/status"
)

func TestApplyAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		id, answer string
		stored     string // as the answer to q3
		warned     bool
		refusal    string
	}{
		"pending":           {id: " Q3", answer: " yes\r\n", stored: "yes"},
		"the same again":    {id: "q2", answer: "old"},
		"another":           {id: "q2", answer: "new", warned: true},
		"settled elsewhere": {id: "q1", answer: "new", warned: true},
		"left empty":        {id: "q1"},
		"never asked":       {id: "q4", refusal: `has no question "q4"`},
		"only a number":     {id: "1", refusal: "has no question"},
		"no id":             {refusal: "has no question"},
		"too long":          {id: "q3", answer: strings.Repeat("a", answerLimit+1), refusal: "longer than 12 KiB"},
	} {
		r := &Record{Asked: 3, Questions: []Question{{ID: "q2", Answer: "old"}, {ID: "q3"}}}
		warned := false
		err := r.applyAnswers(map[string]string{c.id: c.answer}, func(string) { warned = true })
		wantError(t, name, err, c.refusal)
		if r.Questions[0].Answer != "old" || r.Questions[1].Answer != c.stored || warned != c.warned {
			t.Errorf("%s: got %+v, warned: %v", name, r.Questions, warned)
		}
	}
}

func TestQuestionsFollowTheTasks(t *testing.T) {
	asks := func(session int) []status.Row {
		record := &store.Record{}
		record.Sessions, record.Reason = session, "Which?"
		return []status.Row{{ID: "a-t1", Cause: store.Question, Record: record}}
	}
	e := &engine{r: &Record{}}
	for i, step := range []struct {
		rows []status.Row
		want []string
	}{{asks(1), []string{"q1"}}, {asks(1), []string{"q1"}}, {asks(2), []string{"q2"}}, {nil, nil}} {
		err := e.syncQuestions(step.rows)
		var ids []string
		for _, q := range e.r.pending() {
			ids = append(ids, q.ID)
		}
		if err != nil || !slices.Equal(ids, step.want) {
			t.Errorf("step %d: got %v, %v", i, ids, err)
		}
	}
}

func TestReadAnswers(t *testing.T) {
	for file, wantRun := range map[string]string{
		`{"q1": "yes"}`: "",
		`{"version": 1, "run": "a", "questions": [{"id": "q1", "answer": "yes"}]}`: "a",
	} {
		run, answers, err := ReadAnswers("f", []byte(file))
		if err != nil || run != wantRun || !maps.Equal(answers, map[string]string{"q1": "yes"}) {
			t.Errorf("%s: got %q, %v, %v", file, run, answers, err)
		}
	}
	for file, want := range map[string]string{
		"{\n\"q1\": 1}":      "f:2: a JSON number does not belong here",
		"{\r\n\r\n\"q1\" 1}": "f:3: invalid character",
		"[]":                 "f:1: a JSON array does not belong here",
	} {
		_, _, err := ReadAnswers("f", []byte(file))
		wantError(t, file, err, want)
	}
}

func TestAFileThatMayBeInUseIsKept(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pending-questions.json")
	pending := []Question{{ID: "q2"}}
	if mayBeInUse(file, pending) {
		t.Error("a missing file is in use")
	}
	for content, want := range map[string]bool{
		`{"q2": "ye"}`: true, `{"q2": "ye`: true, `{"q1": ""}`: false, `{"q1": "", "q2": ""}`: false,
	} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if mayBeInUse(file, pending) != want {
			t.Errorf("%s: want %v", content, want)
		}
	}
}
