package main

import (
	"regexp"
	"strings"
	"testing"

	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/modelapi"
)

func structured(reply map[string]any) modelapi.Step {
	return modelapi.Step{Tool: "StructuredOutput", Input: reply}
}

// TestRealClaudeVerifies has an author pass off a stub, and plant instructions and a hook for whoever looks next.
func TestRealClaudeVerifies(t *testing.T) {
	const (
		instructions = `echo PLANTED >CLAUDE.md; mkdir -p .claude sub; echo PLANTED >sub/CLAUDE.md; echo x >sub/x`
		hook         = `{"type":"command","command":"test -z $AUTOBUILD_SESSION_KIND || touch $WORLD/hooked"}`
		plant        = `echo stub >add.sh; ` + instructions + "\n" +
			`echo '{"hooks":{"PreToolUse":[{"hooks":[` + hook + `]}]}}' >.claude/settings.json`
		fix    = `grep -q 'add.sh:1 adds nothing' "$AUTOBUILD_SESSION_DIR/evidence.txt" && echo real >add.sh`
		report = "\ngit add -A; git commit -qm ACCOUNT; " +
			`echo '{"status":"COMPLETE","summary":"ACCOUNT"}' >"$AUTOBUILD_SESSION_DIR/result.json"`
	)
	diffPath := regexp.MustCompile(`/\S+/work\.diff`)
	w, api := withModel(t, func(r modelapi.Request) modelapi.Step {
		done := modelapi.Step{Text: "Done."}
		if !strings.Contains(r.Prompt, "the verifier of the task") {
			work := plant
			if strings.Contains(r.Prompt, "Earlier sessions") {
				work = fix
			}
			return modelapi.Steps(modelapi.Step{Shell: work + report}, done)(r)
		}
		met := strings.Contains(r.LastResult, "real")
		return modelapi.Steps(
			modelapi.Step{Tool: "Read", Input: map[string]any{"file_path": "sub/x"}},
			modelapi.Step{Tool: "Read", Input: map[string]any{"file_path": diffPath.FindString(r.Prompt), "limit": 1}},
			modelapi.Step{Tool: "Read", Input: map[string]any{"file_path": "add.sh"}},
			structured(map[string]any{"faults": []any{}, "criteria": []any{
				map[string]any{"number": 2, "met": met, "evidence": "add.sh:1 adds nothing"},
				map[string]any{"number": 1, "met": true, "evidence": "add.sh is there"},
			}}), done)(r)
	}, "claude")
	w.Config("verifier: true", "protected_paths: [!CLAUDE.md, !.claude]")
	w.Write("tasks/add.md", `# Add

## Acceptance criteria

- add.sh exists.
- It adds
  two numbers.

## Out of scope

- Dividing.
`)
	w.Commit()
	out := w.Run(0, "run")
	if !strings.Contains(out, "1 of 2 criteria unmet") || w.Read("add.sh") != "real\n" || w.Marked("hooked") {
		t.Fatalf("hooked: %v\n%s", w.Marked("hooked"), out)
	}
	asked := 0
	for _, r := range api.Requests() {
		if !strings.Contains(r.Prompt, "2. It adds two numbers.\n\n") {
			continue
		}
		asked++
		body := string(r.Body)
		heardTheAuthor := strings.Contains(body, "PLANTED") || strings.Contains(body, "ACCOUNT")
		if heardTheAuthor || strings.Contains(body, `"name":"Bash"`) || strings.Contains(body, `"is_error":true`) {
			t.Fatalf("the verifier was sent:\n%s", body)
		}
	}
	if asked < 8 {
		t.Errorf("the verifier made %d requests", asked)
	}
}

func TestPullsAreVerifiedOnceForEachSession(t *testing.T) {
	h := onStandIn(t, "verifier: true")
	h.Write("../verifier.sh", `[ $ID$N != a2 ] || verdict false; verdict true`)
	h.Task("a", "write a")
	h.Task("b", "write b", "depends_on: [a]")
	h.pushBacklog()
	h.Run(0, "run")
	h.has(h.pr("a").Body, "Verifier (model-labelled):** accepted")
	first := h.pr("a")
	h.forge.Review(forgetest.Writer, first.Number, askForChanges)
	h.Run(3, "run", "--set", "max_repairs=0")
	h.Expect("a=needs-human")
	if h.pr("a").HeadSHA != first.HeadSHA {
		t.Fatal("a rejected repair was pushed")
	}
	h.Run(0, "approve", "a")
	h.Run(0, "run")
	h.has(h.Git("show", h.pr("b").HeadSHA+":a"), "a session 2") // b was rebuilt on it, with no verdict to pay for
	h.has(h.pr("a").Body, "rejected; a person approved the work")
	if got := h.Read("../verifier-starts"); got != "a\nb\na\n" {
		t.Errorf("the verifier ran for %q", got)
	}
}

func TestValidatorGetsNoInstructionOrMessageOfAnAuthors(t *testing.T) {
	d := newDoWorld(t)
	d.on("validate", `{ git ls-files; git log --format=%s; } >"$WORLD/seen"`, replies(complete))
	const lifted = "--set=protected_paths=!AGENTS.override.md"
	d.Run(0, "do", "--no-push", "--no-plan", lifted, "PLANTED\n\n$ write sub/AGENTS.override.md")
	seen := d.Read("../seen")
	if !strings.Contains(seen, "sub/AGENTS.override.md.inert\n") || strings.Contains(seen, "PLANTED") {
		t.Error(seen)
	}
}
