package giteatest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"autobuild/internal/testkit/forgetest"
)

var _ forgetest.Tracker = (*Repo)(nil)

// Token implements forgetest.Tracker.
func (r *Repo) Token(who forgetest.Who) string {
	r.t.Helper()
	if r.tokens[who] == "" {
		r.addUser(who)
	}
	return r.tokens[who]
}

// OpenIssue implements forgetest.Tracker.
func (r *Repo) OpenIssue(who forgetest.Who, title, body string) int {
	r.t.Helper()
	issue, resp, err := r.as(who).CreateIssue(r.owner, r.name, sdk.CreateIssueOption{Title: title, Body: body})
	r.check(issue, resp, err)
	return int(issue.Index)
}

// OpenPR implements forgetest.Tracker.
func (r *Repo) OpenPR(who forgetest.Who, branch, title string, fork bool) (number int) {
	r.t.Helper()
	if fork {
		r.check(r.as(who).CreateFork(r.owner, r.name, sdk.CreateForkOption{}))
		branch = r.Login(who) + ":" + branch
	}
	forgetest.Eventually(r.t, func() error {
		option := sdk.CreatePullRequestOption{Head: branch, Base: "main", Title: title}
		pr, _, err := r.as(who).CreatePullRequest(r.owner, r.name, option)
		if err == nil {
			number = int(pr.Index)
		}
		return err
	})
	return number
}

// CloseIssue implements forgetest.Tracker.
func (r *Repo) CloseIssue(number int) {
	r.t.Helper()
	option := sdk.EditIssueOption{State: new(sdk.StateClosed)}
	r.check(r.as(forgetest.Writer).EditIssue(r.owner, r.name, int64(number), option))
}

// Label implements forgetest.Tracker.
func (r *Repo) Label(who forgetest.Who, number int, name string) {
	r.t.Helper()
	c := r.as(who)
	labels, resp, err := c.ListRepoLabels(r.owner, r.name, sdk.ListLabelsOptions{})
	r.check(labels, resp, err)
	i := slices.IndexFunc(labels, func(l *sdk.Label) bool { return l.Name == name })
	if i < 0 {
		label, resp, err := c.CreateLabel(r.owner, r.name, sdk.CreateLabelOption{Name: name, Color: "#00aabb"})
		r.check(label, resp, err)
		i = len(labels)
		labels = append(labels, label)
	}
	resp, err = c.DeleteIssueLabel(r.owner, r.name, int64(number), labels[i].ID)
	r.check(nil, resp, err)
	r.check(c.AddIssueLabels(r.owner, r.name, int64(number), sdk.IssueLabelsOption{Labels: []int64{labels[i].ID}}))
}

// Unlabel implements forgetest.Tracker.
func (r *Repo) Unlabel(number int) {
	r.t.Helper()
	resp, err := r.as(forgetest.Writer).ClearIssueLabels(r.owner, r.name, int64(number))
	r.check(nil, resp, err)
}

// Block implements forgetest.Tracker.
func (r *Repo) Block(number, by int) {
	r.t.Helper()
	// The SDK leaves out the blocker's repository, which Gitea needs.
	address := fmt.Sprintf("%s/api/v1/repos/%s/%s/issues/%d/dependencies?token=%s",
		r.url, r.owner, r.name, number, r.Token(forgetest.Writer))
	blocker := fmt.Sprintf(`{"owner": %q, "repo": %q, "index": %d}`, r.owner, r.name, by)
	resp, err := http.Post(address, "application/json", strings.NewReader(blocker))
	r.check(nil, nil, err)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusCreated {
		r.t.Fatalf("gitea: adding a dependency: %s", resp.Status)
	}
}

// IsOpen reports whether an issue is open. Gitea closes one a moment after the push or merge that says so.
func (r *Repo) IsOpen(number int) bool {
	r.t.Helper()
	issue, resp, err := r.as(forgetest.Writer).GetIssue(r.owner, r.name, int64(number))
	r.check(issue, resp, err)
	return issue.State == sdk.StateOpen
}

