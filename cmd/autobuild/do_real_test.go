package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/giteatest"
	"autobuild/internal/testkit/modelapi"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// fourFileModel is a model that plans, writes, verifies and validates four files.
type fourFileModel struct {
	mu      sync.Mutex
	begun   map[string]int // sessions, by part
	release chan struct{}  // lets the session of x-t1 go on
}

var taskInPrompt = regexp.MustCompile(`(?:on|of) the task (x-t\d)`)

// fileOfTask is what each planned task writes.
var fileOfTask = map[string]string{"x-t1": "store", "x-t2": "cache", "x-t3": "api", "x-t4": "docs"}

// part says which session a prompt is of, and what the model does there.
func (*fourFileModel) part(r modelapi.Request) (string, []modelapi.Step) {
	says := func(words string) bool { return strings.Contains(r.Prompt, words) }
	reply := func(o object) []modelapi.Step { return []modelapi.Step{structured(o)} }
	switch {
	case says("You size up") && !says("As JSON"):
		return "question", reply(unclear("Which format?"))
	case says("You size up"):
		areas := large("store", "api")
		areas["areas"].([]object)[0]["provides"] = []string{"store", "cache"}
		return "classify", reply(areas)
	case says("Your area: store"):
		return "area store", reply(planned(writes("store"), writes("cache", "store")))
	case says("Your area: api") && !says("there is a cycle"):
		return "invalid plan", reply(planned(writes("api", "store", "docs"), writes("docs", "api")))
	case says("Your area: api"):
		return "area api", reply(planned(writes("api", "store"), writes("docs", "api", "cache")))
	case says("You decide whether"):
		return "validate", reply(complete)
	}
	id := taskInPrompt.FindStringSubmatch(r.Prompt)[1]
	file := fileOfTask[id]
	if says("the verifier of the task") {
		met := !strings.Contains(r.LastResult, "stub")
		criterion := object{"number": 1, "met": met, "evidence": file + ":1 says so"}
		return "verify " + id, []modelapi.Step{
			{Tool: "Read", Input: object{"file_path": file}},
			structured(object{"faults": []any{}, "criteria": []any{criterion}}),
		}
	}
	content := "real"
	if file == "api" && !says("Earlier sessions") {
		content = "stub"
	}
	const work = `echo %s >%s && git add -A && git commit -qm Work && ` + world.WriteComplete
	return "work " + id, []modelapi.Step{{Shell: fmt.Sprintf(work, content, file)}}
}

func (m *fourFileModel) script(r modelapi.Request) modelapi.Step {
	part, steps := m.part(r)
	if r.Turn == 0 {
		m.mu.Lock()
		m.begun[part]++
		first := m.begun[part] == 1
		m.mu.Unlock()
		if part == "work x-t1" {
			<-m.release
		} else if first && slices.Contains([]string{"classify", "verify x-t4", "validate"}, part) {
			return modelapi.Step{Hang: true}
		}
	}
	return modelapi.Steps(append(steps, modelapi.Step{Text: "Done."})...)(r)
}

func (m *fourFileModel) sessions() map[string]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.begun)
}

// TestRealAgentsPlanInBubblewrap has each agent read a file, and plan what it says.
func TestRealAgentsPlanInBubblewrap(t *testing.T) {
	t.Parallel()
	for _, agent := range []string{"claude", "codex"} {
		t.Run(agent, func(t *testing.T) {
			w, _ := withModel(t, func(r modelapi.Request) modelapi.Step {
				name := "unseen"
				if strings.Contains(r.LastResult, "the wish") {
					name = "seen"
				}
				reply := small(writes(name))
				if agent == "claude" {
					read := modelapi.Step{Tool: "Read", Input: object{"file_path": "wish"}}
					return modelapi.Steps(read, structured(reply), modelapi.Step{Text: "Done."})(r)
				}
				data, _ := json.Marshal(reply)
				answer := modelapi.Step{Text: "Here:\n```json\n" + string(data) + "\n```"}
				return modelapi.Steps(modelapi.Step{Shell: "cat wish; touch scribble"}, answer)(r)
			}, agent)
			b := box(t, w, "bubblewrap")
			b.config("agent: " + agent)
			b.Write("wish", "the wish\n")
			b.Commit()
			c := b.Start("plan", "Grant it")
			if agent == "codex" && c.Code() != 0 { // its own sandbox does not start inside ours for root
				b.says(c.Exits(3), "codex could read no file", "(0 sessions")
				c = b.Start("resume", "--set", "sandbox=none")
				if c.Code() != 0 && strings.Contains(c.Output(), "codex could read no file") {
					t.Skip("Codex's sandbox does not start on this machine")
				}
			}
			b.says(c.Exits(0), "Add seen")
			if dirty := b.Git("status", "--porcelain"); dirty != "?? tasks/" {
				t.Error(dirty)
			}
		})
	}
}

