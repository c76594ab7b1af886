package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// MaxTasks is the most tasks that a plan may have.
const MaxTasks = 100

// Link turns what proposals require and provide into dependencies, and puts
// each after all that it depends on. A task depends on every provider of what it
// requires. promised are names that proposals not in this list will provide. The
// error has a line for each malformed or duplicate task, unmet requirement and cycle.
func Link(proposals []Proposal, known []Known, promised []string) ([]Task, error) {
	if len(proposals) > MaxTasks {
		return nil, fmt.Errorf("there are %d tasks, and the limit is %d; join some", len(proposals), MaxTasks)
	}
	l := newLinker(proposals, known, promised)
	var tasks []Task
	var problems []error
	for i, p := range proposals {
		task, unmet := l.resolve(i, p)
		tasks = append(tasks, task)
		for _, fault := range slices.Concat(p.faults(), l.claimTitle(p.Title), unmet) {
			problems = append(problems, fmt.Errorf("%s %s", quoteTitle(p.Title), fault))
		}
	}
	ordered, cycles := order(tasks)
	if err := errors.Join(append(problems, cycles...)...); err != nil {
		return nil, err
	}
	return ordered, nil
}

// linker looks up the titles and names of a plan.
type linker struct {
	titles    map[string]string // folded title: what to say of another task with that title
	existing  map[string]string // id in lower case: the id as the backlog spells it
	providers map[string][]int  // folded name: the positions of the proposals that provide it
	promised  []string
}

func newLinker(proposals []Proposal, known []Known, promised []string) *linker {
	l := &linker{
		titles:    map[string]string{},
		existing:  map[string]string{},
		providers: map[string][]int{},
		promised:  promised,
	}
	for _, k := range known {
		l.titles[fold(k.Title)] = "duplicates the existing task " + k.ID + "; drop it, and require that id instead"
		l.existing[strings.ToLower(k.ID)] = k.ID
	}
	for i, p := range proposals {
		for _, name := range p.Provides {
			l.providers[fold(name)] = append(l.providers[fold(name)], i)
		}
	}
	return l
}

// claimTitle notes a proposal's title. It is a fault if another task has it already.
func (l *linker) claimTitle(title string) (faults []string) {
	if fault, taken := l.titles[fold(title)]; taken {
		faults = append(faults, fault)
	}
	l.titles[fold(title)] = "duplicates another task of this plan; keep one"
	return faults
}

// resolve turns the requirements of the proposal at a position into dependencies. Each unmet one is a fault.
func (l *linker) resolve(position int, p Proposal) (t Task, faults []string) {
	const unmet = "requires %q, which no task provides; add such a task, or drop it if the code has it already"
	t.Proposal = p
	for _, name := range p.Requires {
		id, exists := l.existing[strings.ToLower(strings.TrimSpace(name))]
		providers := l.providers[fold(name)]
		switch {
		case exists:
			t.Existing = append(t.Existing, id)
		case len(providers) > 1:
			// A task may add to what another begins, and so provide what it requires.
			others := slices.DeleteFunc(slices.Clone(providers), func(i int) bool { return i == position })
			t.After = append(t.After, others...)
		case len(providers) == 1:
			t.After = append(t.After, providers[0])
		case !hasName(l.promised, name):
			faults = append(faults, fmt.Sprintf(unmet, name))
		}
	}
	return t, faults
}

// order sorts tasks, dependencies first and otherwise as they came, and renumbers After.
func order(tasks []Task) (ordered []Task, cycles []error) {
	placed := map[int]int{} // from a position in tasks to that in ordered
	var visit func(i int, path []int)
	visit = func(i int, path []int) {
		if _, done := placed[i]; done {
			return
		}
		if start := slices.Index(path, i); start >= 0 {
			cycles = append(cycles, cycleError(tasks, path[start:]))
			return
		}
		t := tasks[i]
		var after []int
		for _, j := range sortedSet(t.After) {
			visit(j, append(path, i))
			after = append(after, placed[j])
		}
		t.After = sortedSet(after)
		t.Existing = sortedSet(t.Existing)
		placed[i] = len(ordered)
		ordered = append(ordered, t)
	}
	for i := range tasks {
		visit(i, nil)
	}
	return ordered, cycles
}

// cycleError describes the tasks at some positions, each of which needs the next, and the last the first.
func cycleError(tasks []Task, cycle []int) error {
	var titles []string
	for _, i := range cycle {
		titles = append(titles, quoteTitle(tasks[i].Title))
	}
	titles = append(titles, titles[0])
	return fmt.Errorf("there is a cycle: %s; drop a requirement, or join the tasks", strings.Join(titles, " needs "))
}

func quoteTitle(title string) string { return fmt.Sprintf("%q", text.Head(title, maxTitle)) }

func sortedSet[T cmp.Ordered](s []T) []T { return slices.Compact(slices.Sorted(slices.Values(s))) }
