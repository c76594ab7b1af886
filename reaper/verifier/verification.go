package verifier

import (
	"context"
	"errors"
	"fmt"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/git"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// verify gets a verdict and stores it. It returns the record that holds it.
func (g *Gate) verify(ctx context.Context, w reaper.Work) (*store.Record, error) {
	q, criteria, err := g.question(context.WithoutCancel(ctx), w)
	if err != nil {
		return nil, err
	}
	s := &sitting{p: g.p, work: w, of: func(r *store.Record) *store.Verification { return &r.Verification }}
	verdict, noReply, err := ask(ctx, s, q)
	if err != nil {
		return nil, err
	}
	return s.conclude(func(r *store.Record) {
		if verdict == nil {
			r.Verification.Outcome, r.Verification.Reason = store.Inconclusive, noReply
			return
		}
		verdict.decide(&r.Verification, criteria)
	})
}

// question holds all that the verifier is told: nothing that the work's author said, unless a person approved it.
func (g *Gate) question(ctx context.Context, w reaper.Work) (q query.Question[reply], list []string, err error) {
	files, err := taskAndGoal(w)
	if err != nil {
		return q, nil, err
	}
	work, err := afterHooks(ctx, w)
	if err != nil {
		return q, nil, err
	}
	commit, diff, err := ReviewCopy(ctx, g.p, w.Record.Fork, work)
	if err != nil {
		return q, nil, err
	}
	files["work.diff"] = diff
	list = backlog.Criteria(backlog.Body([]byte(files[taskFile])))
	for _, sentence := range w.Record.Amendments {
		list = append(list, "The person in charge asked for this change: "+text.Head(text.Line(sentence), 600))
	}
	q = query.Question[reply]{
		Kind:   Kind,
		Commit: commit,
		Files:  files,
		Data:   promptData(w.Task, list, reaper.Commands(w.Config, w.Task), w.Record.Notes),
		Choice: Choice(w.Config),
		About:  w.Task.ID,
		Cap:    w.Cap,
		Shape:  shape,
		Check:  func(r *reply) error { return r.check(len(list)) },
	}
	q.Prompt, err = g.prompt.Render(q.Data)
	if err != nil {
		return q, nil, &query.Failure{Cause: store.CannotStart, Message: err.Error()}
	}
	q.Prompt += prompt.AmendmentForVerifier(w.Record.Amendments, w.Record.Reopened != "")
	q.Prompt += prompt.WaivedForVerifier(w.Record.Waived)
	return q, list, nil
}

// The names under which a session is given the task and the goal.
const taskFile, goalFile = "task.md", "GOAL.md"

// taskAndGoal reads the files that say what is wanted.
func taskAndGoal(w reaper.Work) (map[string]string, error) {
	task, taskErr := w.Repo.ReadFile(w.Backlog, w.Task.Path)
	goal, goalErr := w.Repo.ReadFile(w.Backlog, goalFile)
	files := map[string]string{}
	files[taskFile], _ = keyval.Decode(task) // lint reports a bad encoding
	if goal != nil {
		files[goalFile], _ = keyval.Decode(goal)
	}
	return files, errors.Join(taskErr, goalErr)
}

// afterHooks is the work as the user's commit hooks will leave it. If they refuse it, the merge queue will say so.
func afterHooks(ctx context.Context, w reaper.Work) (commit string, err error) {
	hooks, err := w.Pool.Hooks(ctx, reaper.CommitHooks...)
	if len(hooks) == 0 || err != nil {
		return w.Record.Work, err
	}
	c, err := w.Repo.ReadCommit(w.Record.Work)
	if err != nil {
		return "", err
	}
	message := integrate.Message(w.Config, w.Task, false)
	staged := git.Commit{Tree: c.Tree, Parents: []string{w.Record.Fork}, Message: message}
	if _, err := reaper.ApplyHooks(ctx, w.Pool, hooks, &staged, ""); err != nil {
		return "", err
	}
	return w.Repo.WriteCommit(staged)
}

func promptData(t *backlog.Task, criteria, checks, notes []string) map[string]any {
	numbered := make([]string, len(criteria))
	for i, c := range criteria {
		numbered[i] = fmt.Sprintf("%d. %s", i+1, c)
	}
	return map[string]any{"Task": t, "Criteria": numbered, "Checks": checks, "Notes": notes}
}

// TryPrompt finds what is wrong with a verifier's prompt, before the work that it would judge is paid for.
func TryPrompt(p prompt.Prompt) error {
	some := []string{"text"}
	_, err := p.Render(promptData(&backlog.Task{}, some, some, some))
	return err
}
