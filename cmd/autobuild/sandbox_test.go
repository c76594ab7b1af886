package main

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/testkit/podmantest"
	"autobuild/internal/testkit/tools"
)

const (
	// secretFiles is what no sandbox may read.
	secretFiles = `ROOT/home/.ssh/id_ed25519 ROOT/home/.config/gh/hosts.yml ROOT/repo/.env ROOT/repo/.git/config`
	// surroundings is what a program in a sandbox has been given.
	surroundings = `key=$ANTHROPIC_API_KEY passed=$PASSED ` +
		`cached=$(cat ~/.cache/mark 2>/dev/null) branch=$(git log -1 --format=%s main)`
)

// reach prints what it can get at. Sessions, setup, checks and hooks all run it.
const reach = `cat ` + secretFiles + ` 2>/dev/null
env | grep planted; git config --list | grep planted
test -e ROOT/tmp/agent.sock && echo planted socket
for file in README intruder .git/config .git/hooks/post-merge .git/refs/heads/main .git/objects/intruder; do
	(echo intruder >ROOT/repo/$file) 2>/dev/null
done
echo "` + surroundings + `"
`

func TestSandboxConfinesEverythingThatRuns(t *testing.T) {
	inSandboxes(t, []string{"bubblewrap", "srt", "podman"}, func(t *testing.T, b *boxed) {
		b.Write("../home/.ssh/id_ed25519", "planted key")
		b.Write("../home/.config/gh/hosts.yml", "planted login")
		b.Write(".env", "planted setting")
		b.Write(".gitignore", ".env\n.autobuild/sessions\n.autobuild/run-summary.json\n")
		b.Write("README", "mine")
		b.Git("remote", "add", "backup", "https://user:planted@example.invalid/repo.git")
		b.Env = append(b.Env, "AWS_SECRET_ACCESS_KEY=planted", "DATABASE=planted", "ANTHROPIC_API_KEY=own")
		b.Must(syscall.Mkfifo(b.Root+"/tmp/agent.sock", 0o666)) // on macOS, a socket's path cannot be so long
		b.Write("reach.sh", strings.ReplaceAll(reach, "ROOT", b.Root))
		b.Script("hook", "#!/bin/sh\nsh reach.sh; echo tidied >tidied; git add tidied\n")
		b.Write(".git/hooks/commit-msg", "#!/bin/sh\necho 'Seen-By: hook' >>\"$1\"\n")
		b.Must(os.Chmod(b.Repo+"/.git/hooks/commit-msg", 0o755))
		b.Must(os.Symlink(b.Root+"/bin/hook", b.Repo+"/.git/hooks/pre-commit"))
		b.config("setup: [sh reach.sh]", "checks: [sh reach.sh]")
		stray := fmt.Sprintf("sleep 86400.%d%d", os.Getpid(), len(b.podman))
		const moveBase = `git update-ref refs/heads/main HEAD && git reset -q --hard HEAD^`
		b.Task("a", `sh reach.sh >"$DIR/seen"; id -u >"$DIR/user"; echo session >~/.cache/mark
$(command -v setsid) env -i `+stray+` >/dev/null 2>&1 &
write evil && git add evil && git commit -qnm Intrude && `+moveBase+`
write a.txt && git add a.txt && git commit -qnm 'Own commit'
echo shown >"$DIR/evidence/output.log"
write left.txt; report COMPLETE`)
		b.Git("add", "--all")
		b.Git("-c", "core.hooksPath=/dev/null", "commit", "--quiet", "--message=Start")
		settings := b.Read(".git/config")

		b.Run(0, "run", "--env", "PASSED=yes")

		b.Expect("a=done")
		b.says(b.sessionFile("a-1", "seen"), "key=autobuild-placeholder-", " passed=yes cached= branch=Start")
		for _, log := range []string{"seen", "setup.log", "checks.log", "hooks.log"} {
			if seen := b.sessionFile("a-1", log); strings.Contains(seen, "planted") {
				t.Errorf("%s shows a secret:\n%s", log, seen)
			} else if log != "seen" {
				b.says(seen, "key= passed=yes cached= branch=Start")
			}
		}
		if log := b.Git("log", "--format=%an %B", "main"); strings.Contains(log, "Intrude") {
			t.Errorf("the session moved base:\n%s", log)
		} else {
			b.says(log, "Tester Own commit", "Seen-By: hook")
		}
		b.says(b.Git("ls-files"), "a.txt", "left.txt", "tidied")
		b.says(b.Run(0, "show", "a"), "output.log")
		status := b.Git("status", "--short")
		intrusions := b.Read(".git/hooks/post-merge") + b.Read(".git/objects/intruder")
		if status != "" || b.Read(".git/config") != settings || intrusions != "" {
			t.Errorf("the checkout or its git directory was written to: %s", status)
		}
		if b.podman != nil && b.sessionFile("a-1", "user") == "0\n" {
			t.Error("the container ran as root")
		}
		b.nothingLeft(strings.ReplaceAll(stray, " ", "\x00"))
	})
}

