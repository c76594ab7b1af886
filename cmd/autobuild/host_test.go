package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autobuild/internal/testkit/tools"
)

// In these tests the user's commands lead to lib.sh, which is no protected path, and which the agent rewrites.

// leavesMark is shell code that makes a mark if it runs on the host. No sandbox shows the folder.
func (b *boxed) leavesMark(name string) string {
	b.Write("../marks/.keep", "")
	return "touch " + b.Root + "/marks/" + name + " 2>/dev/null || :"
}

func (b *boxed) expectNoMarks() {
	b.t.Helper()
	if marks, _ := filepath.Glob(b.Root + "/marks/[a-z]*"); len(marks) > 0 {
		b.t.Errorf("the host ran the agent's code: %q", marks)
	}
}

func (b *boxed) shellScript(name, lines string) {
	b.Write(name, "#!/bin/sh\n"+lines+"\n")
	b.Must(os.Chmod(filepath.Join(b.Repo, name), 0o755))
}

// addRemote pushes main to a new remote.
func (b *boxed) addRemote() {
	b.Git("init", "--quiet", "--bare", "../remote.git")
	b.Git("remote", "add", "origin", "file://"+b.Root+"/remote.git")
	b.Git("push", "--quiet", "origin", "main")
}

func TestFiltersAndMergeDriversAreConfined(t *testing.T) {
	b := newBox(t, "auto")
	b.config("max_parallel: 3", "max_repairs: 0", "checks: ['grep -q old z.dat']")
	b.Write(".gitattributes", "*.dat filter=shout\nlist.txt merge=join\n")
	b.Write("lib.sh", "")
	b.shellScript("filter.sh", `. "$(git rev-parse --show-toplevel)/lib.sh"; test -n "$3" && tr "$1" "$2"`)
	b.shellScript("merge.sh", `. ./lib.sh; sort -u "$1" "$2" >"$1.new" && mv "$1.new" "$1"`)
	b.Git("config", "filter.shout.clean", "./filter.sh a-z A-Z %f")
	b.Git("config", "filter.shout.smudge", "sh "+b.Repo+"/filter.sh A-Z a-z %f")
	b.Git("config", "filter.shout.required", "true")
	b.Git("config", "merge.join.driver", "./merge.sh %A %B")
	b.Write("z.dat", "old\n")
	b.Write("list.txt", "base\n")
	b.Task("a", "write lib.sh '"+b.leavesMark("lib")+"'; write \"it's new.dat\" new\n"+
		"echo a >>list.txt; report COMPLETE")
	b.Task("b", "echo b >>list.txt", "depends_on: a")
	b.Task("c", "echo c >>list.txt", "depends_on: a")
	b.Commit()
	b.Run(0, "run")
	b.Write("z.dat", "odd\n")
	b.Run(0, "add", "Git cleans z.dat on the way, for a command that has chosen no sandbox")
	b.expectNoMarks()
	stored := b.Git("cat-file", "blob", "main:it's new.dat")
	if got := stored + " " + b.Read("it's new.dat") + b.Read("list.txt"); got != "NEW new\na\nb\nbase\nc\n" {
		t.Errorf("the filter and the driver made %q", got)
	}
	if starts := b.Starts(); len(starts) > 3 {
		t.Errorf("sessions: %q", starts)
	}
}

func TestHooksAreConfinedAndCanStillRefuseAPush(t *testing.T) {
	b := newBox(t, "bubblewrap")
	tools.Path(t, "git-lfs")
	b.config("push: true", "max_parallel: 1", "integration_max_retries: 0")
	b.Git("lfs", "install", "--local")
	b.Write("media/.gitattributes", "*.bin filter=lfs -text\n")
	b.Write("lib.sh", "")
	b.Task("a", "write lib.sh '"+b.leavesMark("lib")+"'; write media/a.bin")
	b.Task("refused", "write refused.txt")
	b.Task("z", "write z.txt")
	b.Commit()
	b.addRemote()
	b.shellScript(".git/hooks/pre-push", `cat lib.sh | sh; read -r from new ref old
		echo "$from $new $ref $old" | git lfs pre-push "$@" && test "$1" = origin || exit
		if git cat-file -e "$new:refused.txt"; then echo "not on $ref"; exit 1; fi`)
	const otherHooks = "post-checkout post-merge reference-transaction post-index-change pre-auto-gc"
	for hook := range strings.FieldsSeq(otherHooks) {
		b.shellScript(".git/hooks/"+hook, "cat lib.sh | sh")
	}
	b.Git("config", "core.fsmonitor", "cat lib.sh | sh; false")
	b.Git("config", "diff.external", "cat lib.sh | sh; :")
	b.Run(3, "run")
	b.Expect("a=done", "refused=needs-human", "z=done")
	b.says(b.Run(0, "show", "refused"), "your pre-push hook", "not on refs/heads/main")
	b.expectNoMarks()
	if uploaded, _ := filepath.Glob(b.Root + "/remote.git/lfs/objects/*/*/*"); len(uploaded) != 1 {
		t.Errorf("Git LFS uploaded %q", uploaded)
	}
}

