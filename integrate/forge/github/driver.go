package github

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/api"

	"autobuild/integrate/forge"
)

const githubPageSize = 100

type github struct {
	client *api.RESTClient
	root   string // the API's URL
	repo   string // the repository's, below it
	owner  string
}

// NewDriver makes the driver for one repository.
func (Host) NewDriver(s forge.Site, t http.RoundTripper) (forge.Driver, error) {
	client, err := api.NewRESTClient(api.ClientOptions{
		Host: s.API.Hostname(), AuthToken: s.Token, Transport: t,
		LogIgnoreEnv: true, SkipDefaultHeaders: true,
		Headers: map[string]string{
			"Accept": "application/vnd.github+json", "Content-Type": "application/json",
			"User-Agent": "autobuild", "X-GitHub-Api-Version": "2022-11-28",
		},
	})
	root := s.API.String()
	return &github{client, root, root + "/repos/" + url.PathEscape(s.Owner) + "/" + url.PathEscape(s.Name), s.Owner}, err
}

func (g *github) BodyLimit() int { return 65536 }

func (g *github) url(format string, args ...any) string {
	return g.repo + fmt.Sprintf(format, args...)
}

func (g *github) call(ctx context.Context, method, url string, in map[string]any, out any) error {
	var body io.Reader
	if in != nil {
		data, err := json.Marshal(in)
		if err != nil {
			return err
		}
		body = bytes.NewReader(data)
	}
	return g.client.DoWithContext(ctx, method, url, body, out)
}

// githubPages reads every page of a list; items picks the list out of a page.
func githubPages[Page, T any](ctx context.Context, g *github, address string, query url.Values, items func(Page) []T) ([]T, error) {
	var all []T
	query.Set("per_page", strconv.Itoa(githubPageSize))
	for n := 1; ; n++ {
		query.Set("page", strconv.Itoa(n))
		resp, err := g.client.RequestWithContext(ctx, http.MethodGet, address+"?"+query.Encode(), nil)
		if err != nil {
			return nil, err
		}
		var page Page
		err = json.NewDecoder(resp.Body).Decode(&page)
		_ = resp.Body.Close()
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", address, err)
		}
		all = append(all, items(page)...)
		// A full page keeps its ETag when another is added after it, so its Link may be out of date.
		if len(items(page)) < githubPageSize && !strings.Contains(resp.Header.Get("Link"), `rel="next"`) {
			return all, nil
		}
	}
}

func githubList[T any](ctx context.Context, g *github, address string, query url.Values) ([]T, error) {
	return githubPages(ctx, g, address, query, func(page []T) []T { return page })
}

func (g *github) Whoami(ctx context.Context) (string, error) {
	var user struct{ Login string }
	err := g.call(ctx, http.MethodGet, g.root+"/user", nil, &user)
	return user.Login, err
}

type githubPR struct {
	Number         int
	URL            string `json:"html_url"`
	Body           string
	State          forge.State
	Merged, Draft  bool
	Mergeable      *bool
	MergeableState string `json:"mergeable_state"`
	Head, Base     struct{ Ref, SHA string }
}

func (p githubPR) pr() forge.PR {
	pr := forge.PR{
		Number: p.Number, URL: p.URL, Body: p.Body, State: p.State, Draft: p.Draft,
		Head: p.Head.Ref, HeadSHA: p.Head.SHA, Base: p.Base.Ref, Conflict: forge.ConflictUnknown,
	}
	if p.Merged {
		pr.State = forge.StateMerged
	}
	// GitHub lets an administrator's token merge past branch protection, so ask first.
	switch {
	case p.Mergeable == nil:
		pr.Held = "GitHub is still looking for conflicts"
	case !*p.Mergeable:
		pr.Conflict, pr.Held = forge.ConflictYes, "it conflicts with its base"
	default:
		pr.Conflict = forge.ConflictNo
		pr.Held = map[string]string{
			"blocked": "branch protection wants a check or a review",
			"behind":  "branch protection wants it up to date with its base",
			"draft":   "it is a draft",
		}[p.MergeableState]
	}
	return pr
}

func (g *github) PR(ctx context.Context, number int) (forge.PR, error) {
	var p githubPR
	err := g.call(ctx, http.MethodGet, g.url("/pulls/%d", number), nil, &p)
	return p.pr(), err
}

func (g *github) ListPRs(ctx context.Context, head string) ([]int, error) {
	found, err := githubList[githubPR](ctx, g, g.url("/pulls"), url.Values{"state": {"all"}, "head": {g.owner + ":" + head}})
	var numbers []int
	for _, p := range found {
		if p.Head.Ref == head {
			numbers = append(numbers, p.Number)
		}
	}
	return numbers, err
}

func (g *github) CreatePR(ctx context.Context, pr forge.NewPR) (forge.PR, error) {
	var p githubPR
	err := g.call(ctx, http.MethodPost, g.url("/pulls"),
		map[string]any{"head": pr.Head, "base": pr.Base, "title": pr.Title, "body": pr.Body, "draft": pr.Draft}, &p)
	return p.pr(), err
}

