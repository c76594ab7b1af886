package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"autobuild/internal/testkit/forgetest"
)

var _ forgetest.Tracker = (*Repo)(nil)

// thread is what issues and pull requests have in common.
type thread struct {
	issue            bool
	fork             string // its owner
	created, updated time.Time
	labels           []string
	events           []object
	blockers         []int
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

func (r *Repo) add(p *pull) int {
	p.Number = len(r.pulls) + 1
	p.State = "open"
	p.created = now()
	p.updated = now()
	r.pulls = append(r.pulls, p)
	return p.Number
}

func (p *pull) node() string { return fmt.Sprint("thread-", p.Number) }

func (p *pull) headRepo() object {
	if p.fork != "" {
		return object{"id": 2, "owner": object{"login": p.fork}}
	}
	return object{"id": 1, "owner": object{"login": owner}}
}

func (r *Repo) asIssue(p *pull) object {
	labels := []object{}
	for _, name := range p.labels {
		labels = append(labels, object{"name": name})
	}
	o := object{
		"number":     p.Number,
		"node_id":    p.node(),
		"html_url":   fmt.Sprintf("%s/%s/issues/%d", r.url, fullName, p.Number),
		"title":      p.Title,
		"body":       p.Body,
		"user":       object{"login": p.author},
		"state":      "closed",
		"labels":     labels,
		"created_at": p.created,
		"updated_at": p.updated,
	}
	if p.State == "open" {
		o["state"] = "open"
	}
	if !p.issue {
		o["pull_request"] = object{}
	}
	return o
}

func (r *Repo) listIssues(c *call) (int, any) {
	since, _ := time.Parse(time.RFC3339, c.URL.Query().Get("since")) // with none, the zero time lets all through
	state := cmp.Or(c.URL.Query().Get("state"), "open")
	var found []object
	for _, p := range slices.Backward(r.pulls) {
		if o := r.asIssue(p); !p.updated.Before(since) && (state == "all" || state == o["state"]) {
			found = append(found, o)
		}
	}
	return http.StatusOK, c.page(found)
}

func (r *Repo) listBlockers(c *call) (int, any) {
	var found []object
	for _, number := range c.pull.blockers {
		found = append(found, r.asIssue(r.pull(number)))
	}
	return http.StatusOK, c.page(found)
}

// verdicts is what each event of a submitted review concludes.
var verdicts = map[string]forgetest.Verdict{
	"APPROVE":         forgetest.Approve,
	"REQUEST_CHANGES": forgetest.RequestChanges,
	"COMMENT":         forgetest.Remark,
}

// inDiff reports whether a hunk of a file's diff holds a line of its new version.
func inDiff(diff string, line int) bool {
	header := regexp.MustCompile(`(?m)^@@ \S+ \+(\d+),?(\d*)`)
	for _, hunk := range header.FindAllStringSubmatch(diff, -1) {
		// The pattern matches only digits.
		first, _ := strconv.Atoi(hunk[1])
		count, _ := strconv.Atoi(cmp.Or(hunk[2], "1"))
		if line >= first && line < first+count {
			return true
		}
	}
	return false
}

// createReview, like GitHub, refuses the whole review if a line is not in the diff.
func (r *Repo) createReview(c *call) (int, any) {
	for _, line := range c.in.Comments {
		diff := r.git("diff", c.pull.baseSHA+"..."+cmp.Or(c.in.Commit, c.pull.HeadSHA), "--", line.Path)
		if !inDiff(diff, line.Line) {
			return http.StatusUnprocessableEntity, object{
				"message": "Unprocessable Entity",
				"errors":  []string{"Line could not be resolved"},
			}
		}
	}
	review := forgetest.Review{Verdict: cmp.Or(verdicts[c.in.Event], "PENDING"), Body: *c.in.Body, Lines: c.in.Comments}
	return http.StatusOK, r.review(c.pull, c.login, review)
}

// serveEdits answers the one GraphQL query in use. No description holds it to account.
func (r *Repo) serveEdits(w http.ResponseWriter, req *http.Request) {
	var in struct{ Variables struct{ IDs []string } }
	_, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	if r.loginOf(token) == "" || json.NewDecoder(req.Body).Decode(&in) != nil {
		send(w, http.StatusUnauthorized, []byte(`{"message":"Bad credentials"}`))
		return
	}
	defer r.lock()()
	var nodes []object
	for _, id := range in.Variables.IDs {
		edits := []object{}
		for _, login := range r.editors[id] {
			edits = append(edits, object{"editor": object{"login": login}})
		}
		nodes = append(nodes, object{"userContentEdits": object{"totalCount": len(edits), "nodes": edits}})
	}
	_ = json.NewEncoder(w).Encode(object{"data": object{"nodes": nodes}}) // the client may have been killed
}

// Token implements forgetest.Tracker.
func (r *Repo) Token(who forgetest.Who) string { return r.Login(who) + "_" + r.secret }

// OpenIssue implements forgetest.Tracker.
func (r *Repo) OpenIssue(who forgetest.Who, title, body string) int {
	defer r.lock()()
	return r.add(&pull{author: r.Login(who), PR: forgetest.PR{Title: title, Body: body}, thread: thread{issue: true}})
}

// OpenPR implements forgetest.Tracker. A fork is only a name for the one repository.
func (r *Repo) OpenPR(who forgetest.Who, branch, title string, fork bool) int {
	defer r.lock()()
	defer r.followBranches()
	p := &pull{author: r.Login(who), PR: forgetest.PR{Title: title, Head: branch, Base: "main"}}
	if fork {
		p.fork = p.author
	}
	return r.add(p)
}

// change applies an edit to a thread.
func (r *Repo) change(number int, edit func(*pull)) {
	defer r.lock()()
	p := r.pull(number)
	edit(p)
	p.updated = now()
}

// CloseIssue implements forgetest.Tracker.
func (r *Repo) CloseIssue(number int) { r.change(number, func(p *pull) { p.State = "closed" }) }

func (r *Repo) event(p *pull, who forgetest.Who, kind, key string, detail object) {
	p.events = append(p.events, object{
		"id":         r.nextID(),
		"event":      kind,
		"actor":      object{"login": r.Login(who)},
		"created_at": now(),
		key:          detail,
	})
}

// Label implements forgetest.Tracker.
func (r *Repo) Label(who forgetest.Who, number int, name string) {
	r.change(number, func(p *pull) {
		if !slices.Contains(p.labels, name) {
			p.labels = append(p.labels, name)
		}
		r.event(p, who, "labeled", "label", object{"name": name})
	})
}

// Unlabel implements forgetest.Tracker.
func (r *Repo) Unlabel(number int) { r.change(number, func(p *pull) { p.labels = nil }) }

// Block implements forgetest.Tracker.
func (r *Repo) Block(number, by int) {
	r.change(number, func(p *pull) { p.blockers = append(p.blockers, by) })
}

// Rename implements forgetest.Tracker.
func (r *Repo) Rename(who forgetest.Who, number int, title string) {
	r.change(number, func(p *pull) {
		r.event(p, who, "renamed", "rename", object{"from": p.Title, "to": title})
		p.Title = title
	})
}

// EditBody implements forgetest.Tracker.
func (r *Repo) EditBody(who forgetest.Who, number int, body string) {
	r.change(number, func(p *pull) {
		p.Body = body
		r.editors[p.node()] = append(r.editors[p.node()], r.Login(who))
	})
}

// EditComment implements forgetest.Tracker.
func (r *Repo) EditComment(who forgetest.Who, number int, body string) {
	r.change(number, func(p *pull) {
		note := p.comments[len(p.comments)-1]
		node := note["node_id"].(string)
		note["body"] = body
		p.Comments[len(p.Comments)-1] = body
		r.editors[node] = append(r.editors[node], r.Login(who))
	})
}

func signed(note object) string {
	return fmt.Sprintf("%s: %s", note["user"].(object)["login"], note["body"])
}

// Comments implements forgetest.Tracker.
func (r *Repo) Comments(number int) (said []string) {
	defer r.lock()()
	for _, note := range r.pull(number).comments {
		said = append(said, signed(note))
	}
	return said
}

// Reviews implements forgetest.Tracker.
func (r *Repo) Reviews(number int) (reviews []forgetest.Review) {
	defer r.lock()()
	p := r.pull(number)
	for _, note := range p.reviews {
		review := forgetest.Review{Verdict: note["state"].(forgetest.Verdict), Body: signed(note)}
		for _, l := range p.lines {
			if l["pull_request_review_id"] == note["id"] {
				review.Lines = append(review.Lines, forgetest.LineComment{
					Path: l["path"].(string),
					Line: l["line"].(int),
					Body: l["body"].(string),
				})
			}
		}
		reviews = append(reviews, review)
	}
	return reviews
}
