package proc

import (
	"slices"
	"strings"
	"sync"
)

// macOS hides the environment of its own programs, such as sh and sleep, so there the mark does not find them.
// A second proof is the process session: a process can join one only by descending from its leader.

// session is a process session that Start made.
type session struct {
	leader Identity
	// ended is when the leader was last known to hold its id, on the clock of Identity.Start, or 0 while it runs.
	// Once all its members have gone, the id can be used again.
	ended uint64
}

// proves reports whether a process is in this very session, and not in a later one with the same id.
func (s session) proves(e entry) bool {
	if e.session != s.leader.PID || e.Start < s.leader.Start {
		return false
	}
	return s.ended == 0 || e.Start <= s.ended
}

// sessions holds, for each owner, the sessions of the commands that this process started with its mark.
var sessions = struct {
	sync.Mutex
	of map[Owner][]*session
}{of: map[Owner][]*session{}}

// noteSession remembers a command's session for each owner in its environment.
// It returns what must be called as soon as the command has been waited for.
func noteSession(pid int, env []string) (ended func()) {
	leader, _ := lookup(pid) // a child that has exited is still listed
	if leader.PID != pid {
		return func() {}
	}
	s := &session{leader: leader.Identity}
	sessions.Lock()
	defer sessions.Unlock()
	for _, variable := range env {
		if mark, ok := strings.CutPrefix(variable, ownerPrefix); ok {
			owner := Owner(strings.TrimSuffix(mark, "=1"))
			sessions.of[owner] = append(sessions.of[owner], s)
		}
	}
	return func() {
		sessions.Lock()
		defer sessions.Unlock()
		s.ended = now()
	}
}

// startedIn returns a test of whether a process is in a session that we started for the owner.
func (o Owner) startedIn() func(entry) bool {
	sessions.Lock()
	defer sessions.Unlock()
	var known []session
	for _, s := range sessions.of[o] {
		known = append(known, *s)
	}
	return func(e entry) bool { return slices.ContainsFunc(known, func(s session) bool { return s.proves(e) }) }
}

// forgetSessions drops those that are over. Call it once the owner has no processes.
func (o Owner) forgetSessions() {
	sessions.Lock()
	defer sessions.Unlock()
	sessions.of[o] = slices.DeleteFunc(sessions.of[o], func(s *session) bool { return s.ended != 0 })
	if len(sessions.of[o]) == 0 {
		delete(sessions.of, o)
	}
}

// claim picks from all the processes those that are marked, those that are in a session of ours, and all that
// descend from either. A marked process proves its session only by leading it: a daemon of the user's may have
// started it with our environment.
func claim(all []entry, marked, inOurSession func(entry) bool) []entry {
	children := map[int][]entry{}
	members := map[int][]entry{}
	var found []entry
	seen := map[int]bool{}
	add := func(entries ...entry) {
		for _, e := range entries {
			if !seen[e.PID] {
				seen[e.PID] = true
				found = append(found, e)
			}
		}
	}
	for _, e := range all {
		children[e.parent] = append(children[e.parent], e)
		members[e.session] = append(members[e.session], e)
	}
	for _, e := range all {
		if inOurSession(e) {
			add(members[e.session]...)
		} else if marked(e) {
			add(e)
		}
	}
	for i := 0; i < len(found); i++ { // found grows, to take in each further generation
		e := found[i]
		add(children[e.PID]...)
		if e.session == e.PID {
			add(members[e.session]...)
		}
	}
	return found
}
