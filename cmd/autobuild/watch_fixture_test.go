package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/githubtest"
	"autobuild/internal/testkit/world"
)

// The accounts of a watched repository. Only the user is allowed.
const (
	builder  = forgetest.Bot
	critic   = forgetest.Critic
	user     = forgetest.Writer
	stranger = forgetest.Stranger
)

const watchConfig = "../home/.config/autobuild/watch.yml"

// watched is a repository on a forge, and a machine that watches it. The
// scripted agent and its marks are in a folder of their own, which a sandbox can be shown.
type watched struct {
	*hosted
	forge   forgetest.Tracker
	sandbox string
}

// recordingAgent keeps all that a session is given, and then is the scripted agent.
const recordingAgent = `#!/bin/sh
agent=${0%/bin/*}/agent
[ -z "$AUTOBUILD_IN_SESSION" ] || { echo "$@"; cat - $AUTOBUILD_TASK_FILE; env; } >>"$agent/heard"
exec sh "$agent/bin/claude" "$@"
`

func watchOn(t *testing.T, forge forgetest.Tracker) *watched {
	h := &hosted{World: world.NewIn(t, t.TempDir(), world.FastBinary(t)), t: t, forge: forge}
	w := &watched{hosted: h, forge: forge, sandbox: "none"}
	w.Env = append(w.Env, "AUTOBUILD_CRASH_DIR="+w.Root, "BUILDER_LOGIN="+forge.Token(builder))
	// It is noon there, so the day's spend does not start afresh.
	w.Env = append(w.Env, fmt.Sprintf("TZ=Etc/GMT%+d", time.Now().UTC().Hour()-12))
	w.Write("../home/.config/autobuild/critic.token", forge.Token(critic)+"\r\n")
	w.Write("../agent/bin/claude", w.Read("../bin/claude"))
	w.Script("claude", recordingAgent)
	w.on("validate", replies(complete))
	w.on("classify", replies(small(writes("more"))))
	w.on("review", replies(object{"summary": "Fair, @everyone.", "comments": []object{
		{"path": "hello", "line": 1, "body": "Say more."}, {"path": "hello", "line": 40, "body": "Far below."},
	}}))
	w.Git("remote", "add", "origin", forge.RemoteURL())
	w.push("main")
	w.configure(nil)
	return w
}

func newWatched(t *testing.T) *watched {
	t.Parallel()
	return watchOn(t, githubtest.New(t))
}

// push commits and pushes as the user, whose login watch is not given.
func (w *watched) push(branch string) {
	theirs := *w.World
	theirs.Env = slices.Concat(w.Env, w.forge.Env(user))
	theirs.Commit()
	theirs.Git("push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
}

func (w *watched) on(kind, script string) { w.Write("../agent/"+kind+".sh", script+"\n") }

// watchSettings is the format of watch.yml.
const watchSettings = `%s
allow: [%s]
sandbox: %s
poll_seconds: 1
personalities:
  builder:
    roles: implement
    token_env: BUILDER_LOGIN
    git_name: Bob Builder
    git_email: bob@example.invalid
    model: sturdy
    prompt: Build it to last.
  critic:
    roles: review
    token_file: critic.token
    prompt: Mind the gaps.
repositories:
  app:
    url: %s
    forge: %s
    personalities: [builder, critic]
    %s
`

// configure writes watch.yml, with more lines at its top, and more after those of the repository.
func (w *watched) configure(top []string, repository ...string) {
	w.Write(watchConfig, fmt.Sprintf(watchSettings,
		strings.Join(top, "\n"),
		w.forge.Login(user),
		w.sandbox,
		w.forge.RemoteURL(),
		w.forge.Kind(),
		strings.Join(repository, "\n    "),
	))
}

func (w *watched) once() string {
	w.t.Helper()
	return w.Run(0, "watch", "--once")
}

// killed makes passes that die at each of the watcher's crash points in turn.
func (w *watched) killed(points ...string) {
	w.t.Helper()
	for _, point := range points {
		w.Mark(point)
		w.Run(128+int(syscall.SIGKILL), "watch", "--once")
	}
}

// workerKilled is killed for the points of a job's own process.
func (w *watched) workerKilled(points ...string) {
	w.t.Helper()
	for _, point := range points {
		w.Mark(point)
		w.has(w.Run(1, "watch", "--once"), "the job's process ended early")
	}
}

// sessions checks how many sessions have worked on a task, and how many have reviewed.
func (w *watched) sessions(working, reviewing int) {
	w.t.Helper()
	a := strings.Count(w.Read("../agent/starts"), "\n")
	b := strings.Count(w.Read("../agent/review-starts"), "\n")
	if a != working || b != reviewing {
		w.t.Fatalf("%d sessions worked and %d reviewed, not %d and %d", a, b, working, reviewing)
	}
}

// said checks that builder's comments on a thread are these, each by some of its words.
func (w *watched) said(number int, wants ...string) {
	w.t.Helper()
	byAnother := func(c string) bool { return !strings.HasPrefix(c, w.forge.Login(builder)+": ") }
	got := slices.DeleteFunc(w.forge.Comments(number), byAnother)
	if len(got) != len(wants) {
		w.t.Fatalf("#%d has the comments %q, not %q", number, got, wants)
	}
	for i, want := range wants {
		w.has(got[i], want)
	}
}

func (w *watched) heard() string { return w.Read("../agent/heard") }

func (w *watched) lacks(text string, words ...string) {
	w.t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			w.t.Fatalf("%q is in:\n%s", word, text)
		}
	}
}

// lacksTokens looks for the tokens both as they are and as git sends them.
func (w *watched) lacksTokens(text string) {
	w.t.Helper()
	for _, who := range []forgetest.Who{builder, critic} {
		basicAuth := base64.StdEncoding.EncodeToString([]byte(w.forge.Login(who) + ":" + w.forge.Token(who)))
		w.lacks(text, w.forge.Token(who), basicAuth)
	}
}

// stored is the text of every file that watch keeps.
func (w *watched) stored() string {
	var all []byte
	w.Must(filepath.WalkDir(w.Root+"/home/.local/state", func(path string, _ os.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		all = append(all, data...)
		return err
	}))
	return string(all)
}

// proposed returns the only pull request, once it changes these files.
func (w *watched) proposed(files ...string) (pr forgetest.PR) {
	w.t.Helper()
	prs := w.forge.PRs()
	if len(prs) != 1 {
		w.t.Fatalf("the pull requests are %+v", prs)
	}
	forgetest.Eventually(w.t, func() error {
		if got := w.forge.Files(prs[0].Number); !slices.Equal(got, files) {
			return fmt.Errorf("the pull request changes %v, not %v", got, files)
		}
		return nil
	})
	return prs[0]
}

// stateFile is named from the top of the repository.
func (w *watched) stateFile() string {
	found, _ := filepath.Glob(w.Root + "/home/.local/state/autobuild/watch/*/*/*/state.json")
	if len(found) != 1 {
		w.t.Fatalf("the state is in %v", found)
	}
	return ".." + strings.TrimPrefix(found[0], w.Root)
}
