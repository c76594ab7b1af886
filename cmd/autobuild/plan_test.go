package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"

	"autobuild/internal/request"
)

// summary runs a plan, a do or a resume with --json, and returns its last line.
func (d doWorld) summary(code int, args ...string) (s request.Summary) {
	d.t.Helper()
	c := d.Start(append(args, "--json")...)
	c.Exits(code)
	lines := strings.Split(strings.TrimSpace(c.Stdout.String()), "\n")
	d.Must(json.Unmarshal([]byte(lines[len(lines)-1]), &s))
	return s
}

// keepsPrompt is a script that copies its session's prompt to ../prompt-TRY.
const keepsPrompt = `cp "$DIR/prompt.md" "$WORLD/prompt-$step"`

func with(task object, key string, value any) object {
	task = maps.Clone(task)
	task[key] = value
	return task
}

func TestPlanOfASmallGoalIsOneTask(t *testing.T) {
	d := newDoWorld(t)
	d.has(d.Run(2, "plan"), "there is no GOAL.md")
	d.has(d.Run(2, "do", "-"), "the prompt is empty")
	d.has(d.Run(2, "plan", " "), "the prompt is empty")
	template, err := os.ReadFile("../../scaffold/templates/goal.md")
	d.Must(err)
	d.Write("GOAL.md", strings.ReplaceAll(string(template), "\n", "\r\n"))
	d.has(d.Run(2, "plan"), "still as init wrote it")
	d.Write("GOAL.md", "\ufeff# Goal\r\n\r\nGreet people.\r\n")
	d.on("classify", keepsPrompt, `cp "$DIR/argv" "$WORLD/argv"; write scribble`, replies(small(writes("hello"))))
	d.has(d.Run(0, "plan"), "tasks/task-001", "Add hello", "is done (1 session, $0.25)")
	d.asked("classify-1")
	d.has(d.Read("../prompt-classify-1"), "```\n# Goal\n\nGreet people.\n```", "test ! -e broken")
	if argv := d.Read("../argv"); !strings.Contains(argv, "--json-schema") || strings.Contains(argv, "dangerously") {
		t.Errorf("the session was started with:\n%s", argv)
	}
	if dirty := d.Git("status", "--porcelain"); dirty != "?? GOAL.md\n?? tasks/" || len(d.Starts()) > 0 {
		t.Errorf("want only the task file, uncommitted and not begun:\n%s", dirty)
	}
	d.has(d.Git("grep", "--no-index", "-h", "", "tasks"),
		"test -e hello", "touches:", "## Acceptance criteria\n\n- hello is there")

	d.on("classify", replies(object{"size": "nothing", "title": "", "reason": "task-001 covers it"}))
	d.has(d.Run(0, "plan"), "nothing to do: task-001 covers it")
}

func TestPlanOfALargeRequestIsAGraphThatRuns(t *testing.T) {
	d := newDoWorld(t)
	d.Task("old", "write old")
	d.Commit()
	d.on("classify", replies(large("api", "store")))
	docs := proposal("docs", "cp api docs", "API")
	api := proposal("api", "cp store api", "store", "old")
	d.on("area1", "mark one; await two", keepsPrompt, replies(planned(docs, api)))
	d.on("area2", "mark two; await one", replies(planned(writes("store"))))
	d.Mark("plan-written")
	d.Run(killed, "plan", "Build it")
	d.Git("clean", "--force", "--quiet", "tasks/task-003*")
	s := d.summary(0, "resume")
	var graph []string
	for _, f := range s.Files {
		graph = append(graph, fmt.Sprint(f.ID, " ", f.Title, f.DependsOn))
	}
	const want = "task-001 Add store[]; task-002 Add api[old task-001]; task-003 Add docs[task-002]"
	if got := strings.Join(graph, "; "); got != want || s.Planning.CostUSD != 0.75 {
		t.Fatalf("%s, for $%v", got, s.Planning.CostUSD)
	}
	d.asked("classify-1", "area1-1", "area2-1")
	d.has(d.Read("../prompt-area1-1"), "All of api", "store (provides: store)", "old: Do old")
	d.has(d.Run(0, "list"), s.ID+"  plan  done   3      $0.75")
	d.has(d.Run(0, "logs", "--run", s.ID), s.ID+"-classify-1", s.ID+"-area2-1")
	d.Commit()
	d.has(d.Run(0, "run"), "4 tasks landed")
	d.has(d.Read("docs"), "task-001 session 1")
}

