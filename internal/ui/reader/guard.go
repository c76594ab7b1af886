package reader

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"autobuild/internal/ui/tui"
)

// The keyboard must be quiet for so many beats. A beat is longer than a frame.
// There are several, so that one long stall of the process does not pass for quiet.
const (
	beats = 3
	beat  = 50 * time.Millisecond
)

// guard keeps text that was typed ahead, or pasted without the terminal saying so, from acting as keys.
// It goes up with each new item or question, and stays up until that is drawn and the keyboard is quiet.
type guard struct {
	up      bool
	round   int    // tells the clock that counts from those that were started earlier
	ticking bool   // this round's clock has started
	dropped bool   // a key, since it went up
	last    string // the latest key that it let through
}

// quietMsg says that a round has lasted for some beats.
type quietMsg struct{ round, beats int }

func (g *guard) raise() {
	g.up = true
	g.round++
	g.ticking = false
}

// admits reports whether a key may act. While the guard is up, a person can still scroll, leave, or leaf on.
func (g *guard) admits(key tea.KeyPressMsg) bool {
	name := key.String()
	leafsOn := name == g.last && (name == "s" || name == "b")
	scrolls := tui.Distance(name, 1) != 0
	harmless := key.Text == "" || name == "q" || leafsOn || scrolls
	if g.up && (g.dropped || !harmless) {
		g.dropped = true
		g.raise()
		return false
	}
	g.last = name
	return true
}

func (g *guard) startClock() tea.Cmd {
	if !g.up || g.ticking {
		return nil
	}
	g.ticking = true
	return g.hear(quietMsg{round: g.round})
}

func (g *guard) hear(msg quietMsg) tea.Cmd {
	switch {
	case msg.round != g.round:
		return nil
	case msg.beats < beats:
		return tea.Tick(beat, func(time.Time) tea.Msg { return quietMsg{msg.round, msg.beats + 1} })
	}
	g.up, g.dropped = false, false
	return nil
}
