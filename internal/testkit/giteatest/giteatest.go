// Package giteatest gives tests repositories on a real Gitea, which is started
// once for each test binary, as an unprivileged user.
package giteatest

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/tools"
)

const pageSize = 50

var repos atomic.Int64

// Repo is a repository with accounts, and a loopback port, of its own.
type Repo struct {
	forgetest.Network
	t      testing.TB
	server *server
	url    string
	owner  string
	name   string
	tokens map[forgetest.Who]string
	pushed atomic.Bool
}

var _ forgetest.Repo = (*Repo)(nil)

func (s *server) client(login string) *sdk.Client {
	// With the version check off, nothing here can fail.
	c, _ := sdk.NewClient("http://127.0.0.1", sdk.SetGiteaVersion(""), sdk.SetBasicAuth(login, password),
		sdk.SetHTTPClient(&http.Client{Transport: s.transport}))
	return c
}

// New makes a repository, and starts Gitea if this is the first.
func New(t testing.TB) *Repo {
	t.Helper()
	tools.Path(t, "gitea")
	s, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	r := &Repo{
		t:      t,
		server: s,
		owner:  admin,
		name:   fmt.Sprint("app", repos.Add(1)),
		tokens: map[forgetest.Who]string{},
	}
	r.Create()
	for _, who := range []forgetest.Who{forgetest.Bot, forgetest.Writer, forgetest.Stranger} {
		r.addUser(who)
	}
	front := httptest.NewServer(r.Wrap(r.proxy()))
	t.Cleanup(front.Close)
	r.url = front.URL
	return r
}

func (r *Repo) addUser(who forgetest.Who) {
	login := r.Login(who)
	r.check(r.server.client(admin).AdminCreateUser(sdk.CreateUserOption{
		Username: login, Email: login + "@example.invalid", Password: password, MustChangePassword: new(false),
	}))
	token, resp, err := r.as(who).CreateAccessToken(sdk.CreateAccessTokenOption{
		Name: "test", Scopes: []sdk.AccessTokenScope{"write:repository", "write:issue", "read:user"},
	})
	r.check(token, resp, err)
	r.tokens[who] = token.Token
	r.admit(who)
}

func (r *Repo) admit(who forgetest.Who) {
	if who == forgetest.Stranger {
		return
	}
	option := sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeWrite)}
	resp, err := r.server.client(admin).AddCollaborator(r.owner, r.name, r.Login(who), option)
	r.check(nil, resp, err)
}

// proxy forwards to Gitea. It holds back the reply to the first push until
// Gitea has digested it, because an empty repository has no pull request API.
func (r *Repo) proxy() http.Handler {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1"})
	forward.Transport = r.server.transport
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		forward.ServeHTTP(w, req)
		// Before a large push, git tries its login with a request of four bytes.
		isPush := strings.HasSuffix(req.URL.Path, "/git-receive-pack") && req.ContentLength != 4
		if !isPush || r.pushed.Swap(true) {
			return
		}
		err := forgetest.Poll(func() error {
			_, _, err := r.server.client(admin).ListRepoPullRequests(r.owner, r.name, sdk.ListPullRequestsOptions{})
			return err
		})
		if err != nil {
			r.t.Errorf("after the first push: %v", err)
		}
	})
}

func (r *Repo) check(_ any, _ *sdk.Response, err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("gitea: %v", err)
	}
}

func (r *Repo) as(who forgetest.Who) *sdk.Client { return r.server.client(r.Login(who)) }

// MoveToOrganisation gives the repository, and so RemoteURL, to an
// organisation in which Stranger is on a team that can only read.
func (r *Repo) MoveToOrganisation() {
	r.t.Helper()
	c := r.server.client(admin)
	org := r.name + "-org"
	r.check(c.CreateOrg(sdk.CreateOrgOption{Name: org}))
	team, resp, err := c.CreateTeam(org, sdk.CreateTeamOption{
		Name: "readers", Permission: sdk.AccessModeRead, Units: []sdk.RepoUnitType{sdk.RepoUnitCode, sdk.RepoUnitPulls},
	})
	r.check(team, resp, err)
	resp, err = c.AddTeamMember(team.ID, r.Login(forgetest.Stranger))
	r.check(nil, resp, err)
	r.check(c.TransferRepo(r.owner, r.name, sdk.TransferRepoOption{NewOwner: org, TeamIDs: &[]int64{team.ID}}))
	r.owner = org
}

// Kind implements forgetest.Repo.
func (r *Repo) Kind() string { return "gitea" }

// RemoteURL implements forgetest.Repo.
func (r *Repo) RemoteURL() string { return r.url + "/" + r.owner + "/" + r.name + ".git" }

// Login implements forgetest.Repo.
func (r *Repo) Login(who forgetest.Who) string { return r.name + "-" + string(who) }

// Env implements forgetest.Repo.
func (r *Repo) Env(who forgetest.Who) []string {
	login := forgetest.GitEnv(r.t, r.Login(who), r.tokens[who])
	return append(login, "GITEA_SERVER_URL="+r.url, "GITEA_TOKEN="+r.tokens[who])
}

