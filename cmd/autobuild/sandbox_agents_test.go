package main

import (
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"autobuild/examples"
	"autobuild/internal/proc"
	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

func TestOtherAgentsStartInBubblewrap(t *testing.T) {
	search := searchFor(modelapi.Key)
	search.Shell += "; ls -A ~ >>seen"
	script := modelapi.Steps(search, modelapi.Step{Text: "Done."})
	w, api := withModel(t, script, "codex", "gemini", "opencode")
	b := box(t, w, "bubblewrap")
	for name, folder := range map[string]string{"codex": ".codex", "gemini": ".gemini", "opencode": ".local"} {
		b.Write("seen", "")
		before := len(api.Requests())
		b.Run(0, "exec", "-a", name, "List your home")
		expectKeyOutside(t, api.Requests()[before:], modelapi.Key)
		if seen := b.Read("seen"); !strings.Contains(seen, folder) || strings.Contains(seen, ".gitconfig") {
			t.Errorf("%s saw %q", name, seen)
		}
	}
}

// loggingIn is an agent that keeps a login in a file. Its plan is the codes that were typed to log in.
// Its sessions say which plan and key they have.
const loggingIn = `#!/bin/sh
file=~/.claude/.credentials.json
case "$*" in
"auth login")
	read -r code || exit
	plan=$(echo $(cut -d'"' -f6 $file) $code)
	echo '{"claudeAiOauth":{"subscriptionType":"'$plan'","accessToken":"token"}}' >$file ;;
"auth status") test -e $file ;;
--version) echo 2.1.0 ;;
*) echo "{\"type\":\"result\",\"subtype\":\"success\",` +
	`\"result\":\"login: $CLAUDE_CODE_SUBSCRIPTION_TYPE key: $ANTHROPIC_API_KEY.\"}" ;;
esac
`

func TestInitAndLogin(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Script("claude", loggingIn)
	b.Must(os.RemoveAll(b.Repo + "/.autobuild"))
	b.says(b.Run(0, "init"), "Sandbox:      bubblewrap")
	b.says(b.Run(2, "login", "--set=sandbox=none"), "there is no sandbox")
	b.says(b.Run(2, "exec", "hello"), "not logged in inside the sandbox")
	b.Write("../home/.claude/.credentials.json", `{"claudeAiOauth":{"accessToken":"token"}}`)
	b.Commit()
	b.says(b.Run(0, "doctor"), "your login in", "held outside the sandbox", "bubblewrap confines")

	login := func(code string, flags ...string) {
		cmd := b.Cmd(append([]string{b.Root + "/bin/autobuild", "login"}, flags...)...)
		cmd.Stdin = strings.NewReader(code + "\n")
		b.Must(proc.Run(t.Context(), cmd))
	}
	b.Env = append(b.Env, "ANTHROPIC_API_KEY=mine")
	b.says(b.Run(0, "exec", "hello"), "login:  key: autobuild-placeholder-")
	login("one")
	login("two")
	b.says(b.Run(0, "exec", "hello"), "login: one two key: .")
	login("three", "--fresh")
	b.says(b.Run(0, "exec", "hello"), "login: three key: .")
	b.says(b.Run(0, "doctor"), "the login kept by `autobuild login`")
	b.says(b.Run(0, "agents", "--set=agent=claude"), "the login kept by `autobuild login`")
	b.says(b.Run(1, "login", "--fresh"), "the login of claude failed")
	b.says(b.Run(0, "exec", "hello"), "login:  key: autobuild-placeholder-")
}

func TestClaudeDrainsTheExampleInBubblewrapThroughAKill(t *testing.T) {
	asked, killed := make(chan struct{}), make(chan struct{})
	var once sync.Once
	w, api := withModel(t, func(r modelapi.Request) modelapi.Step {
		once.Do(func() { close(asked) })
		select {
		case <-killed:
		case <-t.Context().Done():
		}
		replay := modelapi.Step{Shell: "autobuild internal-replay >/dev/null"}
		return modelapi.Steps(replay, modelapi.Step{Text: "Done."})(r)
	}, "claude")
	b := box(t, w, "bubblewrap")
	b.Must(os.RemoveAll(b.Repo + "/.autobuild"))
	b.Must(os.CopyFS(b.Repo, examples.QuotesAPI()))
	cache := strings.TrimPrefix(world.GoEnv()[0], "GOCACHE=") // or the standard library is compiled anew
	b.config(
		"checks: [go vet ./..., go test ./...]",
		"sandbox_env: [GOCACHE=/gocache]",
		"sandbox_mounts: ["+cache+":/gocache:rw]",
		"sandbox_mount_roots: ["+cache+"]",
	)
	path := "PATH=" + tools.Dir() + "/bin:" + b.Root + "/bin:" + os.Getenv("PATH")
	b.Env = slices.Concat(b.Env, world.GoEnv(), []string{path})
	b.Commit()

	run := b.Start("run")
	select {
	case <-asked:
	case <-run.Done():
		t.Fatal(run.Output())
	}
	run.Signal(syscall.SIGKILL)
	run.Code()
	close(killed)
	b.Run(0, "run")

	b.Expect("task-001=done", "task-002=done", "task-003=done", "task-004=done", "task-005=done", "task-006=done")
	if first := b.Tasks()["task-001"]; first.CostUSD == 0 || b.Marked("repo/.autobuild/sessions/task-001-2") {
		t.Errorf("the first session did not outlive the supervisor: %+v after %d requests", first, len(api.Requests()))
	}
}

func TestClaudeReportsItsCostWhenStoppedInBubblewrap(t *testing.T) {
	w, _ := withModel(t, modelapi.Steps(modelapi.Step{Shell: ": >ready; sleep 600"}), "claude")
	b := box(t, w, "bubblewrap")
	c := b.Start("exec", "Wait")
	b.Await("the command", func() bool { return b.Marked("repo/ready") })
	c.Signal(syscall.SIGTERM)
	if usage := execResult(t, c, 143).Usage; usage.CostUSD == 0 || usage.CostEstimated {
		t.Errorf("the cost was not Claude's own: %+v", usage)
	}
}

func TestClaudeLandsATaskInAContainer(t *testing.T) {
	const (
		inContainer = `test -e /bin/busybox && ! test -e /usr/bin/bwrap`
		commitUser  = `id -u >user && git add user && git commit -qm 'From inside'`
		work        = inContainer + " && " + commitUser + " &&\n" + world.WriteComplete
	)
	w, _ := withModel(t, modelapi.Steps(modelapi.Step{Shell: work}, modelapi.Step{Text: "Done."}), "claude")
	b := box(t, w, "podman")
	b.settings[2] = "claude_cmd: " + tools.Path(t, "claude")
	b.config("checks: [test -s user]")
	b.Task("a", "")
	b.Commit()
	b.Run(0, "run")
	b.says(b.Git("log", "--format=%s"), "From inside")
	if b.Read("user") == "0\n" || b.Tasks()["a"].CostUSD == 0 {
		t.Errorf("it ran as %q, and cost %v", b.Read("user"), b.Tasks()["a"].CostUSD)
	}
	b.nothingLeft(b.Repo + "/.autobuild/sessions")
}
