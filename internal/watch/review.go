package watch

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/budget"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

const (
	reviewKind      = "review"
	diffLimit       = 4 << 20
	maxLineComments = 30
)

// reading is a review in progress: what is reviewed, and each session's reply.
type reading struct {
	Version int          `json:"version"`
	Head    string       `json:"head"`
	Base    string       `json:"base"`
	Turns   []query.Turn `json:"turns"`
}

func (r *reading) costUSD() (sum float64) {
	for _, t := range r.Turns {
		sum += t.CostUSD
	}
	return sum
}

// opinion is a reviewer's reply.
type opinion struct {
	Summary  string              `json:"summary" jsonschema:"what the author most needs to know, in a few sentences"`
	Comments []forge.LineComment `json:"comments" jsonschema:"each about one line, by its number in the new version of the file"`
}

func (o *opinion) check() error {
	if strings.TrimSpace(o.Summary) == "" {
		return errors.New("the summary is empty")
	} else if len(o.Comments) > maxLineComments {
		return fmt.Errorf("give at most %d comments", maxLineComments)
	}
	return nil
}

// review has a read-only session review a pull request. No setup and no check is run.
func (w *worker) review(ctx context.Context) (o outcome, err error) {
	p, j, r := w.p, w.Job, reading{Version: stateVersion}
	journal := file{path: jobFile(w.Dir, j.ID, ".json")}
	if err := journal.load(&r); err != nil {
		return o, err
	}
	defer func() { o.CostUSD, o.Priced = r.costUSD(), true }()
	refs := "refs/autobuild/watch/" + j.ID + "/"
	if r.Head == "" {
		if r.Base, err = fetch(ctx, p, "refs/heads/"+j.Request.From, refs+"base"); err != nil {
			return o, err
		} else if r.Head, err = fetch(ctx, p, fmt.Sprintf("refs/pull/%d/head", j.Thread), refs+"head"); err != nil {
			return o, err
		}
	}
	diff, err1 := p.Repo.Run(ctx, "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", "--unified=3", "--inter-hunk-context=0",
		"--src-prefix=a/", "--dst-prefix=b/", r.Base+"..."+r.Head, "--")
	data := map[string]string{"Thread": j.Request.Prompt, "Guidance": w.Guidance}
	prompt, err2 := prompt.Render(p.Repo.Dir, reviewKind, data)
	_, err3 := p.Pool.Sweep(false, false, func(owner proc.Owner) bool { return p.Running(ctx, owner) }) // ends a killed worker's session
	if err := errors.Join(err1, err2, err3, journal.save(&r), p.IgnoreLogs(), p.Pool.Sandbox().Build(ctx, "", false, nil)); err != nil {
		return o, err
	}
	limit := budget.AtMost(j.BudgetUSD).Less(r.costUSD())
	reply, _, err := query.Ask(ctx, query.Asker{Root: p.Repo.Dir, Config: p.Config, Pool: p.Pool}, query.Question[opinion]{
		Kind: reviewKind, Name: j.ID, Commit: r.Head, Prompt: prompt, Data: data, Files: map[string]string{"pull.diff": text.Head(diff, diffLimit)},
		Check: (*opinion).check, Cap: limit, Earlier: r.Turns,
		Keep: func(t query.Turn) error {
			crash.Point("review-received")
			r.Turns = append(r.Turns, t)
			return journal.save(&r)
		},
	})
	if failure, ok := errors.AsType[*query.Failure](err); ok {
		o.Final, o.ResetAt = failure.Cause == store.NoResult || failure.Cause == store.ShareSpent, failure.ResetAt
	}
	if err == nil {
		o.Review = reply.on(r.Head, diff)
	}
	return o, err
}

// on makes the review to post. A forge takes a line comment only inside the diff, so the others go into the text.
func (o *opinion) on(commit, diff string) *forge.NewReview {
	review, shown := &forge.NewReview{Commit: commit}, hunks(diff)
	var elsewhere []forge.LineComment
	for _, c := range o.Comments {
		if strings.TrimSpace(c.Body) == "" {
			continue
		}
		c.Body = quote(c.Body)
		if slices.ContainsFunc(shown[c.Path], func(h hunk) bool { return c.Line >= h.first && c.Line < h.first+h.lines }) {
			review.Lines = append(review.Lines, c)
		} else {
			elsewhere = append(elsewhere, c)
		}
	}
	review.Body = strings.TrimSpace(fmt.Sprintf("A model's review of %s:\n\n%s\n\n%s", git.Short(commit), quote(o.Summary), text.Head(listLines(elsewhere), quoteLimit)))
	return review
}

// hunk is some lines of a file's new version.
type hunk struct{ first, lines int }

// hunks lists what a diff shows, by path.
func hunks(diff string) map[string][]hunk {
	header := regexp.MustCompile(`^@@ \S+ \+(\d+)(?:,(\d+))? @@`)
	shown, path, inHeader := map[string][]hunk{}, "", false
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "diff --git ") {
			inHeader = true
		} else if name, ok := strings.CutPrefix(line, "+++ "); ok && inHeader {
			name = strings.TrimRight(name, "\t\n")
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			path, inHeader = strings.TrimPrefix(name, "b/"), false
		} else if m := header.FindStringSubmatch(line); m != nil {
			h := hunk{lines: 1}
			if h.first, _ = strconv.Atoi(m[1]); m[2] != "" {
				h.lines, _ = strconv.Atoi(m[2])
			}
			shown[path] = append(shown[path], h)
		}
	}
	return shown
}
