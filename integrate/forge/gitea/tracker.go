package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"autobuild/integrate/forge"
)

func (d *driver) DefaultBranch(ctx context.Context) (string, error) {
	repo, _, err := d.client(ctx).GetRepo(d.Owner, d.Name)
	if err != nil {
		return "", err
	}
	return repo.DefaultBranch, nil
}

func (d *driver) Changed(ctx context.Context, since time.Time) (forge.Changes, error) {
	changes := forge.Changes{Updated: map[int]time.Time{}}
	issues, err := list(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		options := sdk.ListIssueOption{ListOptions: page, State: sdk.StateAll, Since: since.UTC()}
		issues, resp, err := d.client(ctx).ListRepoIssues(d.Owner, d.Name, options)
		if err == nil && page.Page == 1 {
			changes.Now, err = http.ParseTime(resp.Header.Get("Date"))
		}
		return issues, resp, err
	})
	for _, issue := range issues {
		changes.Updated[int(issue.Index)] = issue.Updated
	}
	return changes, err
}

// event is an entry of a timeline. The SDK's own type cannot read one that has a label.
type event struct {
	ID         int64
	Type, Body string
	User       *sdk.User
	Label      struct{ Name string }
	Review     int64     `json:"review_id"`
	Created    time.Time `json:"created_at"`
	Updated    time.Time `json:"updated_at"`
}

// timeline asks for no page, and so gets it all. Its pages come short where
// entries are hidden, and do not say how many there are.
func (d *driver) timeline(ctx context.Context, number int) ([]event, error) {
	address := d.API.JoinPath("api/v1/repos", d.Owner, d.Name, fmt.Sprintf("issues/%d/timeline", number))
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "token "+d.Token)
	resp, err := d.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var events []event
	err = json.NewDecoder(resp.Body).Decode(&events)
	return events, err
}

// thread is a forge.Thread that is being read.
type thread struct {
	forge.Thread
	reviewEditors map[int64][]string // by review, since only the timeline shows that one was edited
}

// editorsOf guesses who edited a text: if it changed after it was written, any writer.
func (t *thread) editorsOf(written, updated time.Time) []string {
	// Times are in whole seconds, and one write can straddle two.
	if updated.Sub(written) > time.Second {
		return t.Writers
	}
	return nil
}

func (d *driver) Thread(ctx context.Context, number int) (forge.Thread, error) {
	issue, _, err := d.client(ctx).GetIssue(d.Owner, d.Name, int64(number))
	if err != nil {
		return forge.Thread{}, err
	}
	events, err := d.timeline(ctx, number)
	if err != nil {
		return forge.Thread{}, err
	}
	writers, err := d.assignees(ctx)
	if err != nil {
		return forge.Thread{}, err
	}
	t := &thread{reviewEditors: map[int64][]string{}}
	t.Thread = forge.Thread{
		Post:    forge.Post{ID: forge.OpeningID, Author: loginOf(issue.Poster), Body: issue.Body, Time: issue.Created},
		Number:  number,
		URL:     issue.HTMLURL,
		Title:   issue.Title,
		Open:    issue.State == sdk.StateOpen,
		Writers: writers,
	}
	for _, label := range issue.Labels {
		t.Labels = append(t.Labels, forge.Label{Name: label.Name})
	}

	lastEvent := issue.Created
	for _, e := range events {
		t.addEvent(e)
		if e.Created.After(lastEvent) {
			lastEvent = e.Created
		}
	}
	// An edit of the body is the change that leaves no entry.
	t.Editors = append(t.Editors, t.editorsOf(lastEvent, issue.Updated)...)

	if issue.PullRequest != nil {
		if err := d.addPull(ctx, t); err != nil {
			return forge.Thread{}, err
		}
		if err := d.addReviews(ctx, t); err != nil {
			return forge.Thread{}, err
		}
	}
	return t.Thread, nil
}

func (t *thread) addEvent(e event) {
	by := loginOf(e.User)
	switch e.Type {
	case "label":
		if e.Body == "1" { // added, not removed
			t.SetLabel(e.ID, e.Label.Name, by, e.Created)
		}
	case "change_title":
		t.Editors = append(t.Editors, by)
	case "review":
		t.reviewEditors[e.Review] = t.editorsOf(e.Created, e.Updated)
	case "comment":
		t.Posts = append(t.Posts, forge.Post{
			ID:      forge.FeedbackID(forge.KindComment, e.ID),
			Author:  by,
			Body:    e.Body,
			Time:    e.Created,
			Editors: t.editorsOf(e.Created, e.Updated),
		})
	}
}

func (d *driver) addPull(ctx context.Context, t *thread) error {
	p, _, err := d.client(ctx).GetPullRequest(d.Owner, d.Name, int64(t.Number))
	if err != nil {
		return err
	}
	if p.Head == nil || p.Base == nil {
		return fmt.Errorf("pull request %d has no branches: %w", t.Number, forge.ErrNotFound)
	}
	t.Pull = &forge.Pull{Draft: p.Draft, Fork: p.Head.RepoID != p.Base.RepoID}
	if t.Pull.Fork && p.Head.Repository != nil {
		t.Pull.ForkOwner = loginOf(p.Head.Repository.Owner)
	}
	return nil
}

func (d *driver) addReviews(ctx context.Context, t *thread) error {
	reviews, err := d.submittedReviews(ctx, t.Number)
	if err != nil {
		return err
	}
	for _, review := range reviews {
		t.Posts = append(t.Posts, forge.Post{
			ID:       forge.FeedbackID(forge.KindReview, review.ID),
			Author:   loginOf(review.Reviewer),
			Body:     review.Body,
			Time:     review.Submitted,
			Approves: review.State == sdk.ReviewStateApproved,
			Editors:  t.reviewEditors[review.ID],
		})
		for _, line := range review.lines {
			t.Posts = append(t.Posts, forge.Post{
				ID:      forge.FeedbackID(forge.KindLineComment, line.ID),
				Author:  loginOf(line.Reviewer),
				Body:    line.Body,
				Time:    line.Created,
				Path:    line.Path,
				Line:    int(line.LineNum),
				Editors: t.editorsOf(line.Created, line.Updated),
			})
		}
	}
	return nil
}
