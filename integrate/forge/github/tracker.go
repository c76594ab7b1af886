package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"autobuild/integrate/forge"
)

type githubUser struct{ Login string }

// githubItem holds an issue, a comment, a review, a line comment or an event.
type githubItem struct {
	ID                       int64
	Node                     string `json:"node_id"`
	Number, Line             int
	Title, Body, State, Path string
	Event                    string
	User, Actor              githubUser
	Label                    struct{ Name string }
	Labels                   []struct{ Name string }
	Pull                     *struct{} `json:"pull_request"`
	Review                   int64     `json:"pull_request_review_id"`
	Created                  time.Time `json:"created_at"`
	Updated                  time.Time `json:"updated_at"`
	Submitted                time.Time `json:"submitted_at"`
}

func (g *github) DefaultBranch(ctx context.Context) (string, error) {
	var r struct {
		Branch string `json:"default_branch"`
	}
	err := g.call(ctx, http.MethodGet, g.repo, nil, &r)
	return r.Branch, err
}

func (g *github) Changed(ctx context.Context, since time.Time) (forge.Changes, error) {
	changes := forge.Changes{Updated: map[int]time.Time{}}
	// By age, so that a change during the reading pushes no thread off a page.
	query := url.Values{"state": {"all"}, "sort": {"created"}, "since": {since.UTC().Format(time.RFC3339)}, "per_page": {strconv.Itoa(githubPageSize)}}
	for n := 1; ; n++ {
		query.Set("page", strconv.Itoa(n))
		resp, err := g.client.RequestWithContext(ctx, http.MethodGet, g.url("/issues?%s", query.Encode()), nil)
		if err != nil {
			return changes, err
		}
		var page []githubItem
		err = json.NewDecoder(resp.Body).Decode(&page)
		_ = resp.Body.Close()
		if n == 1 && err == nil {
			changes.Now, err = http.ParseTime(resp.Header.Get("Date"))
		}
		for _, item := range page {
			changes.Updated[item.Number] = item.Updated
		}
		if err != nil || len(page) < githubPageSize {
			return changes, err
		}
	}
}

func (g *github) Thread(ctx context.Context, number int) (forge.Thread, error) {
	var issue githubItem
	err := g.call(ctx, http.MethodGet, g.url("/issues/%d", number), nil, &issue)
	list := func(path string) (items []githubItem) {
		if err == nil {
			items, err = githubList[githubItem](ctx, g, g.url(path, number), url.Values{})
		}
		return items
	}
	t := forge.Thread{Number: number, Title: issue.Title, Open: issue.State == "open"}
	t.Post = forge.Post{ID: forge.OpeningID, Author: issue.User.Login, Body: issue.Body, Time: issue.Created}
	for _, l := range issue.Labels {
		t.Labels = append(t.Labels, forge.Label{Name: l.Name})
	}
	for _, e := range list("/issues/%d/events") {
		switch e.Event {
		case "labeled":
			t.SetLabel(e.ID, e.Label.Name, e.Actor.Login, e.Created)
		case "renamed":
			t.Editors = append(t.Editors, e.Actor.Login)
		}
	}
	nodes := []string{issue.Node}
	add := func(kind forge.Kind, n githubItem, at time.Time) {
		nodes = append(nodes, n.Node)
		t.Posts = append(t.Posts, forge.Post{
			ID: forge.FeedbackID(kind, n.ID), Author: n.User.Login, Body: n.Body, Time: at, Path: n.Path, Line: n.Line, Approves: n.State == "APPROVED",
		})
	}
	for _, n := range list("/issues/%d/comments") {
		add(forge.KindComment, n, n.Created)
	}
	if issue.Pull != nil {
		submitted := map[int64]time.Time{}
		for _, n := range list("/pulls/%d/reviews") {
			if n.State != "PENDING" {
				submitted[n.ID] = n.Submitted
				add(forge.KindReview, n, n.Submitted)
			}
		}
		for _, n := range list("/pulls/%d/comments") {
			if at, sent := submitted[n.Review]; sent {
				add(forge.KindLineComment, n, at)
			}
		}
		if err == nil {
			t.Pull, err = g.pull(ctx, number)
		}
	}
	if err != nil {
		return t, err
	}
	editors, err := g.editors(ctx, nodes)
	if err != nil {
		return t, err
	}
	t.Editors = append(t.Editors, editors[0]...)
	for i := range t.Posts {
		t.Posts[i].Editors = editors[i+1]
	}
	return t, nil
}

func (g *github) pull(ctx context.Context, number int) (*forge.Pull, error) {
	var p struct {
		Draft      bool
		Head, Base struct {
			Repo struct {
				ID    int64
				Owner githubUser
			}
		}
	}
	err := g.call(ctx, http.MethodGet, g.url("/pulls/%d", number), nil, &p)
	pull := &forge.Pull{Draft: p.Draft, Fork: p.Head.Repo.ID != p.Base.Repo.ID}
	if pull.Fork {
		pull.ForkOwner = p.Head.Repo.Owner.Login
	}
	return pull, err
}

const editorsQuery = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { userContentEdits(first: 100) { totalCount nodes { editor { login } } } } } }`

// editors says who has edited each text, which only the GraphQL API knows.
func (g *github) editors(ctx context.Context, nodes []string) (all [][]string, err error) {
	for ids := range slices.Chunk(nodes, githubPageSize) {
		var reply struct {
			Errors []struct{ Message string }
			Data   struct {
				Nodes []*struct {
					UserContentEdits struct {
						TotalCount int
						Nodes      []struct{ Editor githubUser }
					}
				}
			}
		}
		request := map[string]any{"query": editorsQuery, "variables": map[string]any{"ids": ids}}
		if err := g.call(ctx, http.MethodPost, strings.TrimSuffix(g.root, "/v3")+"/graphql", request, &reply); err != nil {
			return nil, err
		}
		if len(reply.Errors) > 0 || len(reply.Data.Nodes) != len(ids) || slices.Contains(reply.Data.Nodes, nil) {
			return nil, fmt.Errorf("GitHub does not say who edited the thread: %v", reply.Errors)
		}
		for _, node := range reply.Data.Nodes {
			var logins []string
			for _, edit := range node.UserContentEdits.Nodes {
				logins = append(logins, edit.Editor.Login)
			}
			if node.UserContentEdits.TotalCount > len(logins) {
				logins = append(logins, "")
			}
			all = append(all, logins)
		}
	}
	return all, nil
}

func (g *github) Review(ctx context.Context, number int, review forge.NewReview) error {
	return g.call(ctx, http.MethodPost, g.url("/pulls/%d/reviews", number), map[string]any{
		"event": "COMMENT", "commit_id": review.Commit, "body": review.Body, "comments": append([]forge.LineComment{}, review.Lines...),
	}, nil)
}
