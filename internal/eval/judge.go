package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"autobuild/internal/budget"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper/verifier"
	"autobuild/session"
	"autobuild/session/prompt"
	"autobuild/session/query"
	"autobuild/session/runner"
)

// The kinds of session that this package starts. They are never cases themselves.
const (
	judgeKind = "judge"
	tuneKind  = "tune"
)

// JudgeMark stands between a session's name and the rest of its judge's.
const JudgeMark = ".judge-"

// label says who gave the scores.
const label = "model-labelled"

// Kinds lists the kinds of session that can be judged and tuned.
func Kinds() []string {
	return slices.DeleteFunc(prompt.Kinds(), func(kind string) bool { return kind == judgeKind || kind == tuneKind })
}

// Judgement is what `judge --json` prints.
type Judgement struct {
	Version  int     `json:"version"`
	Labels   string  `json:"labels"`
	Sessions []*Case `json:"sessions"`
	Older    int     `json:"older"` // the sessions beyond the limit
	Groups   []Group `json:"groups"`
	Bill
}

// Whole reports whether every session has its scores.
func (j *Judgement) Whole() bool {
	return !slices.ContainsFunc(j.Sessions, func(c *Case) bool { return c.Scores == nil })
}

// Judge scores the first cases, up to limit. Scores that the logs hold are not paid for again, and with dry no others are.
func (d *Evaluator) Judge(ctx context.Context, cases []*Case, limit int, dry bool) (*Judgement, error) {
	d.budget = budget.Budget{Setting: "judge_budget_usd", Limit: d.Project.Config.JudgeBudgetUSD}
	d.needs = []string{"sandbox", "verifier", "disk"}
	j := &Judgement{Version: workspace.JSONVersion, Labels: label, Sessions: cases[:min(len(cases), limit)], Older: max(0, len(cases)-limit)}
	due, err := d.recall(j.Sessions)
	if err == nil && !dry {
		err = d.score(ctx, due)
	}
	j.Groups = group(j.Sessions)
	j.Bill, err = d.bill(ctx, err)
	return j, err
}

// recall gives cases the scores that the logs hold, and returns the others.
func (d *Evaluator) recall(cases []*Case) (due []*Case, err error) {
	if d.judging, err = prompt.Load(d.Project.Repo.Dir, judgeKind); err != nil {
		return nil, workspace.Refuse("%w", err)
	}
	for _, c := range cases {
		q, err := d.question(c)
		if err != nil {
			return nil, workspace.Refuse("%w", err)
		}
		for n := 1; c.Scores == nil; n++ {
			dir := logDir(d.Project, fmt.Sprintf("%s-%d", q.Name, n))
			var card scorecard
			if note := query.ReadNote(dir); note != nil && note.Refused == "" && json.Unmarshal(note.Reply, &card) == nil && card.check() == nil {
				c.Scores = card.Scores
			} else if !git.Exists(dir) {
				c.Unscored, due = "not judged yet", append(due, c)
				break
			}
		}
	}
	return due, nil
}

// question is named after all that a score depends on, so that another prompt, model or outcome is judged anew.
func (d *Evaluator) question(c *Case) (q query.Question[scorecard], err error) {
	outcome := strings.TrimSuffix(c.Outcome+": "+c.Reason, ": ")
	q = query.Question[scorecard]{Kind: judgeKind, Shape: shape, Check: (*scorecard).check}
	q.Prompt, err = d.judging.Render(map[string]any{"Kind": c.Kind, "Outcome": outcome, "Rubric": Rubric})
	config := d.Project.Config
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q", c.Started.UnixNano(), q.Prompt, cmp.Or(config.VerifierAgent, config.Agent), cmp.Or(config.VerifierModel, config.Model)))
	q.Name = fmt.Sprintf("%s%s%x", c.Session, JudgeMark, sum[:4])
	return q, err
}

func (d *Evaluator) score(ctx context.Context, cases []*Case) error {
	return d.each(ctx, len(cases), func(i int, limit budget.Cap) error {
		c := cases[i]
		q, err := d.question(c)
		if err != nil {
			return err
		}
		if q.Commit, q.Files, err = d.exhibit(ctx, c); err != nil {
			return fmt.Errorf("reading %s: %w", c.Session, err)
		}
		d.Events.Say(event.Note, c.Session, "judging it")
		q.Cap = limit
		card, err := consult(ctx, d, c.Session, q)
		if invalid(err) {
			c.Unscored, err = "the judge gave "+err.Error(), nil
		} else if err == nil {
			c.Scores, c.Unscored = card.Scores, ""
		}
		return err
	})
}

// account is what a session was told, and what it did.
func (d *Evaluator) account(c *Case) (told, transcript string) {
	const half = 512 << 10
	var b strings.Builder
	if err := d.Transcript(&b, c.agent, c.Dir); err != nil {
		b.WriteString("The rest of the log cannot be read: " + err.Error())
	}
	if transcript = text.Redact(b.String()); len(transcript) > 2*half {
		transcript = text.Head(transcript, half) + "\n\nThe middle is left out.\n\n" + text.Tail(transcript, half)
	}
	return cmp.Or(c.told, c.log(session.PromptFile)), transcript
}

// exhibit is what a judge sees of a case: a commit, and files by name.
func (d *Evaluator) exhibit(ctx context.Context, c *Case) (commit string, files map[string]string, err error) {
	files = map[string]string{}
	if c.note != nil {
		if files = c.given(); c.note.Reply != nil {
			files["reply.json"] = string(c.note.Reply)
		}
		kept, err := c.has(c.note.Commit)
		if err != nil {
			return "", nil, err
		}
		if kept {
			commit = c.note.Commit
		}
	} else {
		from := c.started.Work
		if c.started.Fork != c.exited.Fork { // it merged newer work, which is not its own
			from = c.exited.Fork
		}
		if commit, files["work.diff"], err = verifier.ReviewCopy(ctx, c.p, from, c.exited.Work); err != nil {
			return "", nil, err
		}
		for _, name := range []string{runner.ResultFile, "plan.md", "evidence.txt"} {
			files[name] = text.Redact(c.log(name))
		}
		files["task.md"] = c.log(c.Task + ".md")
		t, in, err := c.task()
		if err != nil {
			return "", nil, err
		}
		if t != nil { // the session could have edited its copy
			file, err := c.p.Repo.ReadFile(in.Base, t.Path)
			if files["task.md"], _ = keyval.Decode(file); err != nil {
				return "", nil, err
			}
		}
		maps.DeleteFunc(files, func(_, content string) bool { return content == "" })
	}
	files["told.md"], files["transcript.txt"] = d.account(c)
	return commit, files, nil
}
