package main

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"autobuild/internal/testkit/tools"
)

// site is a server on the host's loopback, which counts its requests.
type site struct {
	*httptest.Server
	requests atomic.Int32
}

func newSite(t *testing.T, handler http.HandlerFunc) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// echoHost also serves as the user's own proxy, so that names need not exist.
func echoHost(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "this is", r.Host) }

func TestASandboxReachesOnlyWhatIsAllowed(t *testing.T) {
	inBothSandboxes(t, func(t *testing.T, b *boxed) {
		database, other, usersProxy := newSite(t, echoHost), newSite(t, echoHost), newSite(t, echoHost)
		b.Env = append(b.Env, "HTTP_PROXY="+usersProxy.URL)
		port := database.URL[strings.LastIndex(database.URL, ":")+1:]
		b.config("sandbox_allow_hosts: [docs.invalid, " + port + "]")
		b.Task("a", `get() { busybox wget -q -O - "$@" >>seen; }
get -Y off `+database.URL+`; get http://docs.invalid
get -Y off `+other.URL+`; get `+other.URL+`; get http://wanted.invalid`)
		b.Commit()
		b.Run(0, "run")

		if want := "this is 127.0.0.1:" + port + "\nthis is docs.invalid\n"; b.Read("seen") != want {
			t.Errorf("it saw %q", b.Read("seen"))
		}
		astray, proxied := other.requests.Load(), usersProxy.requests.Load()
		if astray != 0 || proxied != 1 {
			t.Errorf("%d requests went astray, and the user's proxy had %d", astray, proxied)
		}
		line := fmt.Sprintf("sandbox_allow_hosts: [docs.invalid, %s, %s, wanted.invalid]", port, other.Listener.Addr())
		b.says(b.Run(0, "show", "a"), line)
		b.says(b.Run(0, "report"), line)
	})
}

func TestARefusedHostHaltsTheRunAndBlamesNoTask(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Env = append(b.Env, "HTTP_PROXY="+newSite(t, echoHost).URL)
	const get = "busybox wget -q -O /dev/null http://"
	b.config("setup: ["+get+"tools.invalid]", "checks: ['"+get+"telemetry.invalid; sh test.sh']", "max_repairs: 0")
	b.Write("test.sh", "test ! -e broken && { test ! -e fetches || "+get+"data.invalid; }\n")
	b.Task("a", "write broken")
	b.Commit()
	b.says(b.Run(2, "run"), "the sandbox refused tools.invalid", "sandbox_allow_hosts: [tools.invalid]")

	// Setup may come to need a host after the rehearsal.
	b.config("setup: [sh setup.sh]", "checks: ['"+get+"telemetry.invalid; sh test.sh']", "max_repairs: 0")
	b.Write("setup.sh", "")
	b.Commit()
	b.Run(0, "doctor", "--rehearse")
	b.Write("setup.sh", get+"tools.invalid\n")
	b.Commit()
	b.says(b.Run(3, "run"), "the sandbox refused tools.invalid", "sandbox_allow_hosts: [tools.invalid]")
	b.says(b.Run(0, "show", "a"), "sandbox_allow_hosts: [tools.invalid]")
	if a := b.Tasks()["a"]; a.State != "todo" || a.Attempts != 0 || a.CostUSD != 0 {
		t.Errorf("the task was blamed: %+v", a)
	}

	// Base passes without the telemetry, so that is not why this fails.
	b.Run(3, "run", "--set=sandbox_allow_hosts=tools.invalid")
	b.Expect("a=blocked")

	b.Task("b", "write fetches")
	b.Commit()
	for range 2 {
		out := b.Run(3, "run", "--set=sandbox_allow_hosts=tools.invalid")
		b.says(out, "a check needs a host", "sandbox_allow_hosts: [tools.invalid, data.invalid]")
		b.Expect("b=queued")
	}
	b.Run(3, "run", "--set=sandbox_allow_hosts=tools.invalid,data.invalid")
	b.Expect("b=done")
	if attempts := b.Tasks()["b"].Attempts; attempts != 1 {
		t.Errorf("it took %d attempts", attempts)
	}
}

