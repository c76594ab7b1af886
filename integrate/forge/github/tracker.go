package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"autobuild/integrate/forge"
)

// issue is an issue, or what a pull request has in common with one.
type issue struct {
	Node               string `json:"node_id"`
	URL                string `json:"html_url"`
	Number             int
	Title, Body, State string
	User               user
	Labels             []struct{ Name string }
	Pull               *struct{} `json:"pull_request"`
	Created            time.Time `json:"created_at"`
	Updated            time.Time `json:"updated_at"`
}

type event struct {
	ID      int64
	Event   string
	Actor   user
	Label   struct{ Name string }
	Created time.Time `json:"created_at"`
}

func (d *driver) DefaultBranch(ctx context.Context) (string, error) {
	var repo struct {
		Branch string `json:"default_branch"`
	}
	err := d.get(ctx, d.repoURL, &repo)
	return repo.Branch, err
}

func (d *driver) Changed(ctx context.Context, since time.Time) (forge.Changes, error) {
	changes := forge.Changes{Updated: map[int]time.Time{}}
	query := url.Values{
		"state": {"all"},
		"sort":  {"created"}, // so that a change during the reading pushes no thread off a page
		"since": {since.UTC().Format(time.RFC3339)},
	}
	for n := 1; ; n++ {
		resp, err := d.getPage(ctx, d.url("/issues"), query, n)
		if err != nil {
			return changes, err
		}
		var page []issue
		if err := decode(resp, &page); err != nil {
			return changes, err
		}
		if n == 1 {
			changes.Now, err = http.ParseTime(resp.Header.Get("Date"))
			if err != nil {
				return changes, err
			}
		}
		for _, changed := range page {
			changes.Updated[changed.Number] = changed.Updated
		}
		if len(page) < pageSize {
			return changes, nil
		}
	}
}

// thread is a forge.Thread that is being read.
type thread struct {
	forge.Thread
	nodes []string // the GraphQL IDs of the opening post and then of each of Posts
}

func (t *thread) addPost(kind forge.Kind, n note, at time.Time) {
	t.nodes = append(t.nodes, n.Node)
	t.Posts = append(t.Posts, forge.Post{
		ID:       forge.FeedbackID(kind, n.ID),
		Author:   n.User.Login,
		Body:     n.Body,
		Time:     at,
		Path:     n.Path,
		Line:     n.Line,
		Approves: n.State == "APPROVED",
	})
}

func (d *driver) Thread(ctx context.Context, number int) (forge.Thread, error) {
	var opened issue
	if err := d.get(ctx, d.url("/issues/%d", number), &opened); err != nil {
		return forge.Thread{}, err
	}
	t := &thread{nodes: []string{opened.Node}}
	t.Thread = forge.Thread{
		Post:   forge.Post{ID: forge.OpeningID, Author: opened.User.Login, Body: opened.Body, Time: opened.Created},
		Number: number,
		URL:    opened.URL,
		Title:  opened.Title,
		Open:   opened.State == "open",
	}
	for _, label := range opened.Labels {
		t.Labels = append(t.Labels, forge.Label{Name: label.Name})
	}

	if err := d.addEvents(ctx, t); err != nil {
		return forge.Thread{}, err
	}
	if err := d.addComments(ctx, t); err != nil {
		return forge.Thread{}, err
	}
	if opened.Pull != nil {
		if err := d.addReviews(ctx, t); err != nil {
			return forge.Thread{}, err
		}
		if err := d.addPull(ctx, t); err != nil {
			return forge.Thread{}, err
		}
	}
	if err := d.addEditors(ctx, t); err != nil {
		return forge.Thread{}, err
	}
	return t.Thread, nil
}

// addEvents notes who set each label, and who changed the title.
func (d *driver) addEvents(ctx context.Context, t *thread) error {
	events, err := list[event](ctx, d, d.url("/issues/%d/events", t.Number), nil)
	if err != nil {
		return err
	}
	for _, e := range events {
		switch e.Event {
		case "labeled":
			t.SetLabel(e.ID, e.Label.Name, e.Actor.Login, e.Created)
		case "renamed":
			t.Editors = append(t.Editors, e.Actor.Login)
		}
	}
	return nil
}

func (d *driver) addComments(ctx context.Context, t *thread) error {
	comments, err := d.listComments(ctx, t.Number)
	if err != nil {
		return err
	}
	for _, comment := range comments {
		t.addPost(forge.KindComment, comment, comment.Created)
	}
	return nil
}

// addReviews dates a line comment by its review, since nobody else could see it before then.
func (d *driver) addReviews(ctx context.Context, t *thread) error {
	reviews, lines, err := d.listReviews(ctx, t.Number)
	if err != nil {
		return err
	}
	submitted := map[int64]time.Time{}
	for _, review := range reviews {
		if review.State != "PENDING" {
			submitted[review.ID] = review.Submitted
			t.addPost(forge.KindReview, review, review.Submitted)
		}
	}
	for _, line := range lines {
		if at, sent := submitted[line.Review]; sent {
			t.addPost(forge.KindLineComment, line, at)
		}
	}
	return nil
}

func (d *driver) addPull(ctx context.Context, t *thread) error {
	var p struct {
		Draft      bool
		Head, Base struct {
			Repo struct {
				ID    int64
				Owner user
			}
		}
	}
	if err := d.get(ctx, d.url("/pulls/%d", t.Number), &p); err != nil {
		return err
	}
	t.Pull = &forge.Pull{Draft: p.Draft, Fork: p.Head.Repo.ID != p.Base.Repo.ID}
	if t.Pull.Fork {
		t.Pull.ForkOwner = p.Head.Repo.Owner.Login
	}
	return nil
}

// addEditors notes who has edited each text.
func (d *driver) addEditors(ctx context.Context, t *thread) error {
	var editors [][]string
	for nodes := range slices.Chunk(t.nodes, pageSize) {
		some, err := d.editors(ctx, nodes)
		if err != nil {
			return err
		}
		editors = append(editors, some...)
	}
	t.Editors = append(t.Editors, editors[0]...)
	for i := range t.Posts {
		t.Posts[i].Editors = editors[i+1]
	}
	return nil
}

const editorsQuery = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { ` +
	`userContentEdits(first: 100) { totalCount nodes { editor { login } } } } } }`

// editors returns the editors of each node, which only the GraphQL API knows.
func (d *driver) editors(ctx context.Context, nodes []string) ([][]string, error) {
	var reply struct {
		Errors []struct{ Message string }
		Data   struct {
			Nodes []*struct {
				UserContentEdits struct {
					TotalCount int
					Nodes      []struct{ Editor user }
				}
			}
		}
	}
	address := strings.TrimSuffix(d.apiURL, "/v3") + "/graphql"
	request := object{"query": editorsQuery, "variables": object{"ids": nodes}}
	if err := d.send(ctx, http.MethodPost, address, request, &reply); err != nil {
		return nil, err
	}
	complete := len(reply.Data.Nodes) == len(nodes) && !slices.Contains(reply.Data.Nodes, nil)
	if len(reply.Errors) > 0 || !complete {
		return nil, fmt.Errorf("GitHub does not say who edited the thread: %v", reply.Errors)
	}

	var all [][]string
	for _, node := range reply.Data.Nodes {
		var logins []string
		for _, edit := range node.UserContentEdits.Nodes {
			logins = append(logins, edit.Editor.Login)
		}
		if node.UserContentEdits.TotalCount > len(logins) { // the rest cannot be named
			logins = append(logins, "")
		}
		all = append(all, logins)
	}
	return all, nil
}
