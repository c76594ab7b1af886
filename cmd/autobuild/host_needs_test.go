package main

import (
	"strings"
	"testing"
)

// These tests are of what the user's filters and hooks need in the sandbox.

func TestAFilterThatMissesAFileRefusesTheRunUntilThatIsMounted(t *testing.T) {
	b := newBox(t, "bubblewrap")
	script := b.Root + "/rules/strip.sed"
	b.Write("../rules/strip.sed", "s/hunter2/REDACTED/\n")
	b.Git("config", "filter.strip.clean", "sed -f "+script)
	b.Git("config", "filter.unused.clean", "/missing/program")
	b.Write("../attributes", "*.ini filter=strip\n")
	b.Git("config", "--global", "core.attributesFile", b.Root+"/attributes")
	b.Task("a", "write a.ini hunter2; git add a.ini; git commit -qm A; write b.ini hunter2; report COMPLETE")
	b.Commit()
	out := b.Run(2, "run")
	b.says(out, "your git filter strip fails", "strip.sed", "ran in the sandbox", "sandbox_mounts")
	if strings.Count(out, "filter") > 1 || len(b.Starts()) > 0 {
		t.Errorf("sessions %q, and the message:\n%s", b.Starts(), out)
	}
	b.config("checks: ['true']", "sandbox_mount_roots: ["+b.Root+"]", "sandbox_mounts: ['"+script+":"+script+"']")
	b.Commit()
	b.Run(0, "run")
	if history := b.Git("log", "--patch", "--", "*.ini"); strings.Count(history, "+REDACTED") != 2 {
		t.Error(history)
	}
}

func TestAFilterThatFailsOnTheWorkHaltsTheRun(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Git("config", "filter.strip.clean", "sh -c 'exit 1'")
	b.Write(".gitattributes", "*.ini filter=strip\n")
	b.Task("a", "write a.ini hunter2; git add a.ini; git commit -qm A; report COMPLETE")
	b.Commit()
	b.says(b.Run(3, "run"), "your git filter strip fails", "sandbox_mounts")
	if history := b.Git("log", "--all", "--", "a.ini"); history != "" {
		t.Error(history)
	}
}

func TestAHookReadsItsOwnGitSettings(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Git("config", "--global", "secrets.patterns", "INTERNAL-[0-9]+")
	b.Git("config", "secrets.token", "hunter2")
	b.Task("a", "")
	b.Commit()
	b.shellScript(".git/hooks/pre-commit", `git config --get-regexp ^secrets; exit 1`)
	out := b.Run(1, "add", "One")
	b.says(out, "INTERNAL-[0-9]+")
	if strings.Contains(out, "secrets.token") {
		t.Error(out)
	}
}

func TestAHookMayFormatAnAddedTaskButNotChangeItsSettings(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Commit()
	const eachFile = `for f in $(git diff --cached --name-only); do echo formatted >>$f; EDIT git add $f; done`
	b.shellScript(".git/hooks/pre-commit", strings.Replace(eachFile, "EDIT", "", 1))
	b.Run(0, "add", "One")
	b.says(b.Git("show"), "+formatted")
	const widen = "sed -i '1a may_change: [GOAL.md]' $f;"
	b.shellScript(".git/hooks/pre-commit", strings.Replace(eachFile, "EDIT", widen, 1))
	b.Run(0, "add", "Two")
	left := b.Git("show") + b.Git("status", "--short")
	if strings.Contains(left, "may_change") || strings.Contains(left, " M ") {
		t.Error(left)
	}
}
