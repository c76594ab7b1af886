package gitea

import (
	"context"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"autobuild/integrate/forge"
)

func (d *driver) BodyLimit() int { return 200_000 }

func (d *driver) Whoami(ctx context.Context) (string, error) {
	user, _, err := d.client(ctx).GetMyUserInfo()
	return loginOf(user), err
}

func (d *driver) CanWrite(ctx context.Context, login string) (bool, error) {
	access, _, err := d.client(ctx).CollaboratorPermission(d.Owner, d.Name, login)
	if forge.HasStatus(err, http.StatusForbidden) { // only a repository's administrators may ask
		return d.isAssignableWriter(ctx, login)
	}
	if err != nil || access == nil {
		return false, err
	}
	writing := []sdk.AccessMode{sdk.AccessModeWrite, sdk.AccessModeAdmin, sdk.AccessModeOwner}
	return slices.Contains(writing, access.Permission), nil
}

// isAssignableWriter goes by a repository's assignees, who are its writers unless it has teams.
// A team's readers are assignees too, so there only a review that Gitea calls official shows a writer.
func (d *driver) isAssignableWriter(ctx context.Context, login string) (bool, error) {
	_, _, err := d.client(ctx).GetRepoTeams(d.Owner, d.Name)
	mayHaveTeams := err == nil || forge.HasStatus(err, http.StatusForbidden)
	if mayHaveTeams {
		return false, nil
	}
	if !forge.HasStatus(err, http.StatusMethodNotAllowed) { // the answer for a person's own repository
		return false, err
	}
	assignees, err := d.assignees(ctx)
	return slices.Contains(assignees, login), err
}

// assignees returns the logins that an issue can be assigned to.
func (d *driver) assignees(ctx context.Context) ([]string, error) {
	users, _, err := d.client(ctx).GetAssignees(d.Owner, d.Name)
	if err != nil {
		return nil, err
	}
	var logins []string
	for _, user := range users {
		logins = append(logins, loginOf(user))
	}
	return logins, nil
}

func (d *driver) Styles(ctx context.Context) (map[forge.Style]bool, error) {
	repo, _, err := d.client(ctx).GetRepo(d.Owner, d.Name)
	if err != nil {
		return nil, err
	}
	return map[forge.Style]bool{
		forge.Merge:  repo.AllowMerge,
		forge.Squash: repo.AllowSquash,
		forge.Rebase: repo.AllowRebase,
	}, nil
}

func convertPR(p *sdk.PullRequest) forge.PR {
	pr := forge.PR{
		Number:   int(p.Index),
		URL:      p.HTMLURL,
		Body:     p.Body,
		State:    forge.State(p.State),
		Draft:    p.Draft,
		Conflict: forge.ConflictUnknown,
	}
	if p.Head != nil && p.Base != nil {
		// Ref stops naming the branch once that is deleted.
		pr.Head = p.Head.Name
		pr.HeadSHA = p.Head.Sha
		pr.Base = p.Base.Name
	}
	if p.HasMerged {
		pr.State = forge.StateMerged
	}
	if p.Mergeable {
		pr.Conflict = forge.ConflictNo
	}
	return pr
}

func (d *driver) PR(ctx context.Context, number int) (forge.PR, error) {
	p, _, err := d.client(ctx).GetPullRequest(d.Owner, d.Name, int64(number))
	if err != nil {
		return forge.PR{}, err
	}
	return convertPR(p), nil
}

