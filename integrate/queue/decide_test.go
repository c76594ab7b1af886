package queue

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// simulation plays the queue's decisions against a made-up project, in any order of events.
type simulation struct {
	t    *rapid.T
	pace pace

	// A tree is a set of tasks. It is red if it holds a broken task, or both of a pair.
	broken    map[int]bool
	pairs     [][2]int
	conflicts [][2]int // pairs that cannot be merged
	flakes    int      // how many more checks may fail for no reason

	arriving []int
	queue    []*simEntry
	jobs     []*simJob
	base     []int
	blamed   []int
}

type simEntry struct {
	task  int
	stage stage
	tree  []int
	job   *simJob
}

type simJob struct{ entry *simEntry }

func holdsPair(tree []int, pairs [][2]int) bool {
	return slices.ContainsFunc(pairs, func(p [2]int) bool {
		return slices.Contains(tree, p[0]) && slices.Contains(tree, p[1])
	})
}

func (s *simulation) red(tree []int) bool {
	return slices.ContainsFunc(tree, func(task int) bool { return s.broken[task] }) || holdsPair(tree, s.pairs)
}

func with(tree []int, task int) []int { return append(slices.Clone(tree), task) }

func (s *simulation) discard(from int) {
	for _, e := range s.queue[from:] {
		*e = simEntry{task: e.task}
	}
}

func (s *simulation) blame(at int) {
	task := s.queue[at].task
	if tree := with(s.base, task); !s.red(tree) && !holdsPair(tree, s.conflicts) {
		s.t.Fatalf("task %d was blamed, though it is sound on base %v", task, s.base)
	}
	s.discard(at)
	s.blamed, s.queue = append(s.blamed, task), slices.Delete(s.queue, at, at+1)
}

// move makes the queue's next move, and reports whether there was one.
func (s *simulation) move(fresh bool) bool {
	v := view{window: s.pace.window, slots: s.pace.slots, running: len(s.jobs), fresh: fresh}
	for _, e := range s.queue {
		v.stages = append(v.stages, e.stage)
	}
	v.quiet = len(v.stages) > 0 && v.stages[0].hasFailed()
	m := decide(v)
	switch m.verb {
	case wait:
		return false
	case build:
		s.build(m.at)
	case check, recheck:
		e := s.queue[m.at]
		e.stage, e.job = checking, &simJob{e}
		if m.verb == recheck {
			e.stage = rechecking
			s.pace.failed()
		}
		s.jobs = append(s.jobs, e.job)
		if len(s.jobs) > s.pace.maxSlots || m.verb == recheck && len(s.jobs) > 1 {
			s.t.Fatalf("%d checks run at once", len(s.jobs))
		}
	case recall:
		e := s.queue[m.at]
		if e.stage != checking {
			s.t.Fatalf("task %d was recalled, though it is not being checked", e.task)
		}
		e.stage, e.job = built, nil
	case discard:
		s.discard(m.at)
	case deliver:
		tip := s.queue[m.at]
		if tip.stage != passed || s.red(tip.tree) || !slices.Equal(tip.tree[:len(s.base)], s.base) {
			s.t.Fatalf("base moved from %v to %v, which did not pass on it", s.base, tip.tree)
		}
		s.base = tip.tree
		for _, e := range s.queue[:m.at+1] {
			e.job = nil
		}
		s.queue = s.queue[m.at+1:]
		s.pace.landed(m.at + 1)
	}
	return true
}

func (s *simulation) build(at int) {
	e, onto := s.queue[at], s.base
	if at >= s.pace.window {
		s.t.Fatalf("candidate %d is outside the window of %d", at, s.pace.window)
	} else if at > 0 {
		onto = s.queue[at-1].tree
	}
	switch {
	case holdsPair(with(s.base, e.task), s.conflicts):
		s.blame(at)
	case holdsPair(with(onto, e.task), s.conflicts):
		e.stage = stuck
	default:
		e.stage, e.tree = built, with(onto, e.task)
	}
}

func (s *simulation) finish(i int, flake bool) {
	j := s.jobs[i]
	s.jobs = slices.Delete(s.jobs, i, i+1)
	switch e := j.entry; {
	case e.job != j:
	case e.stage == rechecking && s.red(e.tree):
		s.blame(0)
	case s.red(e.tree):
		e.stage = failed
	case e.stage == checking && flake && s.flakes > 0:
		e.stage, s.flakes = failed, s.flakes-1
	default:
		e.stage = passed
	}
}

func TestQueueKeepsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 24).Draw(t, "tasks")
		task := rapid.IntRange(0, n-1)
		pair := rapid.Custom(func(t *rapid.T) [2]int { return [2]int{task.Draw(t, "a"), task.Draw(t, "b")} })
		pairs := rapid.SliceOfN(pair, 0, 3)
		s := &simulation{
			t:         t,
			pace:      newPace(rapid.IntRange(1, 5).Draw(t, "slots"), rapid.IntRange(0, 6).Draw(t, "window")),
			broken:    rapid.MapOfN(task, rapid.Just(true), 0, min(n, 4)).Draw(t, "broken"),
			pairs:     pairs.Draw(t, "clashing"),
			conflicts: pairs.Draw(t, "conflicting"),
			flakes:    rapid.IntRange(0, 3).Draw(t, "flakes"),
		}
		for i := range n {
			s.arriving = append(s.arriving, i)
		}
		commits := rapid.IntRange(0, 2).Draw(t, "commits by a person")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "order"), 0))
		for steps := 0; len(s.arriving)+len(s.queue) > 0; steps++ {
			if steps > 400*n {
				t.Fatalf("the queue makes no progress: %d tasks are left", len(s.queue))
			}
			switch roll := random.IntN(20); {
			case roll == 0 && commits > 0:
				commits, s.base = commits-1, with(s.base, -commits)
				s.discard(0)
			case roll < 6 && len(s.arriving) > 0:
				s.queue, s.arriving = append(s.queue, &simEntry{task: s.arriving[0]}), s.arriving[1:]
			case roll < 10 && len(s.jobs) > 0:
				s.finish(random.IntN(len(s.jobs)), roll == 9)
			case !s.move(roll > 17) && len(s.jobs) == 0 && len(s.queue) > 0:
				t.Fatalf("the queue waits with nothing running")
			}
		}
		landed := slices.DeleteFunc(slices.Clone(s.base), func(task int) bool { return task < 0 })
		if !slices.IsSorted(landed) {
			t.Fatalf("a task was overtaken: %v", landed)
		}
		all := slices.Sorted(slices.Values(slices.Concat(landed, s.blamed)))
		if len(all) != n || len(slices.Compact(all)) != n {
			t.Fatalf("of %d tasks, %v landed and %v were blamed", n, landed, s.blamed)
		}
	})
}

func TestWaitingCandidatesShareTheFreeSlots(t *testing.T) {
	eight := slices.Repeat([]stage{built}, 8)
	busy := []stage{checking, checking, built}
	for name, c := range map[string]struct {
		view view
		want move
	}{
		"one slot takes them all":  {view{stages: eight, window: 8, slots: 1}, move{check, 7}},
		"four slots take two each": {view{stages: eight, window: 8, slots: 4}, move{check, 1}},
		"a failed batch is halved": {view{stages: append(eight[:7:7], failed), window: 8, slots: 1}, move{check, 3}},
		"a pass lands all before it": {
			view{stages: []stage{checking, built, passed, failed}, window: 8, slots: 4, running: 1}, move{deliver, 2},
		},
		"a fresh check is recalled": {
			view{stages: busy, window: 8, slots: 2, running: 2, fresh: true}, move{recall, 1},
		},
		"but not while a slot is about to be free": {
			view{stages: busy, window: 8, slots: 2, running: 2, fresh: true, ending: true}, move{verb: wait},
		},
		"an older one is left to run": {view{stages: busy, window: 8, slots: 2, running: 2}, move{verb: wait}},
		"no pass counts behind a red": {
			view{stages: []stage{checking, failed, passed}, window: 8, slots: 4, running: 1}, move{discard, 2},
		},
	} {
		if got := decide(c.view); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestPaceNarrowsAndWidens(t *testing.T) {
	p := newPace(4, 8)
	p.failed()
	p.failed()
	if p.window != 2 {
		t.Errorf("after two failures the window is %d", p.window)
	}
	p.landed(3)
	if p.window != 5 {
		t.Errorf("after three landings the window is %d", p.window)
	}
	for _, want := range []int{4, 1} { // a first clash is forgiven in time, a second is not
		p.clashed()
		p.landed(50)
		if p.slots != want || p.window != 8 {
			t.Errorf("got %d slots and a window of %d, want %d and 8", p.slots, p.window, want)
		}
	}
}

func TestAfterATimeoutAGroupIsCheckedFromItsHead(t *testing.T) {
	t.Parallel()
	v := view{stages: []stage{built, built, built, built, built, failed}, window: 8, slots: 1}
	if m := decide(v); m != (move{check, 2}) {
		t.Errorf("a failed group is not halved: %+v", m)
	}
	v.hung = true
	if m := decide(v); m != (move{check, 0}) {
		t.Errorf("a group that hung is split at %+v", m)
	}
}
