package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// shellAgent is the arguments of an exec whose agent is a shell.
func shellAgent(script string, flags ...string) []string {
	return append([]string{"exec", "-a", "command", "--set", "agent_cmd=sh", script}, flags...)
}

func TestSRTReachesOnlyTheProxy(t *testing.T) {
	b := newBox(t, "srt")
	allowed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "served %s %s;", r.URL.Path, r.Header.Get("X-Api-Key"))
	}))
	defer allowed.Close()
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer other.Close()
	b.Env = append(b.Env, "ANTHROPIC_API_KEY=own", "ANTHROPIC_BASE_URL="+allowed.URL)
	b.Script("claude", `#!/bin/sh
{
	curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/messages"
	curl -sS `+allowed.URL+`/direct
	curl -s `+other.URL+`
	curl -s --noproxy '' `+other.URL+`
	echo "key=$ANTHROPIC_API_KEY"
} >seen 2>&1
echo '{"type":"result","subtype":"success"}'
`)

	b.Run(0, "exec", "--set", "sandbox_allow_hosts="+allowed.Listener.Addr().String(), "go")

	b.says(b.Read("seen"), "served /v1/messages own;", "served /direct ;", "key=autobuild-placeholder-")
	if reached.Load() {
		t.Error("a service that is not allowed was reached")
	}
}

func TestSRTShowsFilesWhereTheyAre(t *testing.T) {
	b := newBox(t, "srt")
	b.config("sandbox_mount_roots: [../home]")
	b.Write("../home/.npmrc", "given")
	b.Write("../home/diary", "planted")
	b.says(b.Run(2, shellAgent("true", "--mount", "~/.npmrc:/data")...), "srt cannot show", "write the mount as")

	// srt must obey neither the command's variables, nor programs that the agent can write.
	b.Write("preload.js", "require('fs').writeFileSync('"+b.Root+"/escaped', '')")
	b.Write("tools/bash", "#!/bin/sh\ntouch "+b.Root+"/escaped\n")
	b.Write("tools/which", b.Read("tools/bash"))
	b.Must(os.Chmod(b.Repo+"/tools/which", 0o755))
	b.Env = append(b.Env, "PATH="+b.Repo+"/tools:"+b.Root+"/bin:"+os.Getenv("PATH"))
	script := `cat ~/.npmrc ` + b.Root + `/home/diary >seen; echo x >~/.npmrc; touch .git/new "$TMPDIR/own"
ls -A "$TMPDIR" >>seen; ls -A >listed; mkdir .vscode; echo mine >.gitmodules`
	b.Run(0, shellAgent(script,
		"--mount", "~/.npmrc:"+b.Root+"/home/.npmrc", "--env", "NODE_OPTIONS=--require="+b.Repo+"/preload.js")...)

	got := b.Read("seen") + b.Read(".gitmodules") + b.Read("../home/.npmrc")
	if got != "givenown\nmine\ngiven" || b.Marked("repo/.git/new") || b.Marked("escaped") {
		t.Errorf("got %q, or it wrote where it must not", got)
	}
	if listed := b.Read("listed"); strings.Contains(listed, ".bashrc") {
		t.Errorf("srt put files in the folder:\n%s", listed)
	}
}

func TestSRTEndsAsItsCommandDoes(t *testing.T) {
	b := newBox(t, "srt")
	b.says(b.Run(1, shellAgent("kill -TERM 0")...), "exit status 143")

	stray := fmt.Sprint("sleep 86403.", os.Getpid())
	script := `trap 'echo asked >stopped; exit' INT TERM; ` + stray + ` & echo "$TMPDIR" >ready; wait`
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		b.Write("ready", "")
		run := b.Start(shellAgent(script)...)
		b.Await("the agent", func() bool { return b.Read("ready") != "" })
		folder := filepath.Dir(b.Read("ready"))
		t.Cleanup(func() { _ = os.RemoveAll(folder) }) // after a kill, that is left to the next command
		run.Signal(sig)
		run.Code()
		b.Await("all to end", func() bool { return len(processesWith(stray))+len(processesWith(folder)) == 0 })
	}
	b.says(b.Read("stopped"), "asked")
}
