package ui

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status/report"
	"autobuild/internal/status/review"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/projecttest"
	"autobuild/internal/workspace"
)

// madeUpTask is a task file, and the sessions that its records tell of.
type madeUpTask struct {
	id       string
	file     string // its front matter's status, or "deleted"
	sessions []store.Session
}

// costSince is what the task has cost since then.
func (m madeUpTask) costSince(then time.Time) (usd float64) {
	for _, s := range m.sessions {
		if !s.Start.Before(then) {
			usd += s.CostUSD
		}
	}
	return usd
}

func (m madeUpTask) isOpen() bool {
	return !strings.HasPrefix(m.file, "done") && m.file != "cancelled" && m.file != "deleted"
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// madeUpBacklog pairs files and records at random, also in ways that only a kill or a person's edit would.
func madeUpBacklog(t *testing.T, random *rand.Rand, start time.Time) (*workspace.Project, []madeUpTask) {
	tasks := make([]madeUpTask, 80)
	files := map[string]string{}
	for i := range tasks {
		m := &tasks[i]
		m.id = fmt.Sprintf("job%02d", i)
		m.file = pick(random, "todo", "todo", "todo", "todo", "done", "done", "done\nclosed_by_hand: so",
			"draft", "cancelled", "deleted", "nonsense")
		fields := []string{"title: A task", "status: " + m.file}
		if i > 0 && random.IntN(2) == 0 {
			fields = append(fields, "depends_on: "+tasks[random.IntN(i)].id)
		}
		if m.file != "deleted" {
			files["tasks/"+m.id+".md"] = projecttest.Task(m.id, fields...)
		}
	}
	p := projecttest.New(t, files, "integration=branch")
	base, err := p.Snapshot()
	gittest.Must(t, err)
	for i := range tasks {
		for range random.IntN(3) {
			start = start.Add(time.Minute)
			s := store.Session{Start: start, End: start.Add(time.Second), CostUSD: float64(1+random.IntN(400)) / 100}
			tasks[i].sessions = append(tasks[i].sessions, s)
			_, err := p.Update(tasks[i].id, pick(random, store.Verdict, store.Verdict, store.Exited, store.Started),
				func(r *store.Record) error { makeUpRecord(random, r, base, s); return nil })
			gittest.Must(t, err)
		}
	}
	return p, tasks
}

func makeUpRecord(random *rand.Rand, r *store.Record, base workspace.Snapshot, s store.Session) {
	r.Base, r.Session = "main", s
	r.Sessions++
	r.Attempts++
	r.CostUSD += s.CostUSD
	if task := base.Task(r.Task); task != nil {
		r.Hash = pick(random, task.Hash, task.Hash, task.Hash, "edited since")
	}
	state := pick(random, backlog.StateTodo, backlog.StateQueued, backlog.StateReview, backlog.StateDone,
		backlog.StateDone, backlog.StateBlocked, backlog.StateNeedsHuman, backlog.StateTimeout, backlog.StateHeld)
	cause := pick(random, store.Complete, store.ChecksFailed, store.CIFailed, store.ChangesAsked, store.RateLimit,
		store.Question, store.InTheWay, store.Unmet)
	r.Set(state, cause, "some reason")
	r.Hold = state == backlog.StateHeld
	r.Landed, r.Onto = "", ""
	if state == backlog.StateDone || state == backlog.StateReview {
		r.Landed, r.Onto = base.Base, base.Base
		r.Receipt = store.Receipt{Grade: pick(random, store.Checked, store.Unchanged), Commit: base.Base}
		if random.IntN(4) == 0 {
			r.Reopen()
		}
	}
}

// listing is the tasks that one form of a report lists, and their costs.
type listing struct {
	times map[string]int
	usd   float64
}

var (
	jobID  = regexp.MustCompile(`job\d\d`)
	listed = regexp.MustCompile(`^( +|### |\| \*\*)(job\d\d(, )?)+`)
	price  = regexp.MustCompile(`attempts? · \\?\$([\d.]+)`)
)

func listedInProse(out string) listing {
	l := listing{times: map[string]int{}}
	for _, match := range price.FindAllStringSubmatch(out, -1) {
		usd, _ := strconv.ParseFloat(match[1], 64)
		l.usd += usd
	}
	for line := range strings.Lines(out) {
		for _, id := range jobID.FindAllString(subjectOf(line), -1) {
			l.times[id]++
		}
	}
	return l
}

// subjectOf is the part of a line of text or Markdown that lists tasks, and does not just mention them.
func subjectOf(line string) string {
	if strings.HasPrefix(line, "- ") { // a group
		return line[strings.LastIndex(line, ":")+1:]
	}
	return listed.FindString(line)
}

func listedInJSON(t *testing.T, r *report.Report) listing {
	data, err := json.Marshal(r)
	gittest.Must(t, err)
	var fields map[string]json.RawMessage
	gittest.Must(t, json.Unmarshal(data, &fields))
	l := listing{times: map[string]int{}}
	for _, field := range fields {
		var entries []struct {
			ID  string  `json:"id"`
			USD float64 `json:"period_cost_usd"`
		}
		_ = json.Unmarshal(field, &entries) // a field that is no such list has no entries
		for _, e := range entries {
			l.times[e.ID]++
			l.usd += e.USD
		}
	}
	return l
}

func TestAReportListsEveryPaidOrOpenTaskOnce(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			start := time.Now().Add(-24 * time.Hour)
			p, tasks := madeUpBacklog(t, rand.New(rand.NewPCG(seed, 0)), start)
			expectWholeReport(t, p, tasks, report.Scope{Since: start.Add(40 * time.Minute)})
			expectWholeReport(t, p, tasks, report.Scope{})
			gittest.Must(t, review.MarkRead(p)) // a review in which nothing was read
			gittest.Must(t, p.SaveRun(&store.Run{ID: "night", Base: "main", Start: start}))
			expectWholeReport(t, p, tasks, report.Scope{Unread: true})
		})
	}
}

func expectWholeReport(t *testing.T, p *workspace.Project, tasks []madeUpTask, scope report.Scope) {
	t.Helper()
	r, err := report.Build(t.Context(), p, scope)
	gittest.Must(t, err)
	var plain strings.Builder
	(&UI{Out: &plain}).Report(r)
	forms := map[string]listing{
		"text":     listedInProse(plain.String()),
		"markdown": listedInProse(r.Markdown()),
		"JSON":     listedInJSON(t, r),
	}
	for form, l := range forms {
		total := 0.0
		for _, m := range tasks {
			usd := m.costSince(scope.Since)
			total += usd
			if n := l.times[m.id]; n > 1 || n == 0 && (usd > 0 || m.isOpen()) {
				t.Errorf("%+v: the %s lists %s (%s, $%.2f) %d times", scope, form, m.id, m.file, usd, n)
			}
		}
		if math.Abs(l.usd-total) > 0.001 || math.Abs(r.Totals.CostUSD-total) > 0.001 {
			t.Errorf("%+v: the %s lists $%.2f of $%.2f, not $%.2f", scope, form, l.usd, r.Totals.CostUSD, total)
		}
	}
	if t.Failed() {
		t.Fatal(plain.String())
	}
}