// TestRealClaudeTakesAPromptToGitea goes through a question, an invalid plan, a verifier's rejection
// and a kill in each phase.
func TestRealClaudeTakesAPromptToGitea(t *testing.T) {
	tools.Path(t, "claude")
	t.Parallel()
	model := &fourFileModel{begun: map[string]int{}, release: make(chan struct{})}
	release := sync.OnceFunc(func() { close(model.release) })
	api := modelapi.Start(model.script)
	t.Cleanup(api.Close)
	t.Cleanup(release)
	d := doWorld{hostOn(t, giteatest.New(t))}
	env, err := api.Env(d.Root + "/home")
	d.Must(err)
	d.Env = append(d.Env, env...)
	d.Task("old", "")
	d.pushBacklog()

	d.has(d.Run(10, "do", "--id", "x", "Serve the store"), "q1  Which format?")
	d.Write("../answers.json", `{"q1": "As JSON"}`)
	killDuring := func(part string) {
		c := d.Start("resume", "--answers", "../answers.json")
		d.Await(part, func() bool {
			select {
			case <-c.Done():
				t.Fatalf("it ended before %s:\n%s", part, c.Output())
			default:
			}
			return model.sessions()[part] > 0
		})
		c.Signal(syscall.SIGKILL)
		c.Exits(killed)
	}
	killAt := func(point string) {
		d.Mark(point)
		d.Run(killed, "resume")
	}
	killDuring("classify")
	killAt("reply-received") // of the session that was cut off
	killAt("reply-received") // of the next, which has answered
	killAt("plan-stored")
	killDuring("work x-t1")
	release()
	killDuring("verify x-t4")
	killDuring("validate")
	killAt("result-pushed")
	killAt("request-proposed")
	s := d.summary(0, "resume")

	// Only the three sessions that were cut off before any reply, and the rejected task, have a second.
	want := map[string]int{
		"question": 1, "classify": 2, "area store": 1, "invalid plan": 1, "area api": 1, "validate": 2,
		"work x-t1": 1, "work x-t2": 1, "work x-t3": 2, "work x-t4": 1,
		"verify x-t1": 1, "verify x-t2": 1, "verify x-t3": 2, "verify x-t4": 2,
	}
	if got := model.sessions(); !maps.Equal(got, want) {
		t.Errorf("the sessions were\n%v, not\n%v", got, want)
	}
	var graph []string
	for _, row := range s.Tasks {
		graph = append(graph, fmt.Sprint(row.ID, row.DependsOn))
	}
	got := strings.Join(graph, " ")
	bothCost := s.Planning.CostUSD > 0 && s.CostUSD > s.Planning.CostUSD
	if got != "x-t1[] x-t2[x-t1] x-t3[x-t1] x-t4[x-t2 x-t3]" || !bothCost {
		t.Errorf("the graph is %s, for $%v of $%v", got, s.Planning.CostUSD, s.CostUSD)
	}
	files := []string{"api", "cache", "docs", "store"}
	forgetest.Eventually(t, func() error {
		prs := d.forge.PRs()
		proposed := len(prs) == 1 && prs[0].Base == "main" && prs[0].HeadSHA == s.Commit
		if !proposed || !slices.Equal(d.forge.Files(s.PR), files) {
			return fmt.Errorf("the pull requests are %+v, with %v", prs, d.forge.Files(s.PR))
		}
		return nil
	})
	d.changes(s.Commit, files...)
	d.has(d.forge.PRs()[0].Body, "Which format?", "As JSON")
	got = d.Git("show", s.Commit+":api") + d.Git("status", "--porcelain") + d.Git("diff", "origin/main")
	if got != "real" {
		t.Errorf("want the fixed file and an untouched checkout:\n%s", got)
	}
}
