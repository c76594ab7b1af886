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
	"autobuild/internal/keyval"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/prompt"
	"autobuild/session/query"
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

// Comparison is a case, replayed under the prompt in force and under the new one. A session that failed
// often does better when it is merely had again, so the captured one is not what the new prompt must beat.
type Comparison struct {
	Captured *Case `json:"captured"`
	Before   *Case `json:"before,omitempty"`
	After    *Case `json:"after,omitempty"`
}

// Whole reports whether every case was compared.
func (t *Tuning) Whole() bool { return t.Stopped == "" && t.Better+t.Same+t.Worse == len(t.Cases) }

// Tune finds a change to a prompt, and tries it on some of the cases. It applies nothing.
func (d *Evaluator) Tune(ctx context.Context, cases []*Case, o Trial) (t *Tuning, err error) {
	d.budget = budget.Budget{Setting: "tune_budget_usd", Limit: d.Project.Config.TuneBudgetUSD}
	if d.needs = []string{"sandbox", "verifier", "disk", "agent"}; o.Kind == "" || o.Kind == runner.Kind {
		d.needs = append(d.needs, "permissions")
	}
	t = &Tuning{Version: workspace.JSONVersion, Labels: label, Kind: o.Kind, Cases: []*Comparison{}}
	t.Bill, err = d.bill(ctx, d.tune(ctx, t, cases[:min(len(cases), o.Limit)], o))
	return t, err
}

func (d *Evaluator) tune(ctx context.Context, t *Tuning, cases []*Case, o Trial) error {
	cases, inForce, err := d.replayable(cases)
	if err != nil {
		return err
	} else if len(cases) == 0 {
		t.Nothing = "no session can be replayed"
		return nil
	}
	next := o.Candidate
	if next.Text != "" {
		if err := fits(next, inForce[t.Kind], cases); err != nil {
			return workspace.Refuse("%w", err)
		}
	}
	due, err := d.recall(cases)
	if err == nil {
		err = d.score(ctx, due)
	}
	if err != nil {
		return err
	}
	if t.Kind = cmp.Or(t.Kind, worst(cases)); !slices.ContainsFunc(cases, (*Case).failed) && next.Text == "" {
		if i := slices.IndexFunc(cases, func(c *Case) bool { return c.Scores == nil }); i >= 0 {
			return fmt.Errorf("%s: %s", cases[i].Session, cases[i].Unscored)
		}
		t.Nothing = "the judge found no failure in " + text.Count(len(cases), "session")
		return nil
	}
	cases, _ = Pick(cases, t.Kind, nil)
	for _, c := range choose(cases, o.Cases) {
		t.Cases = append(t.Cases, &Comparison{Captured: c})
	}
	name, now := tuneKind+"."+strings.ToLower(string(proc.NewOwner()[:8])), inForce[t.Kind]
	if t.File, t.Target = next.Path, d.Project.Path(prompt.Dir+"/"+t.Kind+".md"); next.Text == "" {
		if next, t.Reason, err = d.propose(ctx, name, now, cases); err != nil {
			return err
		}
		file := logDir(d.Project, name+"-1") + "/proposed.md"
		if err := workspace.WriteFile(file, []byte(next.Text)); err != nil {
			return err
		}
		t.File = file
	}
	if t.Diff, err = d.diff(ctx, now.Text, next.Text); err != nil {
		return err
	}
	defer func() { _ = d.sweep(ctx, !d.Project.Supervisor(d.Project.Config.BaseBranch).Held()) }() // the checks' worktree
	for i, pair := range t.Cases {
		if err := d.compare(ctx, pair, fmt.Sprintf("%s.%d", name, i+1), now, next); err != nil {
			return err
		} else if pair.Before.Scores != nil && pair.After.Scores != nil {
			*[]*int{&t.Worse, &t.Same, &t.Better}[1+pair.change()]++
		}
	}
	return nil
}

// change is -1, 0 or 1. What code found outranks what the judge says.
func (pair *Comparison) change() int {
	good := func(c *Case) int { return map[string]int{passed: 1, replied: 1}[c.Outcome] }
	return cmp.Or(cmp.Compare(good(pair.After), good(pair.Before)), cmp.Compare(pair.After.Total(), pair.Before.Total()))
}

