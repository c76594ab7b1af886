package github

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"autobuild/integrate/forge"
)

func (d *driver) BodyLimit() int { return 65536 }

type user struct{ Login string }

func (d *driver) Whoami(ctx context.Context) (string, error) {
	var me user
	err := d.get(ctx, d.apiURL+"/user", &me)
	return me.Login, err
}

func (d *driver) CanWrite(ctx context.Context, login string) (bool, error) {
	var access struct{ Permission string }
	err := d.get(ctx, d.url("/collaborators/%s/permission", url.PathEscape(login)), &access)
	return access.Permission == "write" || access.Permission == "admin", err
}

func (d *driver) Styles(ctx context.Context) (map[forge.Style]bool, error) {
	var allow struct {
		Merge  bool `json:"allow_merge_commit"`
		Squash bool `json:"allow_squash_merge"`
		Rebase bool `json:"allow_rebase_merge"`
	}
	if err := d.get(ctx, d.repoURL, &allow); err != nil {
		return nil, err
	}
	return map[forge.Style]bool{forge.Merge: allow.Merge, forge.Squash: allow.Squash, forge.Rebase: allow.Rebase}, nil
}

type pullRequest struct {
	Number         int
	URL            string `json:"html_url"`
	Body           string
	State          forge.State
	Merged, Draft  bool
	Mergeable      *bool
	MergeableState string `json:"mergeable_state"`
	Head, Base     struct{ Ref, SHA string }
}

func (p pullRequest) pr() forge.PR {
	pr := forge.PR{
		Number:   p.Number,
		URL:      p.URL,
		Body:     p.Body,
		State:    p.State,
		Head:     p.Head.Ref,
		HeadSHA:  p.Head.SHA,
		Base:     p.Base.Ref,
		Draft:    p.Draft,
		Conflict: p.conflict(),
		Held:     p.held(),
	}
	if p.Merged {
		pr.State = forge.StateMerged
	}
	return pr
}

func (p pullRequest) conflict() forge.Conflict {
	switch {
	case p.Mergeable == nil:
		return forge.ConflictUnknown
	case *p.Mergeable:
		return forge.ConflictNo
	}
	return forge.ConflictYes
}

// held says what stands in the way of a merge. Trying would not tell:
// GitHub lets an administrator's token merge past branch protection.
func (p pullRequest) held() string {
	switch {
	case p.Mergeable == nil:
		return "GitHub is still looking for conflicts"
	case !*p.Mergeable:
		return "it conflicts with its base"
	case p.MergeableState == "blocked":
		return "branch protection wants a check or a review"
	case p.MergeableState == "behind":
		return "branch protection wants it up to date with its base"
	case p.MergeableState == "draft":
		return "it is a draft"
	}
	return ""
}

func (d *driver) PR(ctx context.Context, number int) (forge.PR, error) {
	var p pullRequest
	if err := d.get(ctx, d.url("/pulls/%d", number), &p); err != nil {
		return forge.PR{}, err
	}
	return p.pr(), nil
}

func (d *driver) ListPRs(ctx context.Context, head string) ([]int, error) {
	query := url.Values{"state": {"all"}, "head": {d.owner + ":" + head}}
	found, err := list[pullRequest](ctx, d, d.url("/pulls"), query)
	if err != nil {
		return nil, err
	}
	var numbers []int
	for _, p := range found {
		if p.Head.Ref == head {
			numbers = append(numbers, p.Number)
		}
	}
	return numbers, nil
}

func (d *driver) CreatePR(ctx context.Context, pr forge.NewPR) (forge.PR, error) {
	fields := object{"head": pr.Head, "base": pr.Base, "title": pr.Title, "body": pr.Body, "draft": pr.Draft}
	var created pullRequest
	if err := d.send(ctx, http.MethodPost, d.url("/pulls"), fields, &created); err != nil {
		return forge.PR{}, err
	}
	return created.pr(), nil
}

func (d *driver) EditPR(ctx context.Context, number int, edit forge.Edit) error {
	fields := object{}
	if edit.Base != "" {
		fields["base"] = edit.Base
	}
	if edit.Title != "" {
		fields["title"] = edit.Title
	}
	if edit.Body != "" {
		fields["body"] = edit.Body
	}
	return d.send(ctx, http.MethodPatch, d.url("/pulls/%d", number), fields, nil)
}

func (d *driver) Merge(ctx context.Context, number int, head string, style forge.Style) error {
	fields := object{"sha": head, "merge_method": style}
	return d.send(ctx, http.MethodPut, d.url("/pulls/%d/merge", number), fields, nil)
}

