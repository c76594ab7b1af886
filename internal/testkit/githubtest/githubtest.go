// Package githubtest is a stand-in for GitHub Enterprise on loopback, holding
// a real git repository. A request or reply that departs from GitHub's
// published OpenAPI description fails the test. Behaviour beyond that
// description follows GitHub's documentation, and was not compared with GitHub.
package githubtest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/tools"
)

const (
	owner    = "acme"
	name     = "app"
	fullName = owner + "/" + name
)

// Repo is a stand-in with one repository.
type Repo struct {
	forgetest.Network
	t      testing.TB
	url    string
	dir    string
	secret string

	mu          sync.Mutex // held for the whole of each request
	lastID      int
	permissions map[string]string // by login
	styles      []string
	required    map[string][]string // checks, by protected branch
	statuses    map[string][]object // by commit
	checkRuns   map[string][]object
	pulls       []*pull             // and issues
	editors     map[string][]string // by node id
}

type object = map[string]any

type pull struct {
	forgetest.PR
	thread
	author  string
	baseSHA string
	// tested is the base and head that conflict holds for.
	tested                   string
	conflict                 bool
	comments, reviews, lines []object
}

var _ forgetest.Repo = (*Repo)(nil)

// New starts a stand-in that lasts until the test ends.
func New(t testing.TB) *Repo {
	t.Helper()
	tools.Path(t, descriptionFile)
	doc, err := description()
	if err != nil {
		t.Fatal(err)
	}
	r := &Repo{
		t:      t,
		dir:    t.TempDir(),
		secret: rand.Text(),
		permissions: map[string]string{
			string(forgetest.Bot):      "write",
			string(forgetest.Critic):   "write",
			string(forgetest.Writer):   "write",
			string(forgetest.Stranger): "read",
		},
		styles:    []string{"merge", "squash", "rebase"},
		required:  map[string][]string{},
		statuses:  map[string][]object{},
		checkRuns: map[string][]object{},
		editors:   map[string][]string{},
	}
	r.initGit()
	mux := http.NewServeMux()
	mux.HandleFunc("/"+fullName+".git/", r.serveGit)
	mux.HandleFunc("POST /api/graphql", r.serveEdits)
	mux.HandleFunc("/api/", func(_ http.ResponseWriter, req *http.Request) {
		t.Errorf("the stand-in GitHub has no %s %s", req.Method, req.URL.Path)
	})
	for pattern, handle := range operations() {
		mux.Handle(strings.Replace(pattern, " ", " /api/v3", 1), r.serveAPI(route(doc, pattern), handle))
	}
	server := httptest.NewUnstartedServer(r.Wrap(mux))
	r.url = "http://" + server.Listener.Addr().String()
	server.Start()
	t.Cleanup(server.Close)
	return r
}

func (r *Repo) lock() (unlock func()) {
	r.mu.Lock()
	return r.mu.Unlock
}

// Kind implements forgetest.Repo.
func (r *Repo) Kind() string { return "github" }

// RemoteURL implements forgetest.Repo.
func (r *Repo) RemoteURL() string { return r.url + "/" + fullName + ".git" }

// Login implements forgetest.Repo.
func (r *Repo) Login(who forgetest.Who) string { return string(who) }

// Env implements forgetest.Repo.
func (r *Repo) Env(who forgetest.Who) []string {
	token := r.Token(who)
	return append(forgetest.GitEnv(r.t, r.Login(who), token),
		"GH_HOST="+strings.TrimPrefix(r.url, "http://"), "GH_ENTERPRISE_TOKEN="+token)
}

// loginOf is the owner of a token, or "".
func (r *Repo) loginOf(token string) string {
	if login, ok := strings.CutSuffix(token, "_"+r.secret); ok {
		return login
	}
	return ""
}

func (r *Repo) canWrite(login string) bool {
	return r.permissions[login] == "write" || r.permissions[login] == "admin"
}

// MakeAdmin lets who merge past branch protection, as GitHub does by default.
func (r *Repo) MakeAdmin(who forgetest.Who) {
	defer r.lock()()
	r.permissions[r.Login(who)] = "admin"
}

