package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// Backlog is a set of tasks and their dependencies. It never changes once made.
type Backlog struct {
	// Tasks are in natural order of id: task-2 comes before task-10.
	Tasks []*Task

	// These are indexed like Tasks, and hold indexes into it.
	deps, dependents [][]int
	height           []int       // the longest chain of dependents that are not done
	problems         [][]Problem // the errors, both the task's own and the graph's
	topo             []int       // dependencies first; tasks on or behind a cycle last

	index  map[string]int // by key
	prefix string         // the tasks' Prefix, in lower case
	all    []Problem
}

// New links tasks into a backlog. It changes neither them nor their slice.
// found are problems that belong to no task, such as files that were passed over.
func New(tasks []*Task, found ...Problem) *Backlog {
	n := len(tasks)
	b := &Backlog{
		Tasks:      slices.Clone(tasks),
		deps:       make([][]int, n),
		dependents: make([][]int, n),
		height:     make([]int, n),
		problems:   make([][]Problem, n),
		index:      make(map[string]int, n),
		all:        slices.Clone(found),
	}
	slices.SortFunc(b.Tasks, compareTasks)
	if n > MaxTasks {
		b.report(Problem{
			Message: fmt.Sprintf("%d tasks are more than the limit of %d", n, MaxTasks),
			Fix:     "move finished ones out of the tasks folder",
		})
	}
	for _, t := range tasks {
		b.prefix = cmp.Or(b.prefix, strings.ToLower(t.Prefix))
	}
	b.buildIndex()
	b.link()
	b.linkSubtasks()
	b.sort()
	b.measureHeights()
	slices.SortStableFunc(b.all, func(x, y Problem) int { return cmp.Or(compareIDs(x.Path, y.Path), x.Line-y.Line) })
	return b
}

func compareTasks(x, y *Task) int {
	if c := compareIDs(x.ID, y.ID); c != 0 {
		return c
	}
	return cmp.Or(strings.Compare(x.ID, y.ID), strings.Compare(x.Path, y.Path))
}

// Problems returns every error and warning, by file and line.
func (b *Backlog) Problems() []Problem { return slices.Clone(b.all) }

// report lists p once and, if it is an error, holds it against the tasks.
func (b *Backlog) report(p Problem, tasks ...int) {
	b.all = append(b.all, p)
	for _, i := range tasks {
		if !p.Warning {
			b.problems[i] = append(b.problems[i], p)
		}
	}
}

// link resolves the ids that tasks depend on.
func (b *Backlog) link() {
	budget := 200_000 // ids to compare in all, in search of the nearest
	for i, t := range b.Tasks {
		for _, id := range t.DependsOn {
			if j, ok := b.Index(id); ok {
				b.addEdge(i, j)
				continue
			}
			if b.prefix != "" && t.Status.Closed() { // boards archive what their old tasks name
				continue
			}
			b.report(Problem{
				Path:    t.Path,
				Line:    t.DependsOnLine,
				Message: "unknown dependency " + show(id),
				Fix:     b.suggest(id, i, &budget),
				Warning: t.Status.Closed(),
			}, i)
		}
	}
}

// addEdge notes, once, that task depends on dep. Tasks are linked in order, so a repeat can only be the last entry.
func (b *Backlog) addEdge(task, dep int) {
	known := b.dependents[dep]
	if len(known) > 0 && known[len(known)-1] == task {
		return
	}
	b.deps[task] = append(b.deps[task], dep)
	b.dependents[dep] = append(known, task)
}

// suggest names the id nearest to an unknown one. Once the budget is spent, it
// looks only at those that sort next to it.
func (b *Backlog) suggest(id string, asker int, budget *int) string {
	from, to := 0, len(b.Tasks)
	*budget -= len(b.Tasks)
	if *budget < 0 {
		at, _ := slices.BinarySearchFunc(b.Tasks, id, func(t *Task, id string) int { return compareIDs(t.ID, id) })
		from, to = max(at-2, 0), min(at+2, to)
	}
	ids := make([]string, 0, to-from)
	for i := from; i < to; i++ {
		if other := b.Tasks[i].ID; i != asker && len(other) <= MaxIDBytes {
			ids = append(ids, other)
		}
	}
	if nearest, _ := text.Nearest(id, ids); nearest != "" {
		return "the nearest id is " + show(nearest) + ": correct it, remove it, or add that task"
	}
	return "remove it, or add that task"
}

