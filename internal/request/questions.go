package request

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

// addQuestion gives a question the next id, and adds it to the record.
func (r *Record) addQuestion(q Question) {
	r.Asked++
	q.ID = "q" + strconv.Itoa(r.Asked)
	q.Text = strings.TrimSpace(text.Plain(q.Text))
	r.Questions = append(r.Questions, q)
}

// question is the record's question with an id as a person typed it, or nil.
func (r *Record) question(id string) *Question {
	for i := range r.Questions {
		if strings.EqualFold(r.Questions[i].ID, strings.TrimSpace(id)) {
			return &r.Questions[i]
		}
	}
	return nil
}

// everAsked reports whether a question has had this id. The record drops those that are settled some other way.
func (r *Record) everAsked(id string) bool {
	digits, ok := strings.CutPrefix(id, "q")
	n, err := strconv.Atoi(digits)
	if !ok || err != nil {
		return false
	}
	return 1 <= n && n <= r.Asked
}

// applyAnswers notes answers, by question id, in the record. It does not store it.
func (r *Record) applyAnswers(answers map[string]string, warn func(string)) error {
	for _, id := range slices.Sorted(maps.Keys(answers)) {
		answer := strings.TrimSpace(text.Plain(text.Redact(keyval.Unix(answers[id]))))
		q := r.question(id)
		switch {
		case q == nil && !r.everAsked(id):
			return workspace.Refuse("the run %s has no question %q; "+
				"see those that it has with: autobuild resume %[1]s", r.ID, id)
		case len(answer) > answerLimit:
			return workspace.Refuse("the answer to %s is longer than %d KiB; "+
				"put the text in a committed file, and refer to it", id, answerLimit>>10)
		case q != nil && q.Answer == "":
			q.Answer = answer
		case answer != "" && (q == nil || q.Answer != answer):
			warn(id + " is settled already, so this answer to it is not used")
		}
	}
	return nil
}

// askPerson puts the pending questions to a person, if there is one, until they leave one unanswered.
// It reports whether they answered any.
func (e *engine) askPerson(ctx context.Context) (answered bool, err error) {
	if e.Ask == nil {
		return false, nil
	}
	for _, q := range e.r.pending() {
		answer := strings.TrimSpace(e.Ask(ctx, q))
		if answer == "" {
			break
		}
		err := e.r.applyAnswers(map[string]string{q.ID: answer}, e.warn)
		if err := errors.Join(err, e.save()); err != nil {
			return false, err
		}
		answered = true
	}
	return answered, nil
}

// collectAnswers ends the request unless every question has its answer, or gets one now.
func (e *engine) collectAnswers(ctx context.Context) error {
	if _, err := e.askPerson(ctx); err != nil {
		return err
	}
	return e.r.waitForAnswers()
}

// syncQuestions makes the record's questions those that tasks ask now, and hands the tasks their answers.
func (e *engine) syncQuestions(rows []status.Row) error {
	r := e.r
	asking := map[string]int{} // by task, the number of the session that asks
	for _, row := range rows {
		if row.Cause != store.Question {
			continue
		}
		session := row.Record.Sessions
		asking[row.ID] = session
		i := slices.IndexFunc(r.Questions, func(q Question) bool { return q.Task == row.ID && q.Session == session })
		if i < 0 {
			r.addQuestion(Question{Text: row.Record.Reason, Task: row.ID, Session: session})
		} else if answer := r.Questions[i].Answer; answer != "" {
			if err := control.Answer(e.p, row, answer); err != nil {
				return fmt.Errorf("answering %s: %w", row.ID, err)
			}
		}
	}
	// A task that no longer asks has had `answer` or `retry`.
	settledElsewhere := func(q Question) bool { return q.Task != "" && q.Answer == "" && asking[q.Task] != q.Session }
	r.Questions = slices.DeleteFunc(r.Questions, settledElsewhere)
	return nil
}