// SetStatus implements forgetest.Repo.
func (r *Repo) SetStatus(sha, name, state, description string) {
	r.t.Helper()
	r.check(r.as(forgetest.Writer).CreateStatus(r.owner, r.name, sha, sdk.CreateStatusOption{
		Context: name, State: sdk.StatusState(state), Description: description, TargetURL: forgetest.CheckURL(name),
	}))
}

// reviewStates is Gitea's word for each verdict.
var reviewStates = map[forgetest.Verdict]sdk.ReviewStateType{
	forgetest.Approve:        sdk.ReviewStateApproved,
	forgetest.RequestChanges: sdk.ReviewStateRequestChanges,
	forgetest.Remark:         sdk.ReviewStateComment,
}

// Review implements forgetest.Repo.
func (r *Repo) Review(who forgetest.Who, number int, review forgetest.Review) {
	r.t.Helper()
	option := sdk.CreatePullReviewOptions{Body: review.Body, State: reviewStates[review.Verdict]}
	for _, c := range review.Lines {
		comment := sdk.CreatePullReviewComment{Path: c.Path, NewLineNum: int64(c.Line), Body: c.Body}
		option.Comments = append(option.Comments, comment)
	}
	r.check(r.as(who).CreatePullReview(r.owner, r.name, int64(number), option))
}

// Comment implements forgetest.Repo.
func (r *Repo) Comment(who forgetest.Who, number int, body string) {
	r.t.Helper()
	r.check(r.as(who).CreateIssueComment(r.owner, r.name, int64(number), sdk.CreateIssueCommentOption{Body: body}))
}

// Merge implements forgetest.Repo.
func (r *Repo) Merge(number int, style string) {
	r.t.Helper()
	// Gitea refuses while it is still looking for conflicts.
	forgetest.Eventually(r.t, func() error {
		option := sdk.MergePullRequestOption{Style: sdk.MergeStyle(style)}
		merged, resp, err := r.as(forgetest.Writer).MergePullRequest(r.owner, r.name, int64(number), option)
		if err == nil && !merged {
			return errors.New("gitea refuses to merge: " + resp.Status)
		}
		return err
	})
}

// Close implements forgetest.Repo.
func (r *Repo) Close(number int) {
	r.t.Helper()
	option := sdk.EditPullRequestOption{State: new(sdk.StateClosed)}
	r.check(r.as(forgetest.Writer).EditPullRequest(r.owner, r.name, int64(number), option))
}

// Protect implements forgetest.Repo.
func (r *Repo) Protect(branch string, required ...string) {
	r.t.Helper()
	r.check(r.server.client(admin).CreateBranchProtection(r.owner, r.name, sdk.CreateBranchProtectionOption{
		RuleName: branch, EnableStatusCheck: len(required) > 0, StatusCheckContexts: required,
	}))
}

// AllowOnly implements forgetest.Repo.
func (r *Repo) AllowOnly(style string) {
	r.t.Helper()
	r.check(r.server.client(admin).EditRepo(r.owner, r.name, sdk.EditRepoOption{
		HasPullRequests:  new(true),
		AllowRebaseMerge: new(false),
		AllowMerge:       new(style == "merge"),
		AllowSquash:      new(style == "squash"),
		AllowRebase:      new(style == "rebase"),
	}))
}

// all reads every page of a list.
func all[T any](r *Repo, list func(sdk.ListOptions) ([]T, *sdk.Response, error)) []T {
	r.t.Helper()
	var items []T
	for n := 1; n != 0; {
		page, resp, err := list(sdk.ListOptions{Page: n, PageSize: pageSize})
		r.check(page, resp, err)
		items = append(items, page...)
		n = resp.NextPage
	}
	return items
}

// PRs implements forgetest.Repo.
func (r *Repo) PRs() []forgetest.PR {
	r.t.Helper()
	c := r.as(forgetest.Writer)
	listed := all(r, func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		option := sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateAll}
		return c.ListRepoPullRequests(r.owner, r.name, option)
	})
	var prs []forgetest.PR
	for _, p := range listed {
		pr := forgetest.PR{
			Number:  int(p.Index),
			Title:   strings.TrimPrefix(p.Title, "WIP: "),
			Body:    p.Body,
			State:   string(p.State),
			Head:    p.Head.Name,
			HeadSHA: p.Head.Sha,
			Base:    p.Base.Name,
			Draft:   p.Draft,
		}
		if p.HasMerged {
			pr.State = "merged"
		}
		for _, comment := range r.comments(pr.Number) {
			pr.Comments = append(pr.Comments, comment.Body)
		}
		prs = append(prs, pr)
	}
	slices.SortFunc(prs, func(a, b forgetest.PR) int { return a.Number - b.Number })
	return prs
}

// Files implements forgetest.Repo.
func (r *Repo) Files(number int) []string {
	r.t.Helper()
	files := all(r, func(page sdk.ListOptions) ([]*sdk.ChangedFile, *sdk.Response, error) {
		option := sdk.ListPullRequestFilesOptions{ListOptions: page}
		return r.as(forgetest.Writer).ListPullRequestFiles(r.owner, r.name, int64(number), option)
	})
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Filename)
	}
	slices.Sort(paths)
	return paths
}