type commitStatus struct {
	Context, State, Description string
	URL                         string `json:"target_url"`
}

type checkRun struct {
	Name, Conclusion string
	URL              string `json:"html_url"`
	Output           struct{ Title, Summary string }
}

// Checks joins GitHub's two kinds of check: commit statuses and check runs.
func (d *driver) Checks(ctx context.Context, sha string) ([]forge.Check, error) {
	type page struct {
		Statuses []commitStatus
		Runs     []checkRun `json:"check_runs"`
	}
	commit := d.url("/commits/%s", url.PathEscape(sha))
	statuses, err := listIn(ctx, d, commit+"/status", nil, func(p page) []commitStatus { return p.Statuses })
	if err != nil {
		return nil, err
	}
	latest := url.Values{"filter": {"latest"}}
	runs, err := listIn(ctx, d, commit+"/check-runs", latest, func(p page) []checkRun { return p.Runs })
	if err != nil {
		return nil, err
	}

	var checks []forge.Check
	for _, status := range statuses {
		checks = append(checks, forge.Check{
			Name:        status.Context,
			Description: status.Description,
			URL:         status.URL,
			State:       forge.CheckState(status.State),
		})
	}
	for _, run := range runs {
		output := strings.TrimSpace(run.Output.Title + "\n" + run.Output.Summary)
		checks = append(checks, forge.Check{
			Name:        run.Name,
			Description: cmp.Or(output, run.Conclusion),
			URL:         run.URL,
			State:       forge.CheckState(run.Conclusion),
		})
	}
	return checks, nil
}

// note is a comment, a line comment or a review.
type note struct {
	ID                int64
	Node              string `json:"node_id"`
	User              user
	Body, State, Path string
	Line              int
	Review            int64     `json:"pull_request_review_id"`
	Created           time.Time `json:"created_at"`
	Submitted         time.Time `json:"submitted_at"`
}

func (n note) feedback(kind forge.Kind) forge.Feedback {
	return forge.Feedback{
		ID:     forge.FeedbackID(kind, n.ID),
		Kind:   kind,
		Author: n.User.Login,
		Body:   n.Body,
		Time:   n.Created,
		Path:   n.Path,
		Line:   n.Line,
		Review: n.Review,
	}
}

func (d *driver) listComments(ctx context.Context, number int) ([]note, error) {
	return list[note](ctx, d, d.url("/issues/%d/comments", number), nil)
}

// listReviews returns a pull request's reviews, submitted or not, and its line comments.
func (d *driver) listReviews(ctx context.Context, number int) (reviews, lines []note, err error) {
	reviews, err = list[note](ctx, d, d.url("/pulls/%d/reviews", number), nil)
	if err != nil {
		return nil, nil, err
	}
	lines, err = list[note](ctx, d, d.url("/pulls/%d/comments", number), nil)
	return reviews, lines, err
}

func (d *driver) Comments(ctx context.Context, number int) ([]forge.Feedback, error) {
	comments, err := d.listComments(ctx, number)
	if err != nil {
		return nil, err
	}
	var all []forge.Feedback
	for _, comment := range comments {
		all = append(all, comment.feedback(forge.KindComment))
	}
	return all, nil
}

func (d *driver) Reviews(ctx context.Context, number int) ([]forge.Feedback, error) {
	reviews, lines, err := d.listReviews(ctx, number)
	if err != nil {
		return nil, err
	}
	var all []forge.Feedback
	unsent := map[int64]bool{}
	for _, review := range reviews {
		if review.State == "PENDING" {
			unsent[review.ID] = true
			continue
		}
		f := review.feedback(forge.KindReview)
		f.Time = review.Submitted
		f.Review = review.ID
		f.Verdict = review.State != "COMMENTED"
		f.AsksChanges = review.State == "CHANGES_REQUESTED"
		all = append(all, f)
	}
	for _, line := range lines {
		if !unsent[line.Review] {
			all = append(all, line.feedback(forge.KindLineComment))
		}
	}
	return all, nil
}

func (d *driver) Comment(ctx context.Context, number int, body string) error {
	return d.send(ctx, http.MethodPost, d.url("/issues/%d/comments", number), object{"body": body}, nil)
}

func (d *driver) Review(ctx context.Context, number int, review forge.NewReview) error {
	fields := object{
		"event":     "COMMENT",
		"commit_id": review.Commit,
		"body":      review.Body,
		"comments":  append([]forge.LineComment{}, review.Lines...), // a list, never null
	}
	return d.send(ctx, http.MethodPost, d.url("/pulls/%d/reviews", number), fields, nil)
}
