package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"autobuild/internal/budget"
	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/prompt"
	"autobuild/session/runner"
)

// Trial says what to tune.
type Trial struct {
	Kind  string // "" for the kind that fails most
	Limit int    // how many sessions are scored, to choose from
	Cases int    // how many are replayed
	// Candidate, if it has a Text, is tried in place of a model's proposal.
	Candidate prompt.Prompt
}

// Tuning is what `tune --json` prints.
type Tuning struct {
	Version int    `json:"version"`
	Labels  string `json:"labels"`
	Kind    string `json:"kind,omitempty"`
	// Nothing says why no change was tried, if none was needed or possible.
	Nothing string `json:"nothing,omitempty"`
	// File holds the new prompt, Diff is from the one in force, and Target is where a person would copy it.
	File   string `json:"file,omitempty"`
	Target string `json:"target,omitempty"`
	Diff   string `json:"diff,omitempty"`
	Reason string `json:"reason,omitempty"`

	Cases []*Comparison `json:"cases"`
	// These count the cases whose two replays were both scored.
	Better int `json:"better"`
	Same   int `json:"same"`
	Worse  int `json:"worse"`
	Bill
}

// Whole reports whether every case was compared.
func (t *Tuning) Whole() bool { return t.Stopped == "" && t.Better+t.Same+t.Worse == len(t.Cases) }

// Tune finds a change to a prompt, and tries it on some of the cases. It applies nothing.
func (e *Evaluator) Tune(ctx context.Context, cases []*Case, trial Trial) (*Tuning, error) {
	e.budget = budget.Budget{Setting: "tune_budget_usd", Limit: e.Project.Config.TuneBudgetUSD}
	e.needs = []string{"sandbox", "verifier", "disk", "agent"}
	if trial.Kind == "" || trial.Kind == runner.Kind {
		e.needs = append(e.needs, "permissions")
	}
	t := &Tuning{Version: workspace.JSONVersion, Labels: label, Kind: trial.Kind, Cases: []*Comparison{}}
	err := e.tune(ctx, t, cases[:min(len(cases), trial.Limit)], trial)
	t.Bill, err = e.bill(ctx, err)
	return t, err
}

// tune fills in t as it goes, so that what was paid for can be shown after an error.
func (e *Evaluator) tune(ctx context.Context, t *Tuning, cases []*Case, trial Trial) error {
	cases, inForce, err := e.replayable(cases)
	if err != nil {
		return err
	}
	if len(cases) == 0 {
		t.Nothing = "no session can be replayed"
		return nil
	}
	for _, c := range cases {
		e.replayed = append(e.replayed, c.p)
	}
	hasCandidate := trial.Candidate.Text != ""
	if hasCandidate {
		if err := worthTrying(trial.Candidate, inForce[t.Kind], cases); err != nil {
			return workspace.Refuse("%w", err)
		}
	}

	unscored, err := e.loadScores(cases)
	if err != nil {
		return err
	}
	if err := e.score(ctx, unscored); err != nil {
		return err
	}
	t.Kind = cmp.Or(t.Kind, worstKind(cases))
	if !hasCandidate && !slices.ContainsFunc(cases, (*Case).failed) {
		return t.noFailure(cases)
	}

	cases = slices.DeleteFunc(cases, func(c *Case) bool { return !c.isOfKind(t.Kind) })
	for _, c := range chooseReplays(cases, trial.Cases) {
		t.Cases = append(t.Cases, &Comparison{Captured: c})
	}
	name := tuneKind + "." + strings.ToLower(string(proc.NewOwner()[:8]))
	change := promptChange{current: inForce[t.Kind], next: trial.Candidate}
	t.File = trial.Candidate.Path
	t.Target = e.Project.Path(prompt.Dir + "/" + t.Kind + ".md")
	if !hasCandidate {
		change.next, err = e.propose(ctx, t, name, change.current, cases)
		if err != nil {
			return err
		}
	}
	t.Diff, err = e.diff(ctx, change.current.Text, change.next.Text)
	if err != nil {
		return err
	}
	return e.compareAll(ctx, t, name, change)
}

// noFailure ends a tuning in which no case has failed. That is an error if some case has no scores.
func (t *Tuning) noFailure(cases []*Case) error {
	for _, c := range cases {
		if c.unscored() {
			return fmt.Errorf("%s: %s", c.Session, c.Unscored)
		}
	}
	t.Nothing = "the judge found no failure in " + text.Count(len(cases), "session")
	return nil
}

// replayable keeps the cases that can be replayed, and loads the prompt in force for each of their kinds.
func (e *Evaluator) replayable(all []*Case) (cases []*Case, inForce map[string]prompt.Prompt, err error) {
	inForce = map[string]prompt.Prompt{}
	for _, c := range all {
		if inForce[c.Kind].Text == "" {
			inForce[c.Kind], err = prompt.Load(e.Project.Repo.Dir, c.Kind)
			if err != nil {
				return nil, nil, workspace.Refuse("%w", err)
			}
		}
		if _, err := c.render(inForce[c.Kind]); err != nil {
			e.Events.Say(event.Warning, c.Session, "it cannot be replayed: "+err.Error())
			continue
		}
		cases = append(cases, c)
	}
	return cases, inForce, nil
}

// worstKind is the kind with the most failed cases, or "" if none failed.
func worstKind(cases []*Case) (kind string) {
	failures := map[string]int{}
	for _, c := range cases {
		if !c.failed() {
			continue
		}
		failures[c.Kind]++
		if failures[c.Kind] > failures[kind] {
			kind = c.Kind
		}
	}
	return kind
}

// chooseReplays picks the n worst cases. If there is room, the last is the best instead, to show what a change breaks.
func chooseReplays(all []*Case, n int) []*Case {
	worstFirst := func(a, b *Case) int { return cmp.Compare(b.lost(), a.lost()) }
	var cases []*Case
	seen := map[string]bool{} // a question's tries are all replayed as its first, so one stands for all
	for _, c := range slices.SortedStableFunc(slices.Values(all), worstFirst) {
		question := Unnumbered(c.Session)
		if c.isTask() || !seen[question] {
			cases = append(cases, c)
			seen[question] = true
		}
	}
	if len(cases) <= n {
		return cases
	}
	best := cases[len(cases)-1]
	if n > 1 && !best.failed() {
		cases[n-1] = best
	}
	return cases[:n]
}

// worthTrying returns an error if a prompt is the one in force, or cannot be filled in for one of the cases.
func worthTrying(p, inForce prompt.Prompt, cases []*Case) error {
	if p.Text == inForce.Text {
		return errors.New("the new prompt is the same as the one in force")
	}
	for _, c := range cases {
		if _, err := c.render(p); err != nil {
			return err
		}
	}
	return nil
}
