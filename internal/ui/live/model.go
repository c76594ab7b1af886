package live

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"autobuild/internal/event"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
)

// model is the view's state. Whatever reads files or git is a tea.Cmd, so keys never wait for it.
type model struct {
	ctx  context.Context
	ui   *ui.UI
	p    *workspace.Project
	read func() (*status.Overview, error)

	// These are set in a run's own terminal.
	interrupt  func()
	latest     func() event.Event
	interrupts int
	suspend    bool

	width, height int
	*board
	selected string // a task's id; "" stands for the first row
	asking   string // the task whose stop waits for a yes
	notice   string
	noticeAt time.Time
	page     *page
}

type (
	// facts is a new reading. The next is due after rest.
	facts struct {
		board *board
		err   error
		rest  time.Duration
	}
	notice string
)

func newModel(ctx context.Context, u *ui.UI, p *workspace.Project) *model {
	return &model{ctx: ctx, ui: u, p: p, read: status.Follow(ctx, p)}
}

func (m *model) Init() tea.Cmd { return func() tea.Msg { return m.look(time.Now()) } }

// look reads the facts. However large the backlog, that takes a twentieth of the time at most.
func (m *model) look(time.Time) tea.Msg {
	const often, longest = 500 * time.Millisecond, 5 * time.Second
	start := time.Now()
	overview, err := m.read()
	if err != nil {
		return facts{err: err, rest: longest}
	}
	return facts{board: newBoard(overview, start), rest: min(max(often, 20*time.Since(start)), longest)}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		m.page.wrap(m.width)
	case facts:
		if msg.err != nil {
			m.say(paint(red, text.Line(msg.err.Error())))
		} else {
			m.board = msg.board
		}
		return m, tea.Batch(tea.Tick(msg.rest, m.look), m.load())
	case loaded:
		msg.into.fill(msg, m.width)
	case notice:
		m.say(string(msg))
	case tea.KeyPressMsg:
		return m, m.press(msg.String())
	}
	return m, nil
}

func (m *model) say(notice string) { m.notice, m.noticeAt = notice, time.Now() }

func (m *model) cursor() int {
	return max(0, slices.IndexFunc(m.rows, func(r *status.Row) bool { return r.ID == m.selected }))
}

func (m *model) View() tea.View {
	var lines []string
	switch {
	case m.board == nil:
		lines = []string{" " + m.notice}
	case m.page != nil:
		lines = m.drawPage()
	default:
		lines = m.drawList(time.Now())
	}
	lines = lines[:min(len(lines), m.height)]
	for i, line := range lines {
		lines[i] = cut(line, m.width)
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}