// SetStatus implements forgetest.Repo.
func (r *Repo) SetStatus(sha, name, state, description string) {
	defer r.lock()()
	status := object{
		"id":          r.nextID(),
		"context":     name,
		"state":       state,
		"description": description,
		"target_url":  forgetest.CheckURL(name),
	}
	r.statuses[sha] = replace(r.statuses[sha], "context", status)
}

// SetCheckRun reports a check run. With no conclusion it is still running.
func (r *Repo) SetCheckRun(sha, name, conclusion, summary string) {
	defer r.lock()()
	run := object{
		"id": r.nextID(), "name": name, "head_sha": sha, "status": "in_progress", "conclusion": nil,
		"html_url": forgetest.CheckURL(name), "output": object{"summary": summary},
	}
	if conclusion != "" {
		run["status"] = "completed"
		run["conclusion"] = conclusion
	}
	r.checkRuns[sha] = replace(r.checkRuns[sha], "name", run)
}

func replace(list []object, key string, item object) []object {
	return append(slices.DeleteFunc(list, func(old object) bool { return old[key] == item[key] }), item)
}

func (r *Repo) nextID() int {
	r.lastID++
	return r.lastID
}

// note makes a comment or a review, with its time under timeKey.
func (r *Repo) note(login, body, timeKey string) object {
	id := r.nextID()
	return object{
		"id":      id,
		"node_id": fmt.Sprint("note-", id),
		"user":    object{"login": login},
		"body":    body,
		timeKey:   time.Now().UTC().Format(time.RFC3339),
	}
}

func (r *Repo) pull(number int) *pull {
	r.t.Helper()
	if number < 1 || number > len(r.pulls) {
		r.t.Fatalf("there is no pull request %d", number)
	}
	return r.pulls[number-1]
}

// Review implements forgetest.Repo.
func (r *Repo) Review(who forgetest.Who, number int, review forgetest.Review) {
	defer r.lock()()
	r.review(r.pull(number), r.Login(who), review)
}

func (r *Repo) review(p *pull, login string, review forgetest.Review) object {
	p.updated = now()
	note := r.note(login, review.Body, "submitted_at")
	note["state"] = review.Verdict
	note["commit_id"] = p.HeadSHA
	p.reviews = append(p.reviews, note)
	for _, c := range review.Lines {
		line := r.note(login, c.Body, "created_at")
		line["path"] = c.Path
		line["line"] = c.Line
		line["pull_request_review_id"] = note["id"]
		p.lines = append(p.lines, line)
	}
	return note
}

// Comment implements forgetest.Repo.
func (r *Repo) Comment(who forgetest.Who, number int, body string) {
	defer r.lock()()
	r.comment(r.pull(number), r.Login(who), body)
}

func (r *Repo) comment(p *pull, login, body string) object {
	p.updated = now()
	note := r.note(login, body, "created_at")
	p.comments = append(p.comments, note)
	p.Comments = append(p.Comments, body)
	return note
}

// Merge implements forgetest.Repo.
func (r *Repo) Merge(number int, style string) {
	r.t.Helper()
	defer r.lock()()
	if err := r.merge(r.pull(number), r.Login(forgetest.Writer), cmp.Or(style, "merge")); err != nil {
		r.t.Fatalf("merge pull request %d: %v", number, err)
	}
}

// Close implements forgetest.Repo.
func (r *Repo) Close(number int) {
	defer r.lock()()
	r.pull(number).State = "closed"
}

// Protect implements forgetest.Repo.
func (r *Repo) Protect(branch string, required ...string) {
	defer r.lock()()
	r.required[branch] = required
	r.git("config", "--add", "standin.protected", "refs/heads/"+branch)
}

// AllowOnly implements forgetest.Repo.
func (r *Repo) AllowOnly(style string) {
	defer r.lock()()
	r.styles = []string{style}
}

// PRs implements forgetest.Repo.
func (r *Repo) PRs() []forgetest.PR {
	defer r.lock()()
	var all []forgetest.PR
	for _, p := range r.pulls {
		if !p.issue {
			all = append(all, p.PR)
		}
	}
	return all
}

// Files implements forgetest.Repo.
func (r *Repo) Files(number int) []string {
	defer r.lock()()
	p := r.pull(number)
	paths := r.git("diff", "--name-only", "-z", p.baseSHA+"..."+p.HeadSHA)
	return strings.FieldsFunc(paths, func(c rune) bool { return c == 0 })
}
