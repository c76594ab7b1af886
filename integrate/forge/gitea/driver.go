package gitea

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"

	sdk "code.gitea.io/sdk/gitea"

	"autobuild/integrate/forge"
)

const giteaPageSize = 50

type gitea struct {
	forge.Site
	http *http.Client

	// Gitea cannot list pull requests by head, so they are read once and indexed.
	mu     sync.Mutex
	heads  map[int]string // of the pull requests that are not from forks
	newest int
}

// NewDriver makes the driver for one repository.
func (Host) NewDriver(s forge.Site, t http.RoundTripper) (forge.Driver, error) {
	return &gitea{Site: s, http: &http.Client{Transport: t}, heads: map[int]string{}}, nil
}

func (g *gitea) BodyLimit() int { return 200_000 }

// client makes a client for one call, because the SDK keeps the context in it.
func (g *gitea) client(ctx context.Context) *sdk.Client {
	// With the version check off, nothing here can fail.
	c, _ := sdk.NewClient(g.API.String(), sdk.SetGiteaVersion(""), sdk.SetContext(ctx),
		sdk.SetHTTPClient(g.http), sdk.SetToken(g.Token), sdk.SetUserAgent("autobuild"))
	return c
}

// giteaPages reads a list until it ends, or until a page ends with an item that is enough.
func giteaPages[T any](list func(sdk.ListOptions) ([]T, *sdk.Response, error), enough func(T) bool) ([]T, error) {
	var all []T
	for n := 1; ; n++ {
		page, resp, err := list(sdk.ListOptions{Page: n, PageSize: giteaPageSize})
		if err != nil || len(page) == 0 {
			return all, err
		}
		all = append(all, page...)
		// Some lists have a count but no Link.
		total, _ := strconv.Atoi(resp.Header.Get("X-Total-Count"))
		if (resp.NextPage == 0 && len(all) >= total) || (enough != nil && enough(page[len(page)-1])) {
			return all, nil
		}
	}
}

func (g *gitea) Whoami(ctx context.Context) (string, error) {
	user, _, err := g.client(ctx).GetMyUserInfo()
	return giteaLogin(user), err
}

func giteaLogin(user *sdk.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}

func giteaPR(p *sdk.PullRequest, _ *sdk.Response, err error) (forge.PR, error) {
	if err != nil {
		return forge.PR{}, err
	}
	pr := forge.PR{Number: int(p.Index), URL: p.HTMLURL, Body: p.Body, State: forge.State(p.State), Draft: p.Draft, Conflict: forge.ConflictUnknown}
	if p.Head != nil && p.Base != nil {
		// Ref stops naming the branch once that is deleted.
		pr.Head, pr.HeadSHA, pr.Base = p.Head.Name, p.Head.Sha, p.Base.Name
	}
	if p.HasMerged {
		pr.State = forge.StateMerged
	}
	if p.Mergeable {
		pr.Conflict = forge.ConflictNo
	}
	return pr, nil
}

func (g *gitea) PR(ctx context.Context, number int) (forge.PR, error) {
	return giteaPR(g.client(ctx).GetPullRequest(g.Owner, g.Name, int64(number)))
}

