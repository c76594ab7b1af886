package reader

import (
	"context"
	"image/color"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"autobuild/internal/status/review"
	"autobuild/internal/ui/tui"
	"autobuild/internal/workspace"
)

// entry is an item, and what has been done about it on this walk.
type entry struct {
	*review.Item
	done    review.Action
	skipped bool
	draft   string // a sentence that was typed, and not sent
}

// mode is what takes the keys.
type mode int

const (
	reading mode = iota
	listing
	helping
	typing     // an amendment or an answer
	confirming // a revert
)

// model is the view's state. An action is done within Update, so that none is under way when a person leaves.
type model struct {
	ctx     context.Context
	project *workspace.Project
	entries []*entry
	outcome Outcome

	width, height int
	background    color.Color // nil unless the terminal has told

	at     int // the entry that is shown
	page   *page
	mode   mode
	guard  guard
	notice string // until the next key

	cursor  int      // while listing: the chosen entry. While helping: the first line shown
	field   field    // while typing
	builtOn []string // while confirming: the landed tasks that were built on this one
	coming  []string // and those whose work is on its way to base
}

func newModel(ctx context.Context, p *workspace.Project, items []*review.Item) *model {
	m := &model{ctx: ctx, project: p}
	for _, it := range items {
		m.entries = append(m.entries, &entry{Item: it})
	}
	m.show(0)
	return m
}

func (m *model) current() *entry { return m.entries[m.at] }

func (m *model) Init() tea.Cmd {
	if tui.Profile() == colorprofile.TrueColor {
		return tea.RequestBackgroundColor
	}
	return nil
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.background = msg.Color
	case tea.ResumeMsg:
		m.guard.raise()
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		if m.mode == typing {
			m.field.insert(msg.Content)
		}
	case quietMsg:
		cmd = m.guard.hear(msg)
	case colourMsg:
		m.page.takeColours(msg)
	}
	if m.width == 0 { // nothing is drawn yet
		return m, cmd
	}
	m.page.layOut(look{m.width - m.sidebarWidth(), max(1, m.height-chrome), tintsOn(m.background)})
	colour := m.page.colourWhatShows() // before the guard's clock starts, since it lays out the frame
	return m, tea.Batch(cmd, colour, m.guard.startClock())
}

// show opens an entry at its top.
func (m *model) show(at int) {
	m.at = at
	m.page = &page{item: m.current().Item}
	m.mode = reading
	m.guard.raise()
}

// moveOn shows the next entry that has not been dealt with, or else one that was jumped over. With none, the walk ends.
func (m *model) moveOn() tea.Cmd {
	next := slices.IndexFunc(m.entries[m.at+1:], func(e *entry) bool { return e.done == "" })
	if next >= 0 {
		m.show(m.at + 1 + next)
		return nil
	}
	next = slices.IndexFunc(m.entries, func(e *entry) bool { return e.done == "" && !e.skipped })
	if next >= 0 {
		m.show(next)
		return nil
	}
	m.guard.raise() // keys may still come
	return tea.Quit
}