func TestPlanAsksAgainWithWhatWasWrong(t *testing.T) {
	a := writes("a")
	cycle := planned(writes("a", "b"), writes("b", "a"))
	for name, c := range map[string]struct {
		reply object
		want  string
	}{
		"schema":    {planned(with(a, "criteria", "one")), "criteria"},
		"cycle":     {cycle, `there is a cycle: "Add a" needs "Add b" needs "Add a"`},
		"itself":    {planned(writes("a", "a")), `there is a cycle: "Add a" needs "Add a"`},
		"unmet":     {planned(writes("a", "ghost")), `requires "ghost", which no task provides`},
		"existing":  {planned(with(a, "title", "do  OLD.")), "duplicates the existing task old"},
		"twice":     {planned(a, a), "duplicates another task of this plan"},
		"promise":   {planned(writes("b")), `other areas count on "a"`},
		"criterion": {planned(with(a, "criteria", []string{})), "needs acceptance criteria"},
		"check":     {planned(with(a, "checks", []string{"true\nfalse"})), "not one line of shell"},
		"glob":      {planned(with(a, "touches", []string{"src/["})), "not a glob"},
		"outside":   {planned(with(a, "touches", []string{"/tmp/worktree/a"})), "from the top of the repository"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDoWorld(t)
			d.Task("old", "")
			d.on("classify", replies(large("a")))
			d.on("area1-1", replies(c.reply))
			d.on("area1-2", keepsPrompt, replies(planned(a)))
			d.has(d.Run(0, "plan", "Build it"), "planning a again: ", "planned 1 task (3 sessions, $0.75)")
			_, told, _ := strings.Cut(d.Read("../prompt-area1-2"), "What was wrong:")
			d.has(told, c.want)
		})
	}
}

func TestPlanFixesACycleBetweenAreasOrGivesUp(t *testing.T) {
	d := newDoWorld(t)
	d.on("classify", replies(large("a", "b")))
	d.on("area1", replies(planned(writes("a", "b"))))
	d.on("area2", replies(planned(writes("b", "a"))))
	d.on("whole", keepsPrompt, replies(planned(writes("a", "b"), writes("b", "a"))))
	d.has(d.Run(3, "plan", "Build it"), "no valid reply in 3 sessions; the last: there is a cycle", "6 sessions, $1.50")
	d.has(d.Read("../prompt-whole-1"), "Fix the whole plan", `"Add a" needs "Add b"`)
	if dirty := d.Git("status", "--porcelain"); dirty != "" {
		t.Errorf("a plan that was refused wrote:\n%s", dirty)
	}
	d.on("whole", replies(planned(writes("a", "b"), writes("b"))))
	d.has(d.Run(0, "resume"), "Add a  after task-001")
	d.asked("classify-1", "area1-1", "area2-1", "whole-1", "whole-2", "whole-3", "whole-4")
}

// overLimit is a script of two lines, which ends a session at a plan's limit that lifts in two hours.
const overLimit = `echo '{"type":"rate_limit_event",` +
	`"rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + 7200))'}}'` + "\n" +
	`echo '{"type":"result","is_error":true,"api_error_status":429,"result":"You have hit your limit"}'; exit 1`

func TestPlanIsResumedAfterItsBudgetAndALimit(t *testing.T) {
	d := newDoWorld(t, "run_budget_usd: 0.01")
	d.on("classify", replies(large("a", "b")))
	d.on("area1", `cp "$DIR/argv" "$WORLD/argv"`, replies(planned(writes("a"))))
	d.on("area2-1", overLimit)
	d.on("area2", `cp "$DIR/argv" "$WORLD/argv"`, replies(planned(writes("b"))))
	d.has(d.Run(3, "plan", "--set", "plan_budget_usd=0.25", "Build it"),
		"plan_budget_usd of $0.25", "(1 session, $0.25)")
	d.has(d.Run(3, "resume", "--set", "plan_budget_usd=1"), "You have hit your limit", "(after ")
	d.has(d.Read("../argv"), "--max-budget-usd\n0.5\n")
	d.has(d.Run(0, "resume"), "planned 2 tasks")
	d.has(d.Read("../argv"), "--max-budget-usd\n1\n") // the area that is planned takes no share
	d.asked("classify-1", "area1-1", "area2-1", "area2-2")
	d.has(d.Run(2, "resume"), "no plan or do is waiting")
	d.has(d.Run(2, "resume", "nope"), `no run has the id "nope"`)
}