// sort fills topo, and reports cycles.
func (b *Backlog) sort() {
	n := len(b.Tasks)
	b.topo = make([]int, 0, n)
	waiting := make([]int, n) // how many of each task's dependencies are not placed
	placed := make([]bool, n)
	next := 0 // the first in topo whose dependents are still counted as waiting for it
	for i := range n {
		waiting[i] = len(b.deps[i])
	}
	place := func(i int) {
		if !placed[i] {
			placed[i] = true
			b.topo = append(b.topo, i)
		}
	}
	// release places the tasks that are free, and then all that waited only for those.
	release := func(free func(int) bool) {
		for i := range n {
			if free(i) {
				place(i)
			}
		}
		for ; next < len(b.topo); next++ {
			for _, d := range b.dependents[b.topo[next]] {
				waiting[d]--
				if waiting[d] == 0 {
					place(d)
				}
			}
		}
	}
	release(func(i int) bool { return waiting[i] == 0 })
	if len(b.topo) < n { // a cycle through a closed task is no error
		release(func(i int) bool { return b.Tasks[i].Status.Closed() })
	}
	if len(b.topo) < n {
		b.reportCycles(placed)
		release(func(int) bool { return true })
	}
}

func (b *Backlog) measureHeights() {
	for _, i := range slices.Backward(b.topo) {
		for _, d := range b.dependents[i] {
			if b.Tasks[d].Status != Done {
				b.height[i] = max(b.height[i], b.height[d]+1)
			}
		}
	}
}

// reportCycles finds the strongly connected groups among the tasks not placed,
// by Kosaraju's two passes, and reports a cycle for each.
func (b *Backlog) reportCycles(placed []bool) {
	var finished []int
	seen := slices.Clone(placed)
	for i := range b.Tasks {
		finished = postorder(finished, b.deps, i, seen)
	}
	seen = slices.Clone(placed)
	for _, i := range slices.Backward(finished) {
		group := postorder(nil, b.dependents, i, seen)
		dependsOnItself := len(group) == 1 && slices.Contains(b.deps[i], i)
		if len(group) > 1 || dependsOnItself {
			b.reportCycle(group)
		}
	}
}

// postorder appends the unseen nodes reachable from root, each after its edges.
func postorder(order []int, edges [][]int, root int, seen []bool) []int {
	if seen[root] {
		return order
	}
	seen[root] = true
	type frame struct{ node, edge int }
	for stack := []frame{{root, 0}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.edge == len(edges[top.node]) {
			order = append(order, top.node)
			stack = stack[:len(stack)-1]
			continue
		}
		to := edges[top.node][top.edge]
		top.edge++
		if !seen[to] {
			seen[to] = true
			stack = append(stack, frame{to, 0})
		}
	}
	return order
}

// reportCycle walks a strongly connected group until it meets its own trail.
func (b *Backlog) reportCycle(group []int) {
	const unvisited, longest = -1, 20
	step := make(map[int]int, len(group))
	for _, i := range group {
		step[i] = unvisited
	}
	inGroup := func(i int) bool {
		_, member := step[i]
		return member
	}
	var trail []string
	at := slices.Min(group)
	for step[at] == unvisited {
		step[at] = len(trail)
		trail = append(trail, b.Tasks[at].ID)
		deps := b.deps[at]
		at = deps[slices.IndexFunc(deps, inGroup)]
	}
	t := b.Tasks[at]
	cycle := trail[step[at]:]
	if n := len(cycle); n > longest {
		cycle = append(cycle[:longest-2], fmt.Sprintf("(%d more)", n-longest+1), cycle[n-1])
	}
	b.report(Problem{
		Path:    t.Path,
		Line:    t.DependsOnLine,
		Message: "dependency cycle: " + strings.Join(append(cycle, t.ID), " -> "),
		Fix:     "remove one of these dependencies",
	}, group...)
}