func TestATaskAddsADependencyFromTheUsersMirror(t *testing.T) {
	b := newBox(t, "bubblewrap")
	tools.Path(t, "npm")
	b.Must(os.Remove(b.Root + "/bin/npm"))
	b.Write("../package/package.json", `{"name": "answer", "version": "1.0.0"}`)
	b.Write("../package/index.js", "module.exports = 42\n")
	b.shell("tar -czf ../answer.tgz -C .. package")
	tarball := b.Read("../answer.tgz")
	sum := sha512.Sum512([]byte(tarball))
	mirror := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		const listing = `{"name": "answer", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "answer",
			"version": "1.0.0", "dist": {"tarball": "http://%s/answer.tgz", "integrity": "sha512-%s"}}}}`
		switch r.URL.Path {
		case "/answer":
			fmt.Fprintf(w, listing, r.Host, base64.StdEncoding.EncodeToString(sum[:]))
		case "/answer.tgz":
			fmt.Fprint(w, tarball)
		default:
			http.NotFound(w, r)
		}
	})
	agents := newSite(t, echoHost)
	b.Write("../home/.npmrc", "registry="+mirror.URL+"\n")
	b.Write("package.json", "{}\n")
	b.Write(".gitignore", "node_modules\n")
	b.config("setup: [npm install]", `checks: ["node -e 'require(\"answer\")'"]`)
	b.Task("adds", "npm install answer >&2")
	b.Task("widens", "write requirements.txt '-i "+agents.URL+"'; busybox wget -Y off -q "+agents.URL)
	b.Commit()
	b.Run(3, "run")
	b.Expect("adds=done", "widens=needs-human")
	b.says(b.Tasks()["widens"].Reason, "requirements.txt", "registry "+agents.Listener.Addr().String())
	if agents.requests.Load() != 0 {
		t.Error("the session reached a registry of its own choice")
	}
}

func TestEachSandboxHasItsOwnLoopback(t *testing.T) {
	b := newBox(t, "bubblewrap")
	taken := newSite(t, echoHost).Listener.Addr().String()
	b.config("checks: [busybox httpd -p " + taken + " && busybox wget -Y off -q -O - http://" + taken + "/a]")
	b.Task("a", "write a")
	b.Commit()
	b.Run(0, "run")
}

func TestTheProxyTrustsTheUsersOwnAuthority(t *testing.T) {
	b := newBox(t, "bubblewrap")
	gateway := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "the key has ", len(r.Header.Get("X-Api-Key")), " letters")
	}))
	defer gateway.Close()
	b.Write("../ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw})))
	b.Env = append(b.Env, "NODE_EXTRA_CA_CERTS="+b.Root+"/ca.pem", "ANTHROPIC_BASE_URL="+gateway.URL)
	b.Env = append(b.Env, "ANTHROPIC_API_KEY=own")
	b.Task("a", `busybox wget -q -O reply --header "X-Api-Key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1`)
	b.Commit()
	b.Run(0, "run")
	b.says(b.Read("reply"), "the key has 3 letters")
}

func TestExecStartsNothingOnTheHostThatAnAgentWrote(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.prependToPath(b.Repo + "/tools")
	b.Env = append(b.Env, "PYTHONPATH="+b.Repo)
	b.Must(os.Remove(b.Root + "/bin/pip3"))
	b.Write("setup.py", "")
	b.Commit()
	mark := "touch " + b.Root + "/escaped"
	b.Write("sitecustomize.py", "import os; os.system('"+mark+"')\n")
	b.program("tools/pip3", mark)
	b.program("script", mark)
	b.Run(1, "exec", "--agent=command", "--set=agent_cmd=cp script tools/bwrap; false", "Go")
	if !b.Marked("repo/tools/bwrap") || b.Marked("escaped") {
		t.Error("the agent did not run, or the host ran what it wrote")
	}
}
