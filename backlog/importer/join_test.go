package importer

import (
	"bytes"
	"strings"
	"testing"
)

func TestOnlyChecks(t *testing.T) {
	for _, title := range []string{
		"Run the tests", "**Step 2: Run test to verify it fails**", "Commit", "Commit and push", "git commit -m x",
		"Run `npm run lint` and fix any issues", "12. Checkpoint - Ensure all tests pass",
		"Make sure the build passes", "Verify that the page loads", "Manual test: log in", "Final verification",
		"Typecheck passes", "`go test ./...`", "Build check: run the linter", "Open a PR", "All tests must pass",
		"Make sure nothing broke", "Type-check and lint", "Commit your work with a clear message", "Stage and commit",
		"`pytest tests/test_a.py -v`", "Build the project", "Test the feature", "Code review", "Verify in the browser",
	} {
		if !onlyChecks(title) {
			t.Errorf("%q is taken for work", title)
		}
	}
	for _, title := range []string{
		"Verify email addresses on sign-up", "Email verification", "Validate input", "Check for null", "Commit hooks",
		"Run the tests in CI", "Run tests in parallel", "Run the tests and add a badge", "Confirm before deleting",
		"Fix the failing tests", "Push notifications", "Checkpoint the model hourly", "Run migrations at start-up",
		"Run background checks on new sellers", "Run validation on form submit", "Run health checks every minute",
		"Manual review queue", "Smoke test script", "Test harness for X", "Build the project page", "Stage uploads",
	} {
		if onlyChecks(title) {
			t.Errorf("%q is taken for a check", title)
		}
	}
}

func checklist(titles ...string) string { return "- [ ] " + strings.Join(titles, "\n- [ ] ") + "\n" }

func TestChecksBecomeSteps(t *testing.T) {
	expectOutlines(t, "a.md", map[string][2]string{
		"of the work before": {checklist("a", "Run the tests", "Commit", "b"), "a; b <1"},
		"or the work after":  {"- [x] a\n" + checklist("Run the tests", "b"), "a (done); b"},
		"or are held":        {"- [x] a\n" + checklist("Run the tests"), "a (done); Run the tests (draft)"},
		"after all of a group": {
			checklist("T1 [P] a", "T2 [P] b", "T3 Run the tests", "T4 c (after T3)"), "a; b <1; c (after T3) <2",
		},
		"unless they hold work": {
			"## Task 1: A\n## Task 2: Verification\n- Create: `e2e.sh`\n", "A; Verification <1",
		},
		"a heading of checks":  {"## Task 1: A\n## Task 2: Look again\n" + checklist("Run the tests", "Commit"), "A"},
		"all that is left":     {"## Task 1: A\n- [x] Write it\n- [ ] Commit\n## Task 2: B\n", "B"},
		"an item with a check": {checklist("a", "b\n  - [ ] Run the tests"), "a; b <1"},
	})
	expectOutlines(t, "a.json", map[string][2]string{
		"ralph": {`{"userStories":[{"title":"a"},{"title":"Run the tests"},{"title":"b"}]}`, "a; b <1"},
		"with one need": {
			`{"tasks":[{"title":"a"},{"title":"Commit","dependencies":[1]},{"title":"b","dependencies":[2]}]}`,
			"a; b <1",
		},
		"with several": {
			`{"tasks":[{"title":"a"},{"title":"b"},{"title":"Run the tests","dependencies":[1,2]},
			{"title":"c","dependencies":[3]},{"title":"d","dependencies":[3]}]}`, "a; b; c <1 <2; d <1 <2",
		},
	})
}

func TestEachFailingTestFindsItsOwnCode(t *testing.T) {
	for _, source := range []string{
		checklist("Write failing tests for carts", "Write failing tests for tills", "Add tills", "Add carts"),
		checklist("Write failing tests for carts", "Add logs", "Write failing tests for tills",
			"Add tills", "Add carts"),
		"## Tests\n### Task 1: Write failing tests for carts\n## Setup\n### Task 2: Add logs\n" +
			"## Core\n### Task 3: Document carts\n### Task 4: Add carts\n",
		"## Tests first\n- [ ] T1 [US1] x\n- [ ] T2 [US2] failing tests for carts\n" +
			"## One\n- [ ] T3 [US1] carts page\n## Two\n- [ ] T4 [US2] Add carts\n",
	} {
		r, _ := run(t, files("a.md", source), "a.md", nil)
		for _, f := range r.Files {
			if bytes.Contains(f.Data, []byte("tests for carts")) != bytes.Contains(f.Data, []byte("Add carts")) {
				t.Errorf("from\n%s\nit wrote\n%s", source, f.Data)
			}
		}
	}
}

