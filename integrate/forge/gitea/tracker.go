package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"autobuild/integrate/forge"
)

func (g *gitea) DefaultBranch(ctx context.Context) (string, error) {
	r, _, err := g.client(ctx).GetRepo(g.Owner, g.Name)
	if err != nil {
		return "", err
	}
	return r.DefaultBranch, nil
}

func (g *gitea) Changed(ctx context.Context, since time.Time) (forge.Changes, error) {
	changes := forge.Changes{Updated: map[int]time.Time{}}
	issues, err := giteaPages(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		issues, resp, err := g.client(ctx).ListRepoIssues(g.Owner, g.Name, sdk.ListIssueOption{ListOptions: page, State: sdk.StateAll, Since: since.UTC()})
		if err == nil && page.Page == 1 {
			changes.Now, err = http.ParseTime(resp.Header.Get("Date"))
		}
		return issues, resp, err
	}, nil)
	for _, issue := range issues {
		changes.Updated[int(issue.Index)] = issue.Updated
	}
	return changes, err
}

// giteaEvent is an entry of a timeline. The SDK's own type cannot read one that has a label.
type giteaEvent struct {
	ID         int64
	Type, Body string
	User       *sdk.User
	Label      struct{ Name string }
	Review     int64     `json:"review_id"`
	Created    time.Time `json:"created_at"`
	Updated    time.Time `json:"updated_at"`
}

// timeline asks for no page, and so gets it all. Its pages come short where entries are hidden, and do not say how many there are.
func (g *gitea) timeline(ctx context.Context, number int) (events []giteaEvent, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, g.API.JoinPath("api/v1/repos", g.Owner, g.Name, fmt.Sprintf("issues/%d/timeline", number)).String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "token "+g.Token)
	resp, err := g.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	err = json.NewDecoder(resp.Body).Decode(&events)
	return events, err
}

func (g *gitea) Thread(ctx context.Context, number int) (forge.Thread, error) {
	c := g.client(ctx)
	issue, _, err := c.GetIssue(g.Owner, g.Name, int64(number))
	if err != nil {
		return forge.Thread{}, err
	}
	events, err := g.timeline(ctx, number)
	if err != nil {
		return forge.Thread{}, err
	}
	users, _, err := c.GetAssignees(g.Owner, g.Name)
	if err != nil {
		return forge.Thread{}, err
	}
	t := forge.Thread{Number: number, Title: issue.Title, Open: issue.State == sdk.StateOpen}
	for _, u := range users {
		t.Writers = append(t.Writers, giteaLogin(u))
	}
	// Times are in whole seconds, and one write can straddle two.
	editors := func(written, updated time.Time) []string {
		if updated.Sub(written) > time.Second {
			return t.Writers
		}
		return nil
	}
	t.Post = forge.Post{ID: forge.OpeningID, Author: giteaLogin(issue.Poster), Body: issue.Body, Time: issue.Created}
	for _, l := range issue.Labels {
		t.Labels = append(t.Labels, forge.Label{Name: l.Name})
	}
	explained, reviewEditors := issue.Created, map[int64][]string{}
	for _, e := range events {
		explained = slices.MaxFunc([]time.Time{explained, e.Created}, time.Time.Compare)
		switch by := giteaLogin(e.User); {
		case e.Type == "label" && e.Body == "1":
			t.SetLabel(e.ID, e.Label.Name, by, e.Created)
		case e.Type == "change_title":
			t.Editors = append(t.Editors, by)
		case e.Type == "review":
			reviewEditors[e.Review] = editors(e.Created, e.Updated)
		case e.Type == "comment":
			t.Posts = append(t.Posts, forge.Post{ID: forge.FeedbackID(forge.KindComment, e.ID), Author: by, Body: e.Body, Time: e.Created, Editors: editors(e.Created, e.Updated)})
		}
	}
	// An edit of the body is the change that leaves no entry.
	t.Editors = append(t.Editors, editors(explained, issue.Updated)...)
	if issue.PullRequest != nil {
		err = g.addPull(ctx, &t, reviewEditors, editors)
	}
	return t, err
}

func (g *gitea) addPull(ctx context.Context, t *forge.Thread, reviewEditors map[int64][]string, editors func(written, updated time.Time) []string) error {
	c, number := g.client(ctx), int64(t.Number)
	p, _, err := c.GetPullRequest(g.Owner, g.Name, number)
	if err != nil {
		return err
	} else if p.Head == nil || p.Base == nil {
		return fmt.Errorf("pull request %d has no branches: %w", number, forge.ErrNotFound)
	}
	t.Pull = &forge.Pull{Draft: p.Draft, Fork: p.Head.RepoID != p.Base.RepoID}
	if t.Pull.Fork && p.Head.Repository != nil {
		t.Pull.ForkOwner = giteaLogin(p.Head.Repository.Owner)
	}
	reviews, err := g.listReviews(ctx, number)
	for _, r := range reviews {
		if r.State == sdk.ReviewStatePending || r.State == sdk.ReviewStateRequestReview {
			continue
		}
		t.Posts = append(t.Posts, forge.Post{
			ID: forge.FeedbackID(forge.KindReview, r.ID), Author: giteaLogin(r.Reviewer), Body: r.Body, Time: r.Submitted,
			Approves: r.State == sdk.ReviewStateApproved, Editors: reviewEditors[r.ID],
		})
		if r.CodeCommentsCount == 0 {
			continue
		}
		lines, _, err := c.ListPullReviewComments(g.Owner, g.Name, number, r.ID)
		if err != nil {
			return err
		}
		for _, l := range lines {
			t.Posts = append(t.Posts, forge.Post{
				ID: forge.FeedbackID(forge.KindLineComment, l.ID), Author: giteaLogin(l.Reviewer), Body: l.Body, Time: l.Created,
				Path: l.Path, Line: int(l.LineNum), Editors: editors(l.Created, l.Updated),
			})
		}
	}
	return err
}

func (g *gitea) listReviews(ctx context.Context, number int64) ([]*sdk.PullReview, error) {
	return giteaPages(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return g.client(ctx).ListPullReviews(g.Owner, g.Name, number, sdk.ListPullReviewsOptions{ListOptions: page})
	}, nil)
}

func (g *gitea) Review(ctx context.Context, number int, review forge.NewReview) error {
	me, err := g.Whoami(ctx)
	if err != nil {
		return err
	}
	// A request that was cut short leaves its line comments in a pending review, and the next would add to them.
	reviews, err := g.listReviews(ctx, int64(number))
	for _, r := range reviews {
		if err == nil && r.State == sdk.ReviewStatePending && giteaLogin(r.Reviewer) == me {
			_, err = g.client(ctx).DeletePullReview(g.Owner, g.Name, int64(number), r.ID)
		}
	}
	if err != nil {
		return err
	}
	option := sdk.CreatePullReviewOptions{State: sdk.ReviewStateComment, CommitID: review.Commit, Body: review.Body}
	for _, l := range review.Lines {
		option.Comments = append(option.Comments, sdk.CreatePullReviewComment{Path: l.Path, NewLineNum: int64(l.Line), Body: l.Body})
	}
	_, _, err = g.client(ctx).CreatePullReview(g.Owner, g.Name, int64(number), option)
	return err
}