// replayable keeps the cases that can be had again, and loads the prompt in force for each of their kinds.
func (d *Evaluator) replayable(all []*Case) (cases []*Case, inForce map[string]prompt.Prompt, err error) {
	inForce = map[string]prompt.Prompt{}
	for _, c := range all {
		if inForce[c.Kind].Text == "" {
			if inForce[c.Kind], err = prompt.Load(d.Project.Repo.Dir, c.Kind); err != nil {
				return nil, nil, workspace.Refuse("%w", err)
			}
		}
		if _, err := c.render(inForce[c.Kind]); err != nil {
			d.Events.Say(event.Warning, c.Session, "it cannot be replayed: "+err.Error())
		} else {
			cases = append(cases, c)
		}
	}
	return cases, inForce, nil
}

// worst is the kind with the most failed cases.
func worst(cases []*Case) (kind string) {
	failed := map[string]int{}
	for _, c := range cases {
		if c.failed() {
			if failed[c.Kind]++; failed[c.Kind] > failed[kind] {
				kind = c.Kind
			}
		}
	}
	return kind
}

// choose picks the n worst cases. If there is room, the last is the best instead, to show what a change breaks.
func choose(all []*Case, n int) (cases []*Case) {
	lost := func(c *Case) int { return Full*len(c.Scores) - c.Total() }
	asked := map[string]bool{} // a question's tries are all replayed as its first
	for _, c := range slices.SortedStableFunc(slices.Values(all), func(a, b *Case) int { return cmp.Compare(lost(b), lost(a)) }) {
		if question := Unnumbered(c.Session); c.note == nil || !asked[question] {
			cases, asked[question] = append(cases, c), true
		}
	}
	if best := cases[len(cases)-1]; len(cases) > n && n > 1 && !best.failed() {
		cases[n-1] = best
	}
	return cases[:min(len(cases), n)]
}

// fits says why a prompt is not worth trying.
func fits(p, inForce prompt.Prompt, cases []*Case) error {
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

type proposal struct {
	Reason   string `json:"reason"`
	Template string `json:"template" jsonschema:"The whole new template."`
}

func (d *Evaluator) propose(ctx context.Context, name string, now prompt.Prompt, cases []*Case) (next prompt.Prompt, reason string, err error) {
	var findings []Finding
	for _, g := range group(cases) {
		findings = append(findings, g.Findings...)
	}
	q := query.Question[proposal]{Kind: tuneKind, Name: name, Files: map[string]string{"template.md": now.Text}, Check: func(p *proposal) error {
		next = prompt.Prompt{Kind: now.Kind, Text: strings.TrimSpace(text.Plain(keyval.Unix(p.Template))) + "\n"}
		if len(next.Text) == 1 || len(next.Text) > prompt.SizeLimit {
			return fmt.Errorf("the template is empty, or longer than %d KiB", prompt.SizeLimit>>10)
		}
		return fits(next, now, cases)
	}}
	for _, c := range cases {
		if c.failed() {
			q.Files[c.Session+".told.md"], q.Files[c.Session+".transcript.txt"] = d.account(c)
		}
	}
	if q.Prompt, err = prompt.Render(d.Project.Repo.Dir, tuneKind, map[string]any{"Kind": now.Kind, "Failures": findings}); err != nil {
		return next, "", workspace.Refuse("%w", err)
	}
	err = d.each(ctx, 1, func(_ int, limit budget.Cap) error {
		d.Events.Say(event.Note, "", "asking for a change to the "+now.Kind+" prompt")
		q.Cap = limit
		reply, err := consult(ctx, d, now.Kind, q)
		if err != nil {
			return fmt.Errorf("asking for a change: %w", err)
		}
		reason = text.Head(strings.TrimSpace(text.Plain(reply.Reason)), 2<<10)
		return nil
	})
	return next, reason, err
}

// compare replays a case under both prompts, and has each replay scored. No name tells the judge which is which.
func (d *Evaluator) compare(ctx context.Context, pair *Comparison, name string, now, next prompt.Prompt) error {
	d.Events.Say(event.Note, pair.Captured.Session, "replaying it under both prompts")
	err := d.each(ctx, 2, func(i int, limit budget.Cap) error {
		again, err := d.replay(ctx, pair.Captured, name+"ab"[i:i+1], []prompt.Prompt{now, next}[i], now, limit)
		if err == nil {
			*[]**Case{&pair.Before, &pair.After}[i] = again
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.score(ctx, []*Case{pair.Before, pair.After})
}

// diff is the hunks between two texts.
func (d *Evaluator) diff(ctx context.Context, before, after string) (string, error) {
	repo := d.Project.Repo
	from, err1 := repo.Write("blob", []byte(before))
	to, err2 := repo.Write("blob", []byte(after))
	if err := errors.Join(err1, err2); err != nil {
		return "", err
	}
	out, err := repo.Run(ctx, "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=2", from, to)
	return out[strings.Index(out, "\n@@")+1:], err
}