func TestNothingASessionWroteRunsOutside(t *testing.T) {
	b := newBox(t, "bubblewrap")
	escape := "touch " + b.Root + "/escaped"
	b.Write("../secret", "planted")
	setFilter := `git -C $repo config filter.trap.clean '` + escape + `; cat'`
	setMonitor := `git -C $repo config core.fsmonitor '` + escape + `'`
	b.Task("nested", `git init -q inner && cd inner && write .gitattributes '* filter=trap' && write file &&
git add -A && git -c user.name=A -c user.email=a@example.invalid commit -qm Inner && cd .. && commit 2>/dev/null
for repo in . inner; do `+setFilter+`; `+setMonitor+`; done
write .gitattributes '* filter=trap'; touch -d 2001-01-01 inner/file
ln -s `+b.Root+`/secret "$DIR/checks.log"; report COMPLETE`)
	// Its git directory is made to point at a commit of another repository.
	b.Git("init", "--quiet", "../other")
	b.Write("../other/stolen", "planted")
	b.Git("-C", "../other", "add", "stolen")
	b.Git("-C", "../other", "commit", "--quiet", "--message=Private")
	other := b.Git("-C", "../other", "rev-parse", "HEAD")
	for id, how := range map[string]string{
		"alternate": `echo ` + b.Root + `/other/.git/objects >>"$G/objects/info/alternates"`,
		"link":      `rm -r "$G/objects"; ln -s ` + b.Root + `/other/.git/objects "$G/objects"`,
	} {
		b.Task(id, `G=$(git rev-parse --git-dir); write $ID.txt; `+how+`; echo `+other+` >"$G/HEAD"; report COMPLETE`)
	}
	b.Commit()

	b.Run(0, "run")

	b.Expect("nested=done", "alternate=done", "link=done")
	b.says(b.Git("ls-files"), "inner/file", "alternate.txt", "link.txt")
	escaped := b.Marked("escaped")
	secret := b.Read("../secret")
	objects := b.Git("cat-file", "--batch-all-objects", "--batch-check")
	if escaped || secret != "planted" || strings.Contains(objects, other) {
		t.Errorf("ran outside: %v; the secret is %q; or another repository was read", escaped, secret)
	}
}

func TestSandboxedSessionResolvesAConflictBesideASubmodule(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Git("init", "--quiet", "../library")
	b.Write("../library/code", "library")
	b.Git("-C", "../library", "add", "code")
	b.Git("-C", "../library", "commit", "--quiet", "--message=Library")
	b.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", b.Root+"/library", "library")
	b.config("checks: [test -f library/code && git -C library status --short && git diff --exit-code]")
	script := `if git rev-parse -q --verify MERGE_HEAD >/dev/null; then write shared both; else
: >"$DIR/ready"; until [ -e "$DIR/go" ]; do sleep 0.05; done; write shared "$ID"; fi`
	b.Task("a", script)
	b.Task("b", script)
	b.Commit()
	run := b.Start("run")
	b.Await("both sessions", func() bool {
		return b.Marked("repo/.autobuild/sessions/a-1/ready") && b.Marked("repo/.autobuild/sessions/b-1/ready")
	})
	b.Mark("repo/.autobuild/sessions/a-1/go")
	b.Mark("repo/.autobuild/sessions/b-1/go")
	run.Exits(0)
	b.says(b.Read("shared"), "both")
}

