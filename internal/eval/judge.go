package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"autobuild/internal/budget"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/workspace"
	"autobuild/session/prompt"
	"autobuild/session/query"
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
func (j *Judgement) Whole() bool { return !slices.ContainsFunc(j.Sessions, (*Case).unscored) }

// Judge scores the first cases, up to limit.
// Scores that the logs hold are not paid for again, and with dry no others are.
func (e *Evaluator) Judge(ctx context.Context, cases []*Case, limit int, dry bool) (*Judgement, error) {
	e.budget = budget.Budget{Setting: "judge_budget_usd", Limit: e.Project.Config.JudgeBudgetUSD}
	e.needs = []string{"sandbox", "verifier", "disk"}
	n := min(len(cases), limit)
	sessions := append([]*Case{}, cases[:n]...) // never null in JSON
	j := &Judgement{Version: workspace.JSONVersion, Labels: label, Sessions: sessions, Older: len(cases) - n}
	unscored, err := e.loadScores(j.Sessions)
	if err == nil && !dry {
		err = e.score(ctx, unscored)
	}
	j.Groups = group(j.Sessions)
	j.Bill, err = e.bill(ctx, err)
	return j, err
}

// loadScores loads the judge's prompt, gives cases the scores that the logs hold, and returns the others.
func (e *Evaluator) loadScores(cases []*Case) (unscored []*Case, err error) {
	e.judgePrompt, err = prompt.Load(e.Project.Repo.Dir, judgeKind)
	if err != nil {
		return nil, workspace.Refuse("%w", err)
	}
	for _, c := range cases {
		q, err := e.judgeQuestion(c)
		if err != nil {
			return nil, workspace.Refuse("%w", err)
		}
		if c.unscored() {
			c.Scores = e.loggedScores(q.Name)
		}
		if c.unscored() {
			c.Unscored = "not judged yet"
			unscored = append(unscored, c)
		}
	}
	return unscored, nil
}

// loggedScores are those of the first valid reply to a judge's question, or nil.
func (e *Evaluator) loggedScores(question string) []Score {
	for try := 1; ; try++ {
		dir := logDir(e.Project, fmt.Sprintf("%s-%d", question, try))
		if !git.Exists(dir) {
			return nil
		}
		note := query.ReadNote(dir)
		if note == nil || note.Refused != "" {
			continue
		}
		var card scorecard
		if json.Unmarshal(note.Reply, &card) == nil && card.check() == nil {
			return card.Scores
		}
	}
}

// judgeQuestion is named after all that a score depends on, so that another prompt, model or outcome is judged anew.
func (e *Evaluator) judgeQuestion(c *Case) (query.Question[scorecard], error) {
	outcome := strings.TrimSuffix(c.Outcome+": "+c.Reason, ": ")
	rendered, err := e.judgePrompt.Render(map[string]any{"Kind": c.Kind, "Outcome": outcome, "Rubric": Rubric})
	if err != nil {
		return query.Question[scorecard]{}, err
	}
	config := e.Project.Config
	agent := cmp.Or(config.VerifierAgent, config.Agent)
	model := cmp.Or(config.VerifierModel, config.Model)
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q", c.Started.UnixNano(), rendered, agent, model))
	return query.Question[scorecard]{
		Kind:   judgeKind,
		Name:   fmt.Sprintf("%s%s%x", c.Session, JudgeMark, sum[:4]),
		Prompt: rendered,
		Shape:  shapeScorecard,
		Check:  (*scorecard).check,
	}, nil
}

// score has a judge score each of the cases.
func (e *Evaluator) score(ctx context.Context, cases []*Case) error {
	return e.runJobs(ctx, len(cases), func(i int, limit budget.Cap) error { return e.scoreOne(ctx, cases[i], limit) })
}

// scoreOne leaves the case unscored, and is no error, if the judge gives no valid reply.
func (e *Evaluator) scoreOne(ctx context.Context, c *Case, limit budget.Cap) error {
	q, err := e.judgeQuestion(c)
	if err != nil {
		return err
	}
	shown, err := e.evidenceOf(ctx, c)
	if err != nil {
		return fmt.Errorf("reading %s: %w", c.Session, err)
	}
	q.Commit, q.Files, q.Cap = shown.commit, shown.files, limit
	e.Events.Say(event.Note, c.Session, "judging it")
	card, err := askVerifier(ctx, e, c.Session, q)
	switch {
	case noValidReply(err):
		c.Unscored = "the judge gave " + err.Error()
	case err != nil:
		return err
	default:
		c.Scores, c.Unscored = card.Scores, ""
	}
	return nil
}