func TestPlanLeavesItsQuestionsInAFile(t *testing.T) {
	d := newDoWorld(t)
	d.on("classify-1", replies(unclear("Which colour?", "Which size?")))
	d.on("classify-q2", keepsPrompt, replies(small(writes("a"))))
	s := d.summary(10, "plan", "Paint it")
	pending := ".autobuild/runs/" + s.ID + "/pending-questions.json"
	d.has(s.QuestionsFile, pending)
	d.has(d.Run(10, "resume"), "q1  Which colour?", "--answers")
	for content, want := range map[string]string{
		"{\n\"q1\": blue}":                  "answers.json:2: ",
		`{"q1": 3}`:                         "a JSON number does not belong here",
		`{"q9": "x"}`:                       `has no question "q9"`,
		`{"run": "other", "questions": []}`: "answers the run other",
	} {
		d.Write("../answers.json", content)
		d.has(d.Run(2, "resume", s.ID, "--answers", "../answers.json"), want)
	}
	d.Write(pending, strings.Replace(d.Read(pending), `"answer": ""`, `"answer": "Blue"`, 1))
	if left := d.summary(10, "resume", "--answers", pending).Questions; len(left) != 1 || left[0].ID != "q2" {
		t.Fatalf("%+v", left)
	}
	var saved []byte
	for _, unit := range utf16.Encode([]rune("\ufeff{\"q2\": \"Groß\"}\r\n")) {
		saved = append(saved, byte(unit), byte(unit>>8))
	}
	d.Write("../answers.json", string(saved))
	d.Run(0, "resume", "--answers", "../answers.json")
	d.has(d.Read("../prompt-classify-q2-1"), "Which colour?\n\n```\nBlue", "Which size?\n\n```\nGroß")
	d.asked("classify-1", "classify-q2-1")
	if _, err := os.Stat(s.QuestionsFile); err == nil {
		t.Error("the file of questions is still there")
	}
}

func TestAnswersGoToTheRunThatAsked(t *testing.T) {
	d := newDoWorld(t)
	d.on("classify-1", replies(unclear("Which colour?", "Which size?")))
	d.on("classify-q2", overLimit)
	first := d.summary(10, "plan", "Paint it").ID
	second := d.summary(10, "plan", "Dye it").ID
	d.Write("../answers.json", `{"q1": "Blue", "q2": "Big"}`)
	d.has(d.Run(2, "resume", "--answers", "../answers.json"), first, second, "name the one")
	d.Run(3, "resume", second, "--answers", "../answers.json")
	d.has(d.Run(3, "resume", "--answers", "../answers.json"), "Run "+first+" stopped")
	d.Write("../answers.json", `{"q1": "Red"}`)
	d.has(d.Run(3, "resume", first, "--answers", "../answers.json"), "warning: q1 is settled already")
}

func TestPlanStartsNoSessionAfterCtrlC(t *testing.T) {
	d := newDoWorld(t, "max_parallel: 1")
	d.on("classify", replies(large("a", "b", "c")))
	d.on("planner", "mark planning; await never")
	c := d.Start("plan", "Build it")
	d.Await("a planner", func() bool { return d.Marked("planning") })
	c.Signal(syscall.SIGINT)
	if out := c.Exits(130); strings.Count(out, "  planning ") != 1 || !strings.Contains(out, "(2 sessions") {
		t.Error(out)
	}
}

func TestPlanStopsAskingAfterThreeRounds(t *testing.T) {
	d := newDoWorld(t)
	d.on("classify", replies(unclear("And?")))
	d.on("classify-q3-2", keepsPrompt, replies(small(writes("a"))))
	d.Run(10, "plan", "Hm")
	for i, code := range []int{10, 10, 0} {
		d.Write("../answers.json", fmt.Sprintf(`{"q%d": "So"}`, i+1))
		d.Run(code, "resume", "--answers", "../answers.json")
	}
	d.has(d.Read("../prompt-classify-q3-2"), "No more questions can be asked", "An earlier reply was refused")
}