func (d *driver) ListPRs(ctx context.Context, head string) ([]int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.indexNewPRs(ctx); err != nil {
		return nil, err
	}
	var numbers []int
	for number, branch := range d.heads {
		if branch == head {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// indexNewPRs reads the pull requests, newest first, back to those that it has read before.
// The list has nil for one that the server could not load. The caller holds d.mu.
func (d *driver) indexNewPRs(ctx context.Context) error {
	getPage := func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		options := sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateAll}
		return d.client(ctx).ListRepoPullRequests(d.Owner, d.Name, options)
	}
	known := func(p *sdk.PullRequest) bool { return p != nil && int(p.Index) <= d.newest }
	fresh, err := listUntil(getPage, known)
	if err != nil {
		return err
	}
	for _, p := range fresh {
		if p == nil {
			continue
		}
		d.newest = max(d.newest, int(p.Index))
		if p.Head != nil && p.Base != nil && p.Head.RepoID == p.Base.RepoID {
			d.heads[int(p.Index)] = p.Head.Name
		}
	}
	return nil
}

// draftPrefix starts the title of a draft. Gitea has no other mark for one.
const draftPrefix = "WIP: "

func (d *driver) CreatePR(ctx context.Context, pr forge.NewPR) (forge.PR, error) {
	option := sdk.CreatePullRequestOption{Head: pr.Head, Base: pr.Base, Title: pr.Title, Body: pr.Body}
	if pr.Draft {
		option.Title = draftPrefix + pr.Title
	}
	created, _, err := d.client(ctx).CreatePullRequest(d.Owner, d.Name, option)
	if err != nil {
		return forge.PR{}, err
	}
	return convertPR(created), nil
}

func (d *driver) EditPR(ctx context.Context, number int, edit forge.Edit) error {
	option := sdk.EditPullRequestOption{Base: edit.Base, Title: edit.Title}
	if edit.Title != "" {
		pr, err := d.PR(ctx, number)
		if err != nil {
			return err
		}
		if pr.Draft {
			option.Title = draftPrefix + edit.Title
		}
	}
	if edit.Body != "" {
		option.Body = &edit.Body
	}
	_, _, err := d.client(ctx).EditPullRequest(d.Owner, d.Name, int64(number), option)
	return err
}

func (d *driver) Merge(ctx context.Context, number int, head string, style forge.Style) error {
	option := sdk.MergePullRequestOption{
		Style:                  sdk.MergeStyle(style),
		HeadCommitId:           head,
		DeleteBranchAfterMerge: new(false),
	}
	// The SDK hides a refusal, but the transport has made it an error by then.
	_, _, err := d.client(ctx).MergePullRequest(d.Owner, d.Name, int64(number), option)
	return err
}

func (d *driver) Checks(ctx context.Context, sha string) ([]forge.Check, error) {
	history, err := list(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return d.client(ctx).ListStatuses(d.Owner, d.Name, sha, sdk.ListStatusesOption{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	latest := map[string]*sdk.Status{}
	for _, status := range history {
		if old := latest[status.Context]; old == nil || status.ID > old.ID {
			latest[status.Context] = status
		}
	}
	var checks []forge.Check
	for _, status := range latest {
		checks = append(checks, forge.Check{
			Name:        status.Context,
			Description: status.Description,
			URL:         d.absolute(status.TargetURL),
			State:       forge.CheckState(string(status.State)),
		})
	}
	return checks, nil
}

// absolute completes a link that lacks a host, as those of Gitea Actions do.
func (d *driver) absolute(link string) string {
	u, err := d.API.Parse(link)
	if err != nil || link == "" {
		return link
	}
	return u.String()
}

func (d *driver) Comments(ctx context.Context, number int) ([]forge.Feedback, error) {
	comments, err := list(func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		options := sdk.ListIssueCommentOptions{ListOptions: page}
		return d.client(ctx).ListIssueComments(d.Owner, d.Name, int64(number), options)
	})
	if err != nil {
		return nil, err
	}
	var all []forge.Feedback
	for _, comment := range comments {
		all = append(all, forge.Feedback{
			ID:     forge.FeedbackID(forge.KindComment, comment.ID),
			Kind:   forge.KindComment,
			Author: loginOf(comment.Poster),
			Body:   comment.Body,
			Time:   comment.Created,
		})
	}
	return all, nil
}

func (d *driver) Comment(ctx context.Context, number int, body string) error {
	option := sdk.CreateIssueCommentOption{Body: body}
	_, _, err := d.client(ctx).CreateIssueComment(d.Owner, d.Name, int64(number), option)
	return err
}

// listReviews includes the reviews that are only asked for, or not yet submitted.
func (d *driver) listReviews(ctx context.Context, number int) ([]*sdk.PullReview, error) {
	return list(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		options := sdk.ListPullReviewsOptions{ListOptions: page}
		return d.client(ctx).ListPullReviews(d.Owner, d.Name, int64(number), options)
	})
}

type submittedReview struct {
	*sdk.PullReview
	lines []*sdk.PullReviewComment
}

func (d *driver) submittedReviews(ctx context.Context, number int) ([]submittedReview, error) {
	reviews, err := d.listReviews(ctx, number)
	if err != nil {
		return nil, err
	}
	var submitted []submittedReview
	for _, review := range reviews {
		if review.State == sdk.ReviewStatePending || review.State == sdk.ReviewStateRequestReview {
			continue
		}
		var lines []*sdk.PullReviewComment
		if review.CodeCommentsCount != 0 {
			lines, _, err = d.client(ctx).ListPullReviewComments(d.Owner, d.Name, int64(number), review.ID)
			if err != nil {
				return nil, err
			}
		}
		submitted = append(submitted, submittedReview{review, lines})
	}
	return submitted, nil
}

func (d *driver) Reviews(ctx context.Context, number int) ([]forge.Feedback, error) {
	reviews, err := d.submittedReviews(ctx, number)
	if err != nil {
		return nil, err
	}
	var all []forge.Feedback
	for _, review := range reviews {
		all = append(all, forge.Feedback{
			ID:          forge.FeedbackID(forge.KindReview, review.ID),
			Kind:        forge.KindReview,
			Author:      loginOf(review.Reviewer),
			Body:        review.Body,
			Time:        review.Submitted,
			AsksChanges: review.State == sdk.ReviewStateRequestChanges && !review.Dismissed,
			Writer:      review.Official,
			Review:      review.ID,
			Verdict:     review.State != sdk.ReviewStateComment,
		})
		for _, line := range review.lines {
			all = append(all, forge.Feedback{
				ID:     forge.FeedbackID(forge.KindLineComment, line.ID),
				Kind:   forge.KindLineComment,
				Author: loginOf(line.Reviewer),
				Body:   line.Body,
				Time:   line.Created,
				Path:   line.Path,
				Line:   int(line.LineNum),
				Review: review.ID,
			})
		}
	}
	return all, nil
}

func (d *driver) Review(ctx context.Context, number int, review forge.NewReview) error {
	if err := d.deletePendingReviews(ctx, number); err != nil {
		return err
	}
	option := sdk.CreatePullReviewOptions{State: sdk.ReviewStateComment, CommitID: review.Commit, Body: review.Body}
	for _, line := range review.Lines {
		comment := sdk.CreatePullReviewComment{Path: line.Path, NewLineNum: int64(line.Line), Body: line.Body}
		option.Comments = append(option.Comments, comment)
	}
	_, _, err := d.client(ctx).CreatePullReview(d.Owner, d.Name, int64(number), option)
	return err
}

// deletePendingReviews clears up after a request that was cut short. That leaves
// its line comments in a pending review, and the next would add to them.
func (d *driver) deletePendingReviews(ctx context.Context, number int) error {
	me, err := d.Whoami(ctx)
	if err != nil {
		return err
	}
	reviews, err := d.listReviews(ctx, number)
	if err != nil {
		return err
	}
	for _, review := range reviews {
		if review.State != sdk.ReviewStatePending || loginOf(review.Reviewer) != me {
			continue
		}
		if _, err := d.client(ctx).DeletePullReview(d.Owner, d.Name, int64(number), review.ID); err != nil {
			return err
		}
	}
	return nil
}
