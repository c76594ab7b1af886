package scheduler

import (
	"fmt"
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/reaper"
)

// newBoard has the tasks a, b and c, all ready, and room for two sessions. Only a and c touch the same file.
func newBoard() *board {
	b := &board{config: config.Default(), records: map[string]*store.Record{}, ready: []int{0, 1, 2}}
	b.config.BaseBranch, b.config.MaxParallel = "main", 2
	var tasks []*backlog.Task
	for i, touches := range []string{"x.go", "y.go", "x.go"} {
		id := string(rune('a' + i))
		file := fmt.Sprintf("---\nid: %s\ntitle: Do it\npriority: %d\ntouches: [%s]\n---\nDo it.\n", id, i+1, touches)
		tasks = append(tasks, backlog.Parse("tasks/"+id+".md", []byte(file)))
	}
	b.backlog = backlog.New(tasks)
	return b
}

// withRecord gives a task the record of one that waits for another session.
func (b *board) withRecord(task string, cause store.Cause, files ...string) *store.Record {
	r := &store.Record{Task: task, Base: "main"}
	r.Set(backlog.StateTodo, cause, "")
	r.Files = files
	b.records[task] = r
	return r
}

// havingSpent gives the run a budget of $10.
func (b *board) havingSpent(spent float64) {
	b.config.RunBudgetUSD = 10
	b.budget = reaper.RunBudget(b.config, spent)
}

// started lists the tasks that start, each with its cap if it has one, and then what holds the rest back.
func started(b *board) string {
	starts, held := b.schedule()
	var words []string
	for _, s := range starts {
		word := b.backlog.Tasks[s.task].ID
		if usd := s.limit.USD(); usd > 0 {
			word += fmt.Sprintf("=$%.2f", usd)
		}
		words = append(words, word)
	}
	if held != nil {
		words = append(words, "("+held.Error()+")")
	}
	return strings.Join(words, " ")
}

func TestSchedule(t *testing.T) {
	for name, c := range map[string]struct {
		given func(*board)
		want  string
	}{
		"the most urgent fill the slots": {func(b *board) { b.ready = []int{2, 1, 0} }, "a b"},
		"a running session holds one":    {func(b *board) { b.running = 1 }, "a"},
		"no slot is free":                {func(b *board) { b.running = 2 }, ""},
		"tasks that touch one file take turns": {
			func(b *board) { b.config.MaxParallel = 3 }, "a b",
		},
		"until the first has landed": {
			func(b *board) { b.busy, b.ready = []int{0}, []int{1, 2} }, "b",
		},
		"so do conflicts in one file": {
			func(b *board) {
				b.withRecord("a", store.Conflict, "z.go")
				b.withRecord("b", store.Markers, "z.go")
			}, "a",
		},
		"a red base gets one task":  {func(b *board) { b.red = true }, "a"},
		"and none beside that task": {func(b *board) { b.red, b.busy, b.ready = true, []int{0}, []int{1} }, ""},
		"max_iterations": {
			func(b *board) { b.config.MaxIterations, b.started = 5, 4 }, "a (the max_iterations of 5 are used up)",
		},
		"sessions share what is left of the budget": {
			func(b *board) { b.havingSpent(4) }, "a=$3.00 b=$3.00",
		},
		"less what running ones may spend": {
			func(b *board) {
				b.havingSpent(4)
				b.running, b.budget.Reserved = 1, 5
			}, "a=$1.00",
		},
		"a task's own budget leaves more for the next": {
			func(b *board) {
				b.havingSpent(4)
				b.config.TaskBudgetUSD = 8
				b.withRecord("a", store.ChecksFailed).Used.CostUSD = 7
			}, "a=$1.00 b=$5.00",
		},
		"the last cent": {
			func(b *board) { b.havingSpent(9.99) }, "a=$0.01 (the run_budget_usd of $10.00 is used up)",
		},
	} {
		b := newBoard()
		c.given(b)
		if got := started(b); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
