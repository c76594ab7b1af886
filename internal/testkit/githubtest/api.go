package githubtest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"

	"autobuild/internal/testkit/forgetest"
)

const bodyLimit = 65536

// call is one API request from a known user.
type call struct {
	*http.Request
	login string
	pull  *pull // the one that the path names
	reply http.Header
	in    struct {
		Title, Head, Base, SHA string
		Body                   *string
		Draft                  bool
		Method                 string `json:"merge_method"`
		Event                  string
		Commit                 string `json:"commit_id"`
		Comments               []forgetest.LineComment
	}
}

type handler func(*Repo, *call) (status int, body any)

// operations is keyed by method and by path, as the description spells it.
func operations() map[string]handler {
	const repo = " /repos/{owner}/{repo}"
	return map[string]handler{
		"GET /user":  (*Repo).getUser,
		"GET" + repo: (*Repo).getRepo,

		"GET" + repo + "/collaborators/{username}/permission": (*Repo).getPermission,
		"GET" + repo + "/branches/{branch}":                   (*Repo).getBranch,
		"GET" + repo + "/commits/{ref}/status":                (*Repo).getStatus,
		"GET" + repo + "/commits/{ref}/check-runs":            (*Repo).listCheckRuns,

		"GET" + repo + "/issues":                          (*Repo).listIssues,
		"GET" + repo + "/issues/{issue_number}":           (*Repo).getIssue,
		"GET" + repo + "/issues/{issue_number}/events":    (*Repo).listEvents,
		"GET" + repo + "/issues/{issue_number}/comments":  (*Repo).listComments,
		"POST" + repo + "/issues/{issue_number}/comments": (*Repo).createComment,

		"GET" + repo + "/issues/{issue_number}/dependencies/blocked_by": (*Repo).listBlockers,

		"GET" + repo + "/pulls":                        (*Repo).listPulls,
		"POST" + repo + "/pulls":                       (*Repo).createPull,
		"GET" + repo + "/pulls/{pull_number}":          (*Repo).getPull,
		"PATCH" + repo + "/pulls/{pull_number}":        (*Repo).editPull,
		"PUT" + repo + "/pulls/{pull_number}/merge":    (*Repo).mergePull,
		"GET" + repo + "/pulls/{pull_number}/reviews":  (*Repo).listReviews,
		"POST" + repo + "/pulls/{pull_number}/reviews": (*Repo).createReview,
		"GET" + repo + "/pulls/{pull_number}/comments": (*Repo).listLineComments,
	}
}

func (*Repo) getUser(c *call) (int, any) {
	return http.StatusOK, object{"login": c.login, "user_view_type": "public"}
}

func (r *Repo) listCheckRuns(c *call) (int, any) {
	runs := r.checkRuns[c.PathValue("ref")]
	return http.StatusOK, object{"total_count": len(runs), "check_runs": c.page(runs)}
}

func (r *Repo) getIssue(c *call) (int, any)       { return http.StatusOK, r.asIssue(c.pull) }
func (r *Repo) getPull(c *call) (int, any)        { return http.StatusOK, r.detail(c.pull) }
func (*Repo) listEvents(c *call) (int, any)       { return http.StatusOK, c.page(c.pull.events) }
func (*Repo) listComments(c *call) (int, any)     { return http.StatusOK, c.page(c.pull.comments) }
func (*Repo) listReviews(c *call) (int, any)      { return http.StatusOK, c.page(c.pull.reviews) }
func (*Repo) listLineComments(c *call) (int, any) { return http.StatusOK, c.page(c.pull.lines) }

func (r *Repo) createComment(c *call) (int, any) {
	return http.StatusCreated, r.comment(c.pull, c.login, *c.in.Body)
}

// dispatch makes the checks that all operations share.
func (r *Repo) dispatch(c *call, handle handler) (int, any) {
	if number := cmp.Or(c.PathValue("pull_number"), c.PathValue("issue_number")); number != "" {
		n, err := strconv.Atoi(number)
		if err != nil || n < 1 || n > len(r.pulls) {
			return refuse(http.StatusNotFound, "Not Found")
		}
		c.pull = r.pulls[n-1]
		if c.pull.issue && c.PathValue("pull_number") != "" {
			return refuse(http.StatusNotFound, "Not Found")
		}
	}
	if c.in.Body != nil && utf8.RuneCountInString(*c.in.Body) > bodyLimit {
		return invalid("body is too long (maximum is 65536 characters)")
	}
	if c.Method != http.MethodGet && c.PathValue("issue_number") == "" && !r.canWrite(c.login) {
		return refuse(http.StatusForbidden, "Must have push access")
	}
	return handle(r, c)
}

func refuse(status int, message string) (int, any) { return status, object{"message": message} }

func invalid(message string) (int, any) {
	return http.StatusUnprocessableEntity, object{
		"message": "Validation Failed",
		"errors":  []object{{"code": "custom", "message": message}},
	}
}

// page cuts out the page that was asked for, and links to the next.
func (c *call) page(all []object) []object {
	query := c.URL.Query()
	// The description has been checked, so both are numbers.
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), "30"))
	n, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	size = min(size, 100)
	if n*size < len(all) {
		query.Set("page", strconv.Itoa(n+1))
		c.reply.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	start := min((n-1)*size, len(all))
	end := min(n*size, len(all))
	return append([]object{}, all[start:end]...)
}

