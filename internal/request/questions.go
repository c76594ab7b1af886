package request

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/control"
	"autobuild/internal/keyval"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

const answerLimit = 12 << 10

// questionnaire is pending-questions.json. With its answers filled in, it is a file of answers too.
type questionnaire struct {
	Version   int        `json:"version"`
	Run       string     `json:"run"`
	Questions []Question `json:"questions"`
}

// ReadAnswers reads a file of answers: pending-questions.json filled in, which
// also names its run, or an object from question ids to answers.
func ReadAnswers(name string, data []byte) (run string, answers map[string]string, err error) {
	s, bad := keyval.Decode(data)
	if bad != nil {
		return "", nil, workspace.Refuse("%s:%d: %s; %s", name, bad.Line, bad.Message, bad.Fix)
	}
	var filled questionnaire
	if err = json.Unmarshal([]byte(s), &filled); err == nil && filled.Questions == nil {
		err = json.Unmarshal([]byte(s), &answers)
	} else {
		answers = map[string]string{}
		for _, q := range filled.Questions {
			answers[q.ID] = q.Answer
		}
	}
	if err == nil {
		return filled.Run, answers, nil
	}
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = wrong.Offset, errors.New("a JSON "+wrong.Value+" does not belong here")
	}
	return "", nil, workspace.Refuse(`%s:%d: %w; write it as {"q1": "your answer"}, or fill in the answers in pending-questions.json`,
		name, 1+strings.Count(keyval.Unix(s[:min(int(offset), len(s))]), "\n"), err)
}

func (r *Record) ask(q Question) {
	r.Asked++
	q.ID, q.Text = "q"+strconv.Itoa(r.Asked), strings.TrimSpace(text.Plain(q.Text))
	r.Questions = append(r.Questions, q)
}

// answer notes answers in the record, and does not store it.
func (e *engine) answer(answers map[string]string) error {
	for _, id := range slices.Sorted(maps.Keys(answers)) {
		answer := strings.TrimSpace(text.Plain(text.Redact(keyval.Unix(answers[id]))))
		i := slices.IndexFunc(e.r.Questions, func(q Question) bool { return strings.EqualFold(q.ID, strings.TrimSpace(id)) })
		switch n, _ := strconv.Atoi(strings.TrimPrefix(id, "q")); {
		case i < 0 && (n < 1 || n > e.r.Asked || id[0] != 'q'):
			return workspace.Refuse("the run %s has no question %q; see those that it has with: autobuild resume %[1]s", e.r.ID, id)
		case len(answer) > answerLimit:
			return workspace.Refuse("the answer to %s is longer than %d KiB; put the text in a committed file, and refer to it", id, answerLimit>>10)
		case i >= 0 && e.r.Questions[i].Answer == "":
			e.r.Questions[i].Answer = answer
		case answer != "" && (i < 0 || e.r.Questions[i].Answer != answer):
			e.warn(id + " is settled already, so this answer to it is not used")
		}
	}
	return nil
}

// askPerson asks what is pending, if there is someone to ask, and reports whether that brought an answer.
func (e *engine) askPerson(ctx context.Context) (answered bool, err error) {
	for _, q := range e.r.pending() {
		if e.Ask == nil {
			break
		}
		answer := strings.TrimSpace(e.Ask(ctx, q))
		if answer == "" {
			break
		}
		if err := errors.Join(e.answer(map[string]string{q.ID: answer}), e.save()); err != nil {
			return false, err
		}
		answered = true
	}
	return answered, nil
}

// awaitAnswers ends the request unless every question has its answer.
func (e *engine) awaitAnswers(ctx context.Context) error {
	if _, err := e.askPerson(ctx); err != nil {
		return err
	} else if n := len(e.r.pending()); n > 0 {
		return ending{Asking, "it has " + text.Count(n, "question")}
	}
	return nil
}

// relay makes the record's questions those that tasks ask now, and hands the tasks their answers.
func (e *engine) relay(rows []status.Row) error {
	asking := map[string]int{}
	for _, row := range rows {
		if row.Cause != store.Question {
			continue
		}
		asking[row.ID] = row.Record.Sessions
		i := slices.IndexFunc(e.r.Questions, func(q Question) bool { return q.Task == row.ID && q.Session == row.Record.Sessions })
		if i < 0 {
			e.r.ask(Question{Text: row.Record.Reason, Task: row.ID, Session: row.Record.Sessions})
		} else if answer := e.r.Questions[i].Answer; answer != "" {
			if err := control.Answer(e.p, row, answer); err != nil {
				return fmt.Errorf("answering %s: %w", row.ID, err)
			}
		}
	}
	e.r.Questions = slices.DeleteFunc(e.r.Questions, func(q Question) bool { // `answer` or `retry` has settled them
		return q.Task != "" && q.Answer == "" && asking[q.Task] != q.Session
	})
	return nil
}

func (e *engine) questionsFile() string {
	return e.p.Path(workspace.RunsDir + "/" + e.r.ID + "/pending-questions.json")
}

// postQuestions writes the file of pending questions, or removes it.
func (e *engine) postQuestions() error {
	pending, file := e.r.pending(), e.questionsFile()
	if len(pending) == 0 {
		for _, name := range []string{file, filepath.Dir(file), filepath.Dir(filepath.Dir(file))} {
			_ = os.Remove(name) // a folder only if it is empty
		}
		return nil
	}
	if there, err := os.ReadFile(file); err == nil { // a person may be half-way through it
		if _, answers, err := ReadAnswers(file, there); err != nil || len(answers) == len(pending) &&
			!slices.ContainsFunc(pending, func(q Question) bool { _, ok := answers[q.ID]; return !ok }) {
			return nil
		}
	}
	data, err := json.MarshalIndent(questionnaire{workspace.JSONVersion, e.r.ID, pending}, "", "  ")
	if err != nil {
		return err
	}
	return workspace.WriteFile(file, append(data, '\n'))
}