func (g *github) EditPR(ctx context.Context, number int, edit forge.Edit) error {
	fields := map[string]any{}
	if edit.Base != "" {
		fields["base"] = edit.Base
	}
	if edit.Body != "" {
		fields["body"] = edit.Body
	}
	return g.call(ctx, http.MethodPatch, g.url("/pulls/%d", number), fields, nil)
}

func (g *github) Checks(ctx context.Context, sha string) ([]forge.Check, error) {
	type status struct {
		Context, State, Description string
		URL                         string `json:"target_url"`
	}
	type run struct {
		Name, Conclusion string
		URL              string `json:"html_url"`
		Output           struct{ Title, Summary string }
	}
	type page struct {
		Statuses []status
		Runs     []run `json:"check_runs"`
	}
	commit := g.url("/commits/%s", url.PathEscape(sha))
	statuses, err := githubPages(ctx, g, commit+"/status", url.Values{}, func(p page) []status { return p.Statuses })
	if err != nil {
		return nil, err
	}
	runs, err := githubPages(ctx, g, commit+"/check-runs", url.Values{"filter": {"latest"}}, func(p page) []run { return p.Runs })
	var checks []forge.Check
	for _, s := range statuses {
		checks = append(checks, forge.Check{Name: s.Context, Description: s.Description, URL: s.URL, State: forge.CheckState(s.State)})
	}
	for _, r := range runs {
		description := strings.TrimSpace(r.Output.Title + "\n" + r.Output.Summary)
		checks = append(checks, forge.Check{Name: r.Name, Description: cmp.Or(description, r.Conclusion), URL: r.URL, State: forge.CheckState(r.Conclusion)})
	}
	return checks, err
}

// githubNote holds a comment, a line comment or a review.
type githubNote struct {
	ID                int64
	User              struct{ Login string }
	Body, State, Path string
	Line              int
	Review            int64     `json:"pull_request_review_id"`
	Created           time.Time `json:"created_at"`
	Submitted         time.Time `json:"submitted_at"`
}

func (n githubNote) feedback(kind forge.Kind) forge.Feedback {
	return forge.Feedback{
		ID: forge.FeedbackID(kind, n.ID), Kind: kind, Author: n.User.Login, Body: n.Body,
		Time: n.Created, Path: n.Path, Line: n.Line, Review: n.Review,
	}
}

func (g *github) Comments(ctx context.Context, number int) ([]forge.Feedback, error) {
	notes, err := githubList[githubNote](ctx, g, g.url("/issues/%d/comments", number), url.Values{})
	var all []forge.Feedback
	for _, n := range notes {
		all = append(all, n.feedback(forge.KindComment))
	}
	return all, err
}

func (g *github) Reviews(ctx context.Context, number int) ([]forge.Feedback, error) {
	reviews, err := githubList[githubNote](ctx, g, g.url("/pulls/%d/reviews", number), url.Values{})
	if err != nil {
		return nil, err
	}
	var all []forge.Feedback
	unsent := map[int64]bool{}
	for _, n := range reviews {
		if unsent[n.ID] = n.State == "PENDING"; unsent[n.ID] {
			continue
		}
		f := n.feedback(forge.KindReview)
		f.Time, f.Review = n.Submitted, n.ID
		f.Verdict, f.AsksChanges = n.State != "COMMENTED", n.State == "CHANGES_REQUESTED"
		all = append(all, f)
	}
	lines, err := githubList[githubNote](ctx, g, g.url("/pulls/%d/comments", number), url.Values{})
	for _, n := range lines {
		if !unsent[n.Review] {
			all = append(all, n.feedback(forge.KindLineComment))
		}
	}
	return all, err
}

func (g *github) CanWrite(ctx context.Context, login string) (bool, error) {
	var access struct{ Permission string }
	err := g.call(ctx, http.MethodGet, g.url("/collaborators/%s/permission", url.PathEscape(login)), nil, &access)
	return access.Permission == "write" || access.Permission == "admin", err
}

func (g *github) Comment(ctx context.Context, number int, body string) error {
	return g.call(ctx, http.MethodPost, g.url("/issues/%d/comments", number), map[string]any{"body": body}, nil)
}

func (g *github) Styles(ctx context.Context) (map[forge.Style]bool, error) {
	var allow struct {
		Merge  bool `json:"allow_merge_commit"`
		Squash bool `json:"allow_squash_merge"`
		Rebase bool `json:"allow_rebase_merge"`
	}
	err := g.call(ctx, http.MethodGet, g.repo, nil, &allow)
	return map[forge.Style]bool{forge.Merge: allow.Merge, forge.Squash: allow.Squash, forge.Rebase: allow.Rebase}, err
}

func (g *github) Merge(ctx context.Context, number int, head string, style forge.Style) error {
	return g.call(ctx, http.MethodPut, g.url("/pulls/%d/merge", number), map[string]any{"sha": head, "merge_method": style}, nil)
}