func (g *gitea) ListPRs(ctx context.Context, head string) ([]int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	fresh, err := giteaPages(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return g.client(ctx).ListRepoPullRequests(g.Owner, g.Name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateAll})
	}, func(p *sdk.PullRequest) bool { return p != nil && int(p.Index) <= g.newest })
	if err != nil {
		return nil, err
	}
	for _, p := range fresh {
		if p == nil { // one that the server could not load
			continue
		}
		g.newest = max(g.newest, int(p.Index))
		if p.Head != nil && p.Base != nil && p.Head.RepoID == p.Base.RepoID {
			g.heads[int(p.Index)] = p.Head.Name
		}
	}
	var numbers []int
	for number, branch := range g.heads {
		if branch == head {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

func (g *gitea) CreatePR(ctx context.Context, pr forge.NewPR) (forge.PR, error) {
	if pr.Draft {
		pr.Title = "WIP: " + pr.Title
	}
	return giteaPR(g.client(ctx).CreatePullRequest(g.Owner, g.Name,
		sdk.CreatePullRequestOption{Head: pr.Head, Base: pr.Base, Title: pr.Title, Body: pr.Body}))
}

func (g *gitea) EditPR(ctx context.Context, number int, edit forge.Edit) error {
	option := sdk.EditPullRequestOption{Base: edit.Base}
	if edit.Body != "" {
		option.Body = &edit.Body
	}
	_, _, err := g.client(ctx).EditPullRequest(g.Owner, g.Name, int64(number), option)
	return err
}

func (g *gitea) Checks(ctx context.Context, sha string) ([]forge.Check, error) {
	history, err := giteaPages(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return g.client(ctx).ListStatuses(g.Owner, g.Name, sha, sdk.ListStatusesOption{ListOptions: page})
	}, nil)
	latest := map[string]*sdk.Status{}
	for _, s := range history {
		if old := latest[s.Context]; old == nil || s.ID > old.ID {
			latest[s.Context] = s
		}
	}
	var checks []forge.Check
	for _, s := range latest {
		// Gitea Actions gives links without a host.
		if link, err := g.API.Parse(s.TargetURL); err == nil && s.TargetURL != "" {
			s.TargetURL = link.String()
		}
		checks = append(checks, forge.Check{Name: s.Context, Description: s.Description, URL: s.TargetURL, State: forge.CheckState(string(s.State))})
	}
	return checks, err
}

func (g *gitea) Comments(ctx context.Context, number int) ([]forge.Feedback, error) {
	comments, err := giteaPages(func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return g.client(ctx).ListIssueComments(g.Owner, g.Name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
	}, nil)
	var all []forge.Feedback
	for _, c := range comments {
		all = append(all, forge.Feedback{ID: forge.FeedbackID(forge.KindComment, c.ID), Kind: forge.KindComment, Author: giteaLogin(c.Poster), Body: c.Body, Time: c.Created})
	}
	return all, err
}

func (g *gitea) Reviews(ctx context.Context, number int) ([]forge.Feedback, error) {
	reviews, err := giteaPages(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return g.client(ctx).ListPullReviews(g.Owner, g.Name, int64(number), sdk.ListPullReviewsOptions{ListOptions: page})
	}, nil)
	if err != nil {
		return nil, err
	}
	var all []forge.Feedback
	for _, r := range reviews {
		if r.State == sdk.ReviewStatePending || r.State == sdk.ReviewStateRequestReview {
			continue
		}
		all = append(all, forge.Feedback{
			ID: forge.FeedbackID(forge.KindReview, r.ID), Kind: forge.KindReview, Author: giteaLogin(r.Reviewer), Body: r.Body, Time: r.Submitted,
			AsksChanges: r.State == sdk.ReviewStateRequestChanges && !r.Dismissed,
			Writer:      r.Official, Review: r.ID, Verdict: r.State != sdk.ReviewStateComment,
		})
		if r.CodeCommentsCount == 0 {
			continue
		}
		lines, _, err := g.client(ctx).ListPullReviewComments(g.Owner, g.Name, int64(number), r.ID)
		if err != nil {
			return nil, err
		}
		for _, c := range lines {
			all = append(all, forge.Feedback{
				ID: forge.FeedbackID(forge.KindLineComment, c.ID), Kind: forge.KindLineComment, Author: giteaLogin(c.Reviewer), Body: c.Body,
				Time: c.Created, Path: c.Path, Line: int(c.LineNum), Review: r.ID,
			})
		}
	}
	return all, nil
}

func (g *gitea) CanWrite(ctx context.Context, login string) (bool, error) {
	c := g.client(ctx)
	access, _, err := c.CollaboratorPermission(g.Owner, g.Name, login)
	if err == nil {
		return access != nil && slices.Contains([]sdk.AccessMode{sdk.AccessModeWrite, sdk.AccessModeAdmin, sdk.AccessModeOwner}, access.Permission), nil
	}
	if !forge.HasStatus(err, http.StatusForbidden) {
		return false, err
	}
	// Only a repository's administrators may ask that. Its assignees are its
	// writers, unless it has teams, whose readers are assignees too: then only
	// a review that Gitea calls official shows a writer.
	if _, _, err := c.GetRepoTeams(g.Owner, g.Name); err == nil || forge.HasStatus(err, http.StatusForbidden) {
		return false, nil
	} else if !forge.HasStatus(err, http.StatusMethodNotAllowed) {
		return false, err
	}
	assignees, _, err := c.GetAssignees(g.Owner, g.Name)
	return slices.ContainsFunc(assignees, func(u *sdk.User) bool { return giteaLogin(u) == login }), err
}

func (g *gitea) Comment(ctx context.Context, number int, body string) error {
	_, _, err := g.client(ctx).CreateIssueComment(g.Owner, g.Name, int64(number), sdk.CreateIssueCommentOption{Body: body})
	return err
}

func (g *gitea) Styles(ctx context.Context) (map[forge.Style]bool, error) {
	r, _, err := g.client(ctx).GetRepo(g.Owner, g.Name)
	if err != nil {
		return nil, err
	}
	return map[forge.Style]bool{forge.Merge: r.AllowMerge, forge.Squash: r.AllowSquash, forge.Rebase: r.AllowRebase}, nil
}

func (g *gitea) Merge(ctx context.Context, number int, head string, style forge.Style) error {
	// The SDK hides a refusal, but the transport has made it an error by then.
	_, _, err := g.client(ctx).MergePullRequest(g.Owner, g.Name, int64(number),
		sdk.MergePullRequestOption{Style: sdk.MergeStyle(style), HeadCommitId: head, DeleteBranchAfterMerge: new(false)})
	return err
}