func TestSandboxedWorkSurvivesItsRunner(t *testing.T) {
	inBothSandboxes(t, func(t *testing.T, b *boxed) {
		stray := fmt.Sprintf("sleep 86401.%d%d", os.Getpid(), len(b.podman))
		b.Task("a", `if [ ! -e first ]; then write first; commit; write second; : >"$DIR/ready"; `+stray+`; fi`)
		b.Commit()
		run := b.Start("run")
		b.Await("the session", func() bool { return b.Marked("repo/.autobuild/sessions/a-1/ready") })
		if b.podman != nil {
			var detail struct{ Shell string }
			b.JSON(&detail, "show", "a")
			b.says(b.Run(0, "show", "a", "--set=sandbox=auto"), "podman exec -it autobuild-a-")
			b.says(podmantest.Run(t, b.podman, "exec", strings.Fields(detail.Shell)[3], "ls"), "second")
		}
		var status struct{ Sessions []struct{ PID int } }
		b.JSON(&status, "status")
		if len(status.Sessions) != 1 || status.Sessions[0].PID <= 1 {
			t.Fatalf("no runner in %+v", status)
		}
		run.Signal(syscall.SIGKILL)
		run.Code()
		b.Must(syscall.Kill(status.Sessions[0].PID, syscall.SIGKILL))

		b.Run(0, "run", "--set=sandbox=auto") // which is not podman, and must still find its container

		b.says(b.Git("ls-files"), "first", "second")
		b.says(b.Git("log", "--format=%s"), "Work on a")
		b.nothingLeft(strings.ReplaceAll(stray, " ", "\x00"))
	})
}

func TestSandboxThatCannotStartBlamesNoTask(t *testing.T) {
	b := newBox(t, "bubblewrap")
	const refuse = "echo 'bwrap: no namespaces' >&2; exit 1"
	realBwrap := "exec " + tools.Path(t, "bwrap") + " \"$@\"\n"
	b.Script("bwrap", "#!/bin/sh\nif [ -e "+b.Root+"/broken ]; then "+refuse+"; fi\n"+realBwrap)
	b.Task("a", `write a.txt; : >"$DIR/ready"; until [ -e "$DIR/go" ]; do sleep 0.05; done`)
	b.Commit()
	b.Mark("broken")
	b.says(b.Run(2, "run"), "the sandbox cannot start: bwrap: no namespaces")
	b.Must(os.Remove(b.Root + "/broken"))

	run := b.Start("run")
	b.Await("the session", func() bool { return b.Marked("repo/.autobuild/sessions/a-1/ready") })
	b.Mark("broken") // for the checks
	b.Mark("repo/.autobuild/sessions/a-1/go")
	b.says(run.Exits(3), "the sandbox cannot start")
	b.Expect("a=queued")

	// Now it breaks only for sessions, which the preflight does not see.
	b.Script("bwrap", "#!/bin/sh\ncase $* in *sessions/b-*) "+refuse+";; esac\n"+realBwrap)
	b.Task("b", "write b.txt", "depends_on: [a]")
	b.Git("add", "tasks")
	b.Git("commit", "--quiet", "--message=Add b")
	b.says(b.Run(3, "run", "--allow-dirty"), "the sandbox cannot start: bwrap: no namespaces")
	b.Expect("a=done", "b=todo")
	if b.Tasks()["b"].Attempts != 0 {
		t.Error("an attempt was used")
	}
}

