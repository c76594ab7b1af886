package watch

import (
	"context"
	"errors"
	"fmt"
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
	reviewKind      = "review" // names its prompt and its sessions
	diffLimit       = 4 << 20
	maxLineComments = 30
)

// reviewProgress is stored while a review goes on, so that a kill repeats no paid session.
// It has what is reviewed, and each session's reply.
type reviewProgress struct {
	Version int          `json:"version"`
	Head    string       `json:"head"`
	Base    string       `json:"base"`
	Turns   []query.Turn `json:"turns"`
}

func (r *reviewProgress) costUSD() float64 {
	sum := 0.0
	for _, t := range r.Turns {
		sum += t.CostUSD
	}
	return sum
}

// reviewReply is what the reviewer answers.
type reviewReply struct {
	Summary string `json:"summary" jsonschema:"what the author most needs to know, in a few sentences"`

	Comments comments `json:"comments" jsonschema:"each about one line, by its number in the new version of the file"`
}

// comments keeps the line with its tag short.
type comments = []forge.LineComment

func (r *reviewReply) check() error {
	if strings.TrimSpace(r.Summary) == "" {
		return errors.New("the summary is empty")
	}
	if len(r.Comments) > maxLineComments {
		return fmt.Errorf("give at most %d comments", maxLineComments)
	}
	return nil
}

// review has a read-only session review a pull request. No setup and no check is run.
func (w *worker) review(ctx context.Context) (outcome, error) {
	progress := &reviewProgress{Version: stateVersion}
	file := &jsonFile{path: jobFile(w.Dir, w.Job.ID, reviewExt)}
	if err := file.load(progress); err != nil {
		return outcome{}, err
	}
	review, err := w.askForReview(ctx, progress, file)
	o := outcome{CostUSD: progress.costUSD(), Priced: true, Review: review}
	if failure, ok := errors.AsType[*query.Failure](err); ok {
		o.Final = failure.Cause == store.NoResult || failure.Cause == store.ShareSpent
		o.ResetAt = failure.ResetAt
	}
	return o, err
}

// askForReview carries on from progress, and saves it in file after each session.
func (w *worker) askForReview(ctx context.Context, progress *reviewProgress, file *jsonFile) (*forge.NewReview, error) {
	p := w.p
	if progress.Head == "" {
		if err := w.fetchPull(ctx, progress); err != nil {
			return nil, err
		}
	}
	diff, diffErr := w.diff(ctx, progress.Base, progress.Head)
	data := map[string]string{"Thread": w.Job.Request.Prompt, "Guidance": w.Guidance}
	rendered, renderErr := prompt.Render(p.Repo.Dir, reviewKind, data)
	if err := errors.Join(diffErr, renderErr, file.save(progress), w.prepareForSession(ctx)); err != nil {
		return nil, err
	}

	asker := query.Asker{Root: p.Repo.Dir, Config: p.Config, Pool: p.Pool}
	reply, _, err := query.Ask(ctx, asker, query.Question[reviewReply]{
		Kind:    reviewKind,
		Name:    w.Job.ID,
		Commit:  progress.Head,
		Prompt:  rendered,
		Data:    data,
		Files:   map[string]string{"pull.diff": text.Head(diff, diffLimit)},
		Check:   (*reviewReply).check,
		Cap:     budget.AtMost(w.Job.BudgetUSD).Less(progress.costUSD()),
		Earlier: progress.Turns,
		Keep: func(t query.Turn) error {
			crash.Point("review-received")
			progress.Turns = append(progress.Turns, t)
			return file.save(progress)
		},
	})
	if err != nil {
		return nil, err
	}
	return reply.toPost(progress.Head, diff), nil
}

// fetchPull fixes the two commits between which the pull request is reviewed.
func (w *worker) fetchPull(ctx context.Context, progress *reviewProgress) error {
	refs := refPrefix + w.Job.ID + "/"
	var err error
	progress.Base, err = fetch(ctx, w.p, "refs/heads/"+w.Job.Request.From, refs+"base")
	if err != nil {
		return err
	}
	progress.Head, err = fetch(ctx, w.p, fmt.Sprintf("refs/pull/%d/head", w.Job.Thread), refs+"head")
	return err
}

// diff is what a forge shows for a pull request, whatever the user's settings for git.
func (w *worker) diff(ctx context.Context, base, head string) (string, error) {
	return w.p.Repo.Run(ctx, "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames",
		"--unified=3", "--inter-hunk-context=0", "--src-prefix=a/", "--dst-prefix=b/", base+"..."+head, "--")
}

// prepareForSession ends the session of a worker that was killed, has git ignore the logs, and builds the sandbox.
func (w *worker) prepareForSession(ctx context.Context) error {
	p := w.p
	_, sweepErr := p.Pool.Sweep(false, false, func(owner proc.Owner) bool { return p.Running(ctx, owner) })
	return errors.Join(sweepErr, p.IgnoreLogs(), p.Pool.Sandbox().Build(ctx, "", false, nil))
}

// toPost makes the review to post. A forge takes a line comment only inside the diff, so the others go into the text.
func (r *reviewReply) toPost(commit, diff string) *forge.NewReview {
	shown := parseHunks(diff)
	var inside, outside []forge.LineComment
	for _, c := range r.Comments {
		if strings.TrimSpace(c.Body) == "" {
			continue
		}
		c.Body = quote(c.Body)
		if shown.contain(c.Path, c.Line) {
			inside = append(inside, c)
		} else {
			outside = append(outside, c)
		}
	}
	body := fmt.Sprintf("A model's review of %s:\n\n%s\n\n%s",
		git.Short(commit), quote(r.Summary), text.Head(listLines(outside), quoteLimit))
	return &forge.NewReview{Commit: commit, Body: strings.TrimSpace(body), Lines: inside}
}
