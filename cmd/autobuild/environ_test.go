package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/world"
)

// withAndWithoutBubblewrap runs a test in two worlds.
func withAndWithoutBubblewrap(t *testing.T, test func(*testing.T, *boxed)) {
	t.Parallel()
	t.Run("bubblewrap", func(t *testing.T) { test(t, newBox(t, "bubblewrap")) })
	t.Run("none", func(t *testing.T) {
		t.Parallel()
		test(t, &boxed{World: world.New(t), t: t, settings: []string{"sandbox: none"}})
	})
}

// program writes a shell script, named from the top of the repository.
func (b *boxed) program(name, script string) {
	syscall.ForkLock.RLock() // a child forked meanwhile would keep the file busy
	defer syscall.ForkLock.RUnlock()
	b.Write(name, "#!/bin/sh\n"+script+"\n")
	b.Must(os.Chmod(filepath.Join(b.Repo, name), 0o777))
}

func (b *boxed) prependToPath(dirs ...string) {
	b.Env = append(b.Env, "PATH="+strings.Join(dirs, ":")+":"+b.Root+"/bin:"+os.Getenv("PATH"))
}

// shell runs a command in the checkout as the user would. It must succeed.
func (b *boxed) shell(command string) {
	b.t.Helper()
	b.Must(proc.Run(b.t.Context(), b.Cmd("sh", "-c", "{ "+command+"; } >&2")))
}

func TestInheritedPathsLeadToTheWorktree(t *testing.T) {
	withAndWithoutBubblewrap(t, func(t *testing.T, b *boxed) {
		b.program("bin/suite", "true")
		b.program("tools/linked.sh", "true")
		b.Write("data/answer", "42\n")
		b.Must(os.Symlink(b.Repo, b.Root+"/alias"))
		b.Must(os.Symlink(b.Repo+"/tools/linked.sh", b.Root+"/bin/linked"))
		b.prependToPath(b.Root + "/alias/bin")
		b.Env = append(b.Env, "DATA="+b.Repo+"/data", "OLDPWD="+b.Repo, "GOFLAGS=-modfile="+b.Repo+"/go.mod")
		const here = `test "$GOFLAGS $OLDPWD" = "-modfile=$PWD/go.mod "`
		b.config("sandbox_env: [DATA]", "max_repairs: 0", "setup:", "  - "+here,
			"checks: [suite, linked, grep -q 42 $DATA/answer]")
		b.Task("good", here+" && write good")
		b.Task("on-path", "echo false >>bin/suite")
		b.Task("in-variable", "write data/answer 41")
		b.Task("behind-link", "rm tools/linked.sh")
		b.Commit()
		b.program(".git/hooks/pre-commit", here)
		b.Run(3, "run")
		b.Expect("good=done", "on-path=blocked", "in-variable=blocked", "behind-link=blocked")
	})
}

func TestSandboxShowsNothingMoreForLeadingToTheCheckout(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Write(".gitignore", ".venv\ntools\n")
	b.program(".venv/bin/tool", "true")
	b.program("tools/bin/linked", "true")
	b.Must(os.Symlink(b.Repo+"/tools/bin/linked", b.Root+"/bin/linked"))
	b.prependToPath(b.Repo + "/.venv/bin")
	b.Env = append(b.Env, "DATABASE=planted:"+b.Repo+"/db", "AUTOBUILD_KEY=planted:"+b.Repo, "PYTHONPATH=/planted")
	b.config("checks:", "  - test -z \"$(env | grep planted)\"",
		"  - test ! -e "+b.Repo+"/.venv", "  - test ! -e "+b.Repo+"/tools")
	b.Commit()
	b.says(b.Run(0, "doctor", "--rehearse"), "setup and the checks pass")
}

func TestAgentThatLivesInTheCheckoutIsFound(t *testing.T) {
	withAndWithoutBubblewrap(t, func(t *testing.T, b *boxed) {
		b.Write(".gitignore", "node_modules\n")
		b.Write("node_modules/starts", "")
		b.program("node_modules/bin/claude", b.Read("../bin/claude"))
		b.program("node_modules/bin/helper", "echo done >by-command")
		b.Must(os.Remove(b.Root + "/bin/claude"))
		b.prependToPath(b.Repo + "/node_modules/bin")
		b.config("checks: ['true']")
		b.Task("a", "write by-claude")
		b.Commit()
		b.Run(0, "run")
		b.Task("b", "")
		b.Commit()
		b.Run(0, "run", "--set", "agent=command", "--set", "agent_cmd=helper --go")
		b.Expect("a=done", "b=done")
	})
}

func TestCheckoutThatHoldsHome(t *testing.T) {
	t.Parallel()
	for name, home := range map[string]string{"is home": "", "holds home": "/home"} {
		t.Run(name, func(t *testing.T) {
			b := &boxed{World: world.New(t), t: t}
			b.Write(".gitignore", ".local\n.gitconfig\nhome\n")
			b.Write("."+home+"/.gitconfig", b.Read("../home/.gitconfig"))
			b.program("."+home+"/.local/bin/mine", "true")
			b.program("bin/suite", "true")
			b.Env = append(b.Env, "HOME="+b.Repo+home)
			b.prependToPath(b.Repo+home+"/.local/bin", b.Repo+"/bin")
			b.config("max_repairs: 0", "checks: [mine, suite, test -e ~/.gitconfig]")
			b.Task("good", "write good")
			b.Task("bad", "echo false >>bin/suite")
			b.Commit()
			b.Run(3, "run")
			b.Expect("good=done", "bad=blocked")
		})
	}
}

func TestDoctorLooksForProgramsAsTheChecksWill(t *testing.T) {
	withAndWithoutBubblewrap(t, func(t *testing.T, b *boxed) {
		b.Write(".gitignore", ".venv\n")
		b.program(".venv/bin/untracked", "true")
		b.program("bin/tracked", "true")
		b.prependToPath(b.Repo+"/.venv/bin", b.Repo+"/bin")
		b.config("checks: [tracked]")
		b.Commit()
		b.Run(0, "doctor")
		out := b.Run(1, "doctor", "--set", "checks=untracked")
		b.says(out, "untracked is only among your checkout's untracked files")
		b.Run(0, "doctor", "--set", "checks=untracked", "--set", "copy=.venv")
		b.program(".venv/bin/cat", "true")
		b.says(b.Run(0, "doctor", "--set", "checks=cat"), "no worktree has your .venv/bin/cat")
	})
}