// letTimePass waits until Gitea's clock, which counts seconds, can tell an edit from the thread's last change.
func (r *Repo) letTimePass(number int) {
	issue, resp, err := r.as(forgetest.Writer).GetIssue(r.owner, r.name, int64(number))
	r.check(issue, resp, err)
	time.Sleep(time.Until(issue.Updated.Add(3 * time.Second)))
}

// EditBody implements forgetest.Tracker.
func (r *Repo) EditBody(who forgetest.Who, number int, body string) {
	r.t.Helper()
	r.letTimePass(number)
	r.check(r.as(who).EditIssue(r.owner, r.name, int64(number), sdk.EditIssueOption{Body: &body}))
}

// Rename implements forgetest.Tracker.
func (r *Repo) Rename(who forgetest.Who, number int, title string) {
	r.t.Helper()
	r.check(r.as(who).EditIssue(r.owner, r.name, int64(number), sdk.EditIssueOption{Title: title}))
}

func (r *Repo) comments(number int) []*sdk.Comment {
	return all(r, func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		option := sdk.ListIssueCommentOptions{ListOptions: page}
		return r.as(forgetest.Writer).ListIssueComments(r.owner, r.name, int64(number), option)
	})
}

// EditComment implements forgetest.Tracker.
func (r *Repo) EditComment(who forgetest.Who, number int, body string) {
	r.t.Helper()
	r.letTimePass(number)
	comments := r.comments(number)
	latest := comments[len(comments)-1]
	r.check(r.as(who).EditIssueComment(r.owner, r.name, latest.ID, sdk.EditIssueCommentOption{Body: body}))
}

// Comments implements forgetest.Tracker.
func (r *Repo) Comments(number int) (said []string) {
	r.t.Helper()
	for _, c := range r.comments(number) {
		said = append(said, fmt.Sprintf("%s: %s", c.Poster.UserName, c.Body))
	}
	return said
}

// verdicts is reviewStates, the other way round.
var verdicts = map[sdk.ReviewStateType]forgetest.Verdict{
	sdk.ReviewStateApproved:       forgetest.Approve,
	sdk.ReviewStateRequestChanges: forgetest.RequestChanges,
	sdk.ReviewStateComment:        forgetest.Remark,
}

// Reviews implements forgetest.Tracker.
func (r *Repo) Reviews(number int) (reviews []forgetest.Review) {
	r.t.Helper()
	c := r.server.client(admin)
	listed := all(r, func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return c.ListPullReviews(r.owner, r.name, int64(number), sdk.ListPullReviewsOptions{ListOptions: page})
	})
	for _, got := range listed {
		review := forgetest.Review{Body: got.Reviewer.UserName + ": " + got.Body, Verdict: verdicts[got.State]}
		lines, resp, err := c.ListPullReviewComments(r.owner, r.name, int64(number), got.ID)
		r.check(lines, resp, err)
		for _, l := range lines {
			review.Lines = append(review.Lines, forgetest.LineComment{Path: l.Path, Line: int(l.LineNum), Body: l.Body})
		}
		reviews = append(reviews, review)
	}
	return reviews
}

// MakePrivate closes the repository to all but its collaborators.
func (r *Repo) MakePrivate() {
	r.t.Helper()
	r.check(r.server.client(admin).EditRepo(r.owner, r.name, sdk.EditRepoOption{Private: new(true)}))
}

// Delete deletes the repository. Create then makes an empty one in its place.
func (r *Repo) Delete() {
	r.t.Helper()
	resp, err := r.server.client(admin).DeleteRepo(r.owner, r.name)
	r.check(nil, resp, err)
}

// Create makes the repository, in which every account so far but Stranger may write.
func (r *Repo) Create() {
	r.t.Helper()
	r.check(r.server.client(admin).CreateRepo(sdk.CreateRepoOption{Name: r.name, DefaultBranch: "main"}))
	r.pushed.Store(false)
	for who := range r.tokens {
		r.admit(who)
	}
}