func TestHooksOnAnAddedTaskAreConfined(t *testing.T) {
	b := newBox(t, "auto")
	b.Write("lib.sh", b.leavesMark("lib"))
	b.Commit()
	b.shellScript(".git/hooks/pre-commit", "cat lib.sh | sh; ! git diff --cached | grep FIXME")
	b.shellScript(".git/hooks/commit-msg", `printf '\nChange-Id: 1\n' >>"$1"`)
	b.shellScript(".git/hooks/post-commit", "cat lib.sh | sh")
	b.Run(0, "add", "Sound")
	b.says(b.Git("log", "-1", "--stat"), "Sound", "Change-Id: 1", "1 file changed")
	b.says(b.Run(1, "add", "FIXME"), "your pre-commit hook refuses it", "ran in the sandbox", "sandbox_mounts")
	b.expectNoMarks()
}

func TestScriptsThatTheHostMustRunWaitForAPerson(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.config("notify_command: sh tools/notify.sh", "max_repairs: 0")
	b.Env = append(b.Env, "PATH="+b.Repo+"/bin:"+b.Root+"/bin:"+os.Getenv("PATH"))
	b.Write("tools/notify.sh", ". tools/lib.sh; touch "+b.Root+"/notified")
	b.Write("tools/lib.sh", "")
	b.Git("config", "gpg.program", "tools/sign")
	for id, file := range map[string]string{"notify": "tools/lib.sh", "sign": "tools/sign", "path": "bin/git"} {
		b.Task(id, "write "+file+" '"+b.leavesMark(id)+"'; report COMPLETE")
	}
	b.Commit()
	b.Run(3, "run")
	b.Expect("notify=needs-human", "sign=needs-human", "path=needs-human")
	b.expectNoMarks()
	if !b.Marked("notified") {
		t.Error("notify_command did not run")
	}
}

// A worktree can hold a protected script that has not landed, and checking out its submodules starts ssh.
func TestGitInAWorktreeRunsTheUsersCopyOfTheSSHCommand(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.config("checks: [test -e library/.git]")
	const serveLocally = `for last; do :; done; exec sh -c "$last"`
	b.shellScript("tools/ssh", serveLocally)
	b.Git("init", "--quiet", "../library")
	b.Git("-C", "../library", "commit", "--quiet", "--allow-empty", "--message=Library")
	b.Git("config", "--global", "ssh.variant", "simple")
	b.Git("config", "--global", "core.sshCommand", "tools/ssh")
	b.Git("submodule", "--quiet", "add", "nowhere:"+b.Root+"/library", "library")
	b.Task("a", "sed -i '1a "+b.leavesMark("ssh")+"' tools/ssh", "may_change: [tools/ssh]")
	b.Commit()
	b.Run(0, "run")
	b.expectNoMarks()
}

func TestGitCryptWorksWithASandbox(t *testing.T) {
	b := newBox(t, "bubblewrap")
	tools.Path(t, "git-crypt")
	b.config("checks: [grep -q left secret.txt]")
	b.Git("crypt", "init")
	b.Write(".gitattributes", "secret.txt filter=git-crypt\n")
	b.Write("secret.txt", "plain\n")
	b.Task("a", "echo left >>secret.txt; report COMPLETE")
	b.Task("bare", "write .gitattributes '* text=auto'; echo bare >>secret.txt", "depends_on: a")
	b.Commit()
	b.Run(3, "run")
	b.says(b.Run(0, "show", "bare"), "the protected .gitattributes")
	b.says(b.Read("secret.txt")+b.Git("cat-file", "blob", "main:secret.txt"), "plain\nleft\n\x00GITCRYPT")
}

func TestAFileThatGitIncludesWaitsAndItsNewFilterIsConfined(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.config("max_parallel: 1")
	b.Git("config", "include.path", "../.gitconfig")
	addFilter := "git config -f .gitconfig filter.x.smudge 'sh tool.sh'; write .gitattributes '*.dat filter=x'\n" +
		"write tool.sh '" + b.leavesMark("filter") + "; cat'"
	b.Git("config", "includeIf.gitdir:/.path", "../more")
	b.Task("a", "git config -f more core.sshCommand tool.sh")
	b.Task("allowed", addFilter, "may_change: [.gitconfig]")
	b.Task("b", "write b.dat", "depends_on: allowed")
	b.Commit()
	b.Run(3, "run")
	b.Expect("a=needs-human", "allowed=done", "b=done")
	b.expectNoMarks()
}
