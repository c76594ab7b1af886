package githubtest

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/proc"
)

const updateHook = `#!/bin/sh
if git config --get-all standin.protected | grep -qxF "$1"; then
	echo "error: GH006: Protected branch update failed for $1." >&2
	exit 1
fi
`

func (r *Repo) initGit() {
	r.git("init", "--quiet", "--bare", "--initial-branch=main", "--template=")
	r.git("config", "receive.hideRefs", "refs/pull")
	hooks := filepath.Join(r.dir, "hooks")
	if err := os.Mkdir(hooks, 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(hooks, "update"), []byte(updateHook), 0o700); err != nil {
		r.t.Fatal(err)
	}
}

func (r *Repo) command(args ...string) proc.Cmd {
	git := []string{
		"git",
		"-c", "user.name=GitHub",
		"-c", "user.email=noreply@github.invalid",
		"-c", "gc.auto=0",
		"-c", "maintenance.auto=false",
	}
	return proc.Cmd{
		Argv: append(git, args...),
		Dir:  r.dir,
		Env:  []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull},
	}
}

func (r *Repo) tryGit(args ...string) (string, error) {
	out, err := proc.Output(context.Background(), r.command(args...))
	return strings.TrimSpace(string(out)), err
}

func (r *Repo) git(args ...string) string {
	out, err := r.tryGit(args...)
	if err != nil {
		r.t.Errorf("the stand-in GitHub ran git %s: %v", strings.Join(args, " "), err)
	}
	return out
}

// admitPush reports whether a request may push. If it may not, it has been answered.
func (r *Repo) admitPush(w http.ResponseWriter, req *http.Request) bool {
	_, token, _ := req.BasicAuth()
	login := r.loginOf(token)
	if login == "" {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		w.WriteHeader(http.StatusUnauthorized)
		return false
	}
	if !r.canWrite(login) {
		http.Error(w, "Permission denied to "+login, http.StatusForbidden)
		return false
	}
	return true
}

// serveGit speaks git's smart HTTP protocol. Anyone may fetch.
func (r *Repo) serveGit(w http.ResponseWriter, req *http.Request) {
	service := path.Base(req.URL.Path)
	advertise := req.Method == http.MethodGet
	if advertise {
		service = req.URL.Query().Get("service")
	}
	defer r.lock()()
	push := service == "git-receive-pack"
	if !push && service != "git-upload-pack" {
		http.NotFound(w, req)
		return
	}
	if push && !r.admitPush(w, req) {
		return
	}
	if push && !advertise {
		defer r.followBranches()
	}
	cmd := r.command(strings.TrimPrefix(service, "git-"), "--stateless-rpc")
	cmd.Stdin, cmd.Stdout = req.Body, w
	if req.Header.Get("Content-Encoding") == "gzip" {
		body, err := gzip.NewReader(req.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		cmd.Stdin = body
	}
	w.Header().Set("Content-Type", "application/x-"+service+"-result")
	if advertise {
		w.Header().Set("Content-Type", "application/x-"+service+"-advertisement")
		banner := "# service=" + service + "\n"
		fmt.Fprintf(w, "%04x%s0000", len(banner)+4, banner)
		cmd.Argv = append(cmd.Argv, "--advertise-refs")
	}
	cmd.Argv = append(cmd.Argv, ".")
	// The client learns of a failure from the stream, and may itself have been killed.
	_ = proc.Run(context.Background(), cmd)
}

func (r *Repo) branches() map[string]string {
	tips := map[string]string{}
	for line := range strings.Lines(r.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")) {
		branch, sha, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[branch] = sha
	}
	return tips
}

// followBranches moves each open pull request with its branches, and closes it if one is gone.
func (r *Repo) followBranches() {
	tips := r.branches()
	for _, p := range r.pulls {
		if p.State != "open" || p.issue {
			continue
		}
		if tips[p.Head] == "" || tips[p.Base] == "" {
			p.State = "closed"
			continue
		}
		if p.HeadSHA != tips[p.Head] {
			r.git("update-ref", fmt.Sprintf("refs/pull/%d/head", p.Number), tips[p.Head])
		}
		p.HeadSHA, p.baseSHA = tips[p.Head], tips[p.Base]
	}
}

// testMerge brings p.conflict up to date, and reports whether it already was.
func (r *Repo) testMerge(p *pull) (known bool) {
	if p.tested == p.baseSHA+p.HeadSHA {
		return true
	}
	_, err := r.tryGit("merge-tree", "--write-tree", p.baseSHA, p.HeadSHA)
	p.tested = p.baseSHA + p.HeadSHA
	p.conflict = err != nil
	return false
}

// blocked reports whether a required check has yet to pass.
func (r *Repo) blocked(p *pull) bool {
	return slices.ContainsFunc(r.required[p.Base], func(check string) bool { return !r.passed(p.HeadSHA, check) })
}

// passed reports whether a check has passed on a commit, as a status or as a check run.
func (r *Repo) passed(sha, check string) bool {
	status := func(o object) bool { return o["context"] == check && o["state"] == "success" }
	run := func(o object) bool { return o["name"] == check && o["conclusion"] == "success" }
	return slices.ContainsFunc(r.statuses[sha], status) || slices.ContainsFunc(r.checkRuns[sha], run)
}

// mergeSteps is the git commands that merge a pull request into a checkout of its base.
func mergeSteps(p *pull, style string) [][]string {
	switch style {
	case "merge":
		message := fmt.Sprintf("Merge pull request #%d from %s/%s", p.Number, owner, p.Head)
		return [][]string{{"merge", "--no-ff", "-m", message, p.HeadSHA}}
	case "squash":
		message := fmt.Sprintf("%s (#%d)", p.Title, p.Number)
		return [][]string{{"merge", "--squash", p.HeadSHA}, {"commit", "--allow-empty", "-m", message}}
	case "rebase":
		return [][]string{{"rebase", "--force-rebase", p.baseSHA, p.HeadSHA}}
	}
	return nil
}

func (r *Repo) merge(p *pull, login, style string) error {
	r.testMerge(p)
	switch {
	case p.State != "open" || p.conflict || p.Draft:
		return errors.New("the pull request is not mergeable")
	case !slices.Contains(r.styles, style):
		return fmt.Errorf("%s is not allowed on this repository", style)
	case r.blocked(p) && r.permissions[login] != "admin":
		return errors.New("a required status check is expected")
	}
	work := filepath.Join(r.dir, "merging")
	r.git("worktree", "add", "--quiet", "--detach", work, p.baseSHA)
	defer r.git("worktree", "remove", "--force", work)
	moveBase := []string{"update-ref", "refs/heads/" + p.Base, "HEAD", p.baseSHA}
	for _, step := range append(mergeSteps(p, style), moveBase) {
		if _, err := r.tryGit(append([]string{"-C", work}, step...)...); err != nil {
			return err
		}
	}
	p.State = "merged"
	r.followBranches()
	return nil
}