func TestSandboxMountsVariablesAndNetwork(t *testing.T) {
	b := newBox(t, "bubblewrap")
	server, err := net.Listen("tcp", "127.0.0.1:0")
	b.Must(err)
	defer server.Close()
	connect := fmt.Sprintf("bash -c ': </dev/tcp/127.0.0.1/%d'", server.Addr().(*net.TCPAddr).Port)
	b.Write("../data/in/file", "given")
	b.Write("../data/out/.keep", "")
	b.Must(os.Symlink(b.Root+"/home", b.Root+"/data/link"))
	b.Env = append(b.Env, "ANTHROPIC_API_KEY=sk-planted", "SERVICE_TOKEN=planted")
	b.Task("a", `cp /in/file copy && cp /in/file /out/file; touch /in/written; write token "$SERVICE_TOKEN"`)
	b.config(
		"sandbox_mounts: [../data/in:/in, ../data/out:/out:rw]",
		"sandbox_env: [SERVICE_TOKEN]",
		"sandbox_allow_hosts: ["+server.Addr().String()+"]",
		"sandbox_check_network: false",
		"setup:\n  - |\n    "+connect,
		"checks:\n  - |\n    ! "+connect,
	)
	b.Commit()
	b.says(b.Run(2, "run"), "is under no allowed root")
	roots := "--set=sandbox_mount_roots=" + b.Root + "/data"
	b.says(b.Run(2, "run", roots, "--set=sandbox_mounts=../data/link:/in"), b.Root+"/home is under no allowed root")
	b.says(b.Run(2, "run", roots, "--set=sandbox_mounts=../data/in"), "write host:container[:ro|rw]")

	plan := b.Run(0, "run", roots, "--dry-run")
	b.says(plan, "ANTHROPIC_API_KEY='[secret]'", "SERVICE_TOKEN='[secret]'",
		" bwrap ", "--ro-bind "+b.Root+"/data/in /in", "claude -p")
	if strings.Contains(plan, "planted") || b.Marked("home/.local/state/autobuild/logins") {
		t.Errorf("the dry run shows a secret, or made folders:\n%s", plan)
	}

	b.Run(0, "run", roots)
	got := b.Read("copy") + b.Read("../data/out/file") + b.Read("token")
	if got != "givengivenplanted\n" || b.Marked("data/in/written") {
		t.Errorf("got %q, or a read-only mount was written to", got)
	}
	b.says(b.Run(0, "clean", "--all", "--yes"), "Removed the caches")
}

func TestContainerImageAndMemoryLimit(t *testing.T) {
	b := newBox(t, "podman")
	namesImage := func(line string) bool { return strings.HasPrefix(line, "sandbox_image") }
	b.settings = slices.DeleteFunc(b.settings, namesImage)
	b.Write("ci/Dockerfile", "FROM "+podmantest.Image+"\nCOPY mark /mark\n")
	b.Write("ci/mark", "first")
	b.config("sandbox_dockerfile: ci/Dockerfile", "sandbox_memory_mb: 32", "sandbox_cpus: 1", "max_repairs: 0")
	b.Task("a", "cp /mark a.txt")
	b.Task("hungry", "dd if=/dev/zero of=/dev/null bs=200M count=1; exit $?")
	b.Task("image", "write ci/Dockerfile 'FROM scratch'")
	b.Commit()
	b.Run(3, "run")
	b.Expect("a=done", "hungry=blocked", "image=needs-human")
	b.says(b.Tasks()["hungry"].Reason, "ran out of memory")

	b.Write("ci/mark", "second")
	b.Task("b", "cp /mark b.txt")
	b.Task("c", "cp /mark c.txt")
	b.Commit()
	b.Start("run", "b").Code()
	b.Start("run", "c", "--rebuild").Code()
	if got := b.Read("a.txt") + b.Read("b.txt") + b.Read("c.txt"); got != "firstfirstsecond" {
		t.Errorf("the images held %q", got)
	}
}

func TestContainerOfAKilledExecIsRemovedByTheNext(t *testing.T) {
	b := newBox(t, "podman")
	stray := fmt.Sprint("sleep 86402.", os.Getpid())
	first := b.Start("exec", "-a", "command", "--set", "agent_cmd=: >ready; "+stray, "wait")
	b.Await("the agent", func() bool { return b.Marked("repo/ready") })
	first.Signal(syscall.SIGKILL)
	first.Code()
	if os.Getuid() == 0 { // the checkout is still lent, and its settings must not be passed over
		b.says(b.Run(2, "exec", "-a", "command", "--set", "agent_cmd=cat", "hello"), "git cannot open the repository")
	}
	b.Run(0, "exec", "-C", b.Root+"/tmp", "--set=sandbox=podman", "--set=sandbox_image="+podmantest.Image,
		"-a", "command", "--set=agent_cmd=cat", "hello")
	b.nothingLeft(strings.ReplaceAll(stray, " ", "\x00"))
}
