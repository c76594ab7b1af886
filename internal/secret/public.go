package secret

import (
	"bytes"
	"strings"
	"sync"
)

// public tells which values are not masked. A weak password is often the project's own name,
// and masking that would garble ids, paths and the commands that we print.
var public struct {
	sync.Mutex
	names   map[string]bool
	isHeld  func(value string) bool
	answers map[string]func() bool // by value; each asks isHeld once
}

// UnmaskIf has a learnt value shown as it is if isHeld says so. It is asked only about a value that turns up.
// It must mask nothing itself.
func UnmaskIf(isHeld func(value string) bool) {
	public.Lock()
	defer public.Unlock()
	public.isHeld, public.answers = isHeld, map[string]func() bool{}
}

// NeverMask has a name, such as a task's id, always shown whole.
func NeverMask(name string) {
	public.Lock()
	defer public.Unlock()
	if public.names == nil {
		public.names = map[string]bool{}
	}
	public.names[name] = true
}

// isInName reports whether a match lies within one of the names that are never masked.
func isInName(data []byte, m Match) bool {
	public.Lock()
	defer public.Unlock()
	spelling := string(data[m.Start:m.End])
	for name := range public.names {
		before, after, found := strings.Cut(name, spelling)
		if found && bytes.HasSuffix(data[:m.Start], []byte(before)) && bytes.HasPrefix(data[m.End:], []byte(after)) {
			return true
		}
	}
	return false
}

func isHeld(m Match) bool {
	public.Lock()
	ask := public.isHeld
	if ask == nil || m.Class == Shaped {
		public.Unlock()
		return false
	}
	answer := public.answers[m.Value]
	if answer == nil {
		answer = sync.OnceValue(func() bool { return ask(m.Value) })
		public.answers[m.Value] = answer
	}
	public.Unlock()
	return answer()
}