func TestFailingTestsLandWithTheirCode(t *testing.T) {
	const story = "## Story\n### Tests\n- [ ] T1 [P] Contract test for x\n- [ ] T2 [P] Create fixtures\n" +
		"### Backend\n- [ ] T3 a\n### Frontend\n- [ ] T4 b\n## Polish\n- [ ] T5 c\n"
	const phases = "# F\n## Phase 2: Tests First\n- [ ] T1 Contract test x\n## Phase 3: Core\n" +
		"- [ ] T2 a\n- [ ] T3 b\n## Phase 4: Polish\n- [ ] T4 Unit tests for y\n- [ ] T5 c\n"
	expectOutlines(t, "a.md", map[string][2]string{
		"a story": {story, "Story; c <1"},
		"phases":  {phases, "Phase 3: Core; Unit tests for y <1; c <2"},
		"in line": {
			checklist("Write a failing test for login", "Run it to see it fail", "Add users", "Implement login", "b"),
			"Add users; b <1",
		},
		"under bold labels": {
			"## Story\n**Tests (write first)**\n- [ ] T1 x\n\n**Implementation**\n- [ ] T2 a\n- [ ] T3 b\n", "Story",
		},
		"a reproduction":   {checklist("Reproduce it with a failing test", "a", "b"), "a; b <1"},
		"with a label":     {checklist("Test: carts add up (should fail)", "a", "b"), "a; b <1"},
		"by its text":      {"## Task 1: A\nThe tests fail until Task 2.\n## Task 2: B\n", "B"},
		"by heading alone": {"# Tests first\n- [ ] x\n# Core\n- [ ] a\n# Later\n- [ ] b\n", "a; b <1"},
		"by subject":       {checklist("Write tests for carts", "Implement carts", "b"), "Implement carts; b <1"},
		"tests come last": {
			checklist("Add a cart", "Write tests for the cart", "Add a till"),
			"Add a cart; Write tests for the cart <1; Add a till <2",
		},
		"headings": {"## Task 1: Write failing tests\n## Task 2: A\n## Task 3: B\n", "A; B <1"},
		"a whole cycle": {
			"## Task 1: A\n" + checklist("Write the failing test", "Implement it") + "## Task 2: B\n", "A; B <1",
		},
		"the code is there": {checklist("Write a failing test") + "- [x] a\n", "Write a failing test; a (done)"},
		"the code is held": {
			checklist("Write a failing test") + "- [-] a\n" + checklist("b"),
			"Write a failing test (blocked) <2; a (cancelled); b",
		},
	})
	expectOutlines(t, "a.json", map[string][2]string{
		"by needs": {
			`{"tasks":[{"title":"Write failing tests"},{"title":"See them fail","dependencies":[1]},
			{"title":"a","dependencies":[2]},{"title":"b","dependencies":[1,3]}]}`, "a; b <1",
		},
		"by subject": {
			`{"tasks":[{"title":"Write failing tests for carts"},{"title":"a"},{"title":"Add carts"}]}`, "a; Add carts",
		},
		"through others": {
			`{"tasks":[{"title":"Write failing tests for carts"},{"title":"a","dependencies":[1]},
			{"title":"b","dependencies":[2]},{"title":"Add carts","dependencies":[3]},{"title":"c"}]}`, "a; c",
		},
		"never into a cycle": {
			`{"tasks":[{"title":"Write failing tests"},{"title":"Commit","dependencies":[1]},
			{"title":"a","status":"deferred","dependencies":[1]},{"title":"b","dependencies":[2,3]}]}`,
			"Commit; a (draft) <1; b <1 <2",
		},
		"their code is held": {
			`{"tasks":[{"title":"Write failing tests"},{"title":"a","status":"deferred","dependencies":[1]}]}`,
			"Write failing tests (blocked); a (draft) <1",
		},
		"ordinary tests": {
			`{"tasks":[{"title":"Write tests"},{"title":"Deploy","dependencies":[1]}]}`, "Write tests; Deploy <1",
		},
	})
	r, _ := run(t, files("a.md", story), "a.md", nil)
	const steps = "T1 [P] Contract test for x\n\n- [ ] T2 [P] Create fixtures\n\n- [ ] T3 a\n\n- [ ] T4 b\n"
	if !strings.Contains(string(r.Files[0].Data), steps) || len(r.Skipped) != 3 {
		t.Errorf("it skipped %v, and wrote\n%s", r.Skipped, r.Files[0].Data)
	}
}