func (r *Repo) getRepo(*call) (int, any) {
	return http.StatusOK, object{
		"name": name, "full_name": fullName, "default_branch": "main",
		"allow_merge_commit": slices.Contains(r.styles, "merge"),
		"allow_squash_merge": slices.Contains(r.styles, "squash"),
		"allow_rebase_merge": slices.Contains(r.styles, "rebase"),
	}
}

func (r *Repo) getBranch(c *call) (int, any) {
	branch := c.PathValue("branch")
	if r.branches()[branch] == "" {
		return refuse(http.StatusNotFound, "Branch not found")
	}
	_, protected := r.required[branch]
	return http.StatusOK, object{"name": branch, "protected": protected}
}

func (r *Repo) getPermission(c *call) (int, any) {
	permission, ok := r.permissions[c.PathValue("username")]
	if !ok {
		return refuse(http.StatusNotFound, "Not Found")
	}
	return http.StatusOK, object{"permission": permission}
}

func (r *Repo) getStatus(c *call) (int, any) {
	statuses := r.statuses[c.PathValue("ref")]
	has := func(state string) bool {
		return slices.ContainsFunc(statuses, func(s object) bool { return s["state"] == state })
	}
	state := "success"
	switch {
	case has("failure") || has("error"):
		state = "failure"
	case has("pending") || len(statuses) == 0:
		state = "pending"
	}
	return http.StatusOK, object{
		"state":       state,
		"sha":         c.PathValue("ref"),
		"total_count": len(statuses),
		"statuses":    c.page(statuses),
	}
}

// summary is a pull request as lists show it.
func (r *Repo) summary(p *pull) object {
	o := object{
		"number":   p.Number,
		"html_url": fmt.Sprintf("%s/%s/pull/%d", r.url, fullName, p.Number),
		"title":    p.Title,
		"body":     p.Body,
		"draft":    p.Draft,
		"state":    "closed",
		"user":     object{"login": p.author},
		"head":     object{"ref": p.Head, "sha": p.HeadSHA, "repo": p.headRepo()},
		"base":     object{"ref": p.Base, "sha": p.baseSHA, "repo": object{"id": 1}},
	}
	if p.State == "open" {
		o["state"] = "open"
	}
	return o
}

// detail, like GitHub, does not know whether a pull request conflicts the first time that it is asked.
func (r *Repo) detail(p *pull) object {
	o := object{"merged": p.State == "merged", "mergeable": nil, "mergeable_state": "unknown"}
	maps.Copy(o, r.summary(p))
	if p.State != "open" || !r.testMerge(p) {
		return o
	}
	o["mergeable"] = !p.conflict
	o["mergeable_state"] = "clean"
	switch {
	case p.conflict:
		o["mergeable_state"] = "dirty"
	case p.Draft:
		o["mergeable_state"] = "draft"
	case r.blocked(p):
		o["mergeable_state"] = "blocked"
	}
	return o
}

func (r *Repo) listPulls(c *call) (int, any) {
	head := c.URL.Query().Get("head")
	state := cmp.Or(c.URL.Query().Get("state"), "open")
	var found []object
	for _, p := range slices.Backward(r.pulls) {
		o := r.summary(p)
		headMatches := head == "" || head == cmp.Or(p.fork, owner)+":"+p.Head
		stateMatches := state == "all" || state == o["state"]
		if !p.issue && headMatches && stateMatches {
			found = append(found, o)
		}
	}
	return http.StatusOK, c.page(found)
}

// objection is why head cannot be proposed for base, or "".
func (r *Repo) objection(head, base string) string {
	tips := r.branches()
	duplicate := func(p *pull) bool { return p.State == "open" && p.Head == head && p.Base == base }
	switch {
	case tips[head] == "" || tips[base] == "":
		return "head or base is not a branch"
	case slices.ContainsFunc(r.pulls, duplicate):
		return "A pull request already exists for " + owner + ":" + head + "."
	case r.git("rev-list", "-1", tips[base]+".."+tips[head]) == "":
		return "No commits between " + base + " and " + head
	}
	return ""
}

func (r *Repo) createPull(c *call) (int, any) {
	if why := r.objection(c.in.Head, c.in.Base); why != "" {
		return invalid(why)
	}
	p := &pull{author: c.login, PR: forgetest.PR{
		Title: c.in.Title, Body: *cmp.Or(c.in.Body, new("")),
		Head: c.in.Head, Base: c.in.Base, Draft: c.in.Draft,
	}}
	r.add(p)
	r.followBranches()
	return http.StatusCreated, r.detail(p)
}

func (r *Repo) editPull(c *call) (int, any) {
	p := c.pull
	if c.in.Base != "" && c.in.Base != p.Base {
		if p.State != "open" {
			return invalid("Cannot change the base branch of a closed pull request.")
		}
		if why := r.objection(p.Head, c.in.Base); why != "" {
			return invalid(why)
		}
		p.Base = c.in.Base
		r.followBranches()
	}
	p.Title = cmp.Or(c.in.Title, p.Title)
	if c.in.Body != nil {
		p.Body = *c.in.Body
	}
	return http.StatusOK, r.detail(p)
}

func (r *Repo) mergePull(c *call) (int, any) {
	if c.in.SHA != "" && c.in.SHA != c.pull.HeadSHA {
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	}
	if err := r.merge(c.pull, c.login, cmp.Or(c.in.Method, "merge")); err != nil {
		return refuse(http.StatusMethodNotAllowed, err.Error())
	}
	sha := r.branches()[c.pull.Base]
	return http.StatusOK, object{"merged": true, "sha": sha, "message": "Pull Request successfully merged"}
}
