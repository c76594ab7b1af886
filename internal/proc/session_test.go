package proc

import (
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func process(pid, parent, session int, start uint64) entry {
	return entry{Identity: Identity{PID: pid, Start: start}, parent: parent, session: session}
}

func pids(entries []entry) (ids []int) {
	for _, e := range entries {
		ids = append(ids, e.PID)
	}
	slices.Sort(ids)
	return ids
}

func TestSessionsProveOnlyWhatDescendsFromUs(t *testing.T) {
	ours := session{leader: Identity{PID: 10, Start: 100}, ended: 200}
	for name, c := range map[string]struct {
		all    []entry
		marked int
		want   []int
	}{
		"an orphan, its younger sibling, and a child that left": {
			all:  []entry{process(11, 1, 10, 150), process(12, 1, 10, 900), process(13, 11, 13, 900)},
			want: []int{11, 12, 13},
		},
		"a later session with the same id": {
			all: []entry{process(10, 1, 10, 300), process(11, 1, 10, 301)},
		},
		"the session of a marked leader": {
			all:    []entry{process(20, 1, 20, 1), process(21, 1, 20, 2), process(30, 1, 30, 3)},
			marked: 20,
			want:   []int{20, 21},
		},
		"a daemon of the user's that started a marked process": {
			all:    []entry{process(20, 1, 20, 1), process(21, 20, 20, 2), process(22, 20, 20, 3)},
			marked: 21,
			want:   []int{21},
		},
	} {
		got := pids(claim(c.all, func(e entry) bool { return e.PID == c.marked }, ours.proves))
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: claimed %v, not %v", name, got, c.want)
		}
	}
}

func TestAnOrphanWhoseMarkCannotBeReadIsEnded(t *testing.T) {
	before := hidesEnvironments
	hidesEnvironments = true
	t.Cleanup(func() { hidesEnvironments = before })
	orphanOf := func(owner Owner) Identity {
		const script = "(env -i sh -c 'echo $$; exec sleep 600 >/dev/null' 2>/dev/null &) | cat"
		out, err := Output(t.Context(), Cmd{Argv: []string{"sh", "-c", script}, Env: []string{owner.Env()}})
		pid, _ := strconv.Atoi(strings.TrimSpace(string(out)))
		orphan, alive := lookup(pid)
		if err != nil || !alive {
			t.Fatalf("no orphan in %q: %v", out, err)
		}
		t.Cleanup(func() { orphan.Signal(syscall.SIGKILL) })
		return orphan.Identity
	}
	owner := NewOwner()
	ours, theirs := orphanOf(owner), orphanOf(NewOwner())

	owner.End(0)

	if ours.Alive() || !theirs.Alive() {
		t.Errorf("ours is alive: %v; another's is alive: %v", ours.Alive(), theirs.Alive())
	}
}

func TestSeatbeltClaimsNothingOutsideOne(t *testing.T) {
	all := func() []entry { return []entry{process(5, 1, 5, 99), process(6, 1, 6, 100), process(7, 1, 7, 101)} }
	if got := InOwnSeatbelt().mayHold(all); got != nil {
		t.Errorf("with no sandbox it would kill %v", got)
	}
	if got := pids(Seatbelt{first: Identity{PID: 6, Start: 100}}.mayHold(all)); !slices.Equal(got, []int{7}) {
		t.Errorf("in one it would kill %v", got)
	}
}
