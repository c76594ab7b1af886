package live

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"autobuild/internal/event"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/ui"
	"autobuild/internal/ui/tui"
	"autobuild/internal/workspace"
)

// model is the view's state. Whatever reads files or git is a tea.Cmd, so keys never wait for it.
type model struct {
	ctx     context.Context
	ui      *ui.UI
	project *workspace.Project
	read    func() (*status.Overview, error)

	// These are set in a run's own terminal.
	interrupt  func()
	latest     func() event.Event
	interrupts int
	suspend    bool

	width, height int
	*board               // nil until the first reading
	selected      string // a task's id; "" stands for the first row
	confirmStop   string // the task whose stop waits for a yes
	notice        string
	noticeAt      time.Time
	page          *page // nil while the list is shown
}

// statusMsg is a new reading of the status. The next is due after wait.
type statusMsg struct {
	board *board
	err   error
	wait  time.Duration
}

// noticeMsg is a line to show for a while.
type noticeMsg string

func newModel(ctx context.Context, u *ui.UI, p *workspace.Project) *model {
	return &model{ctx: ctx, ui: u, project: p, read: status.Follow(ctx, p)}
}

// ownsRun reports whether this is the run's own terminal.
func (m *model) ownsRun() bool { return m.interrupt != nil }

func (m *model) Init() tea.Cmd { return func() tea.Msg { return m.readStatus(time.Now()) } }

// readStatus paces itself: however large the backlog, reading takes a twentieth of the time at most.
func (m *model) readStatus(time.Time) tea.Msg {
	const shortestWait, longestWait = 500 * time.Millisecond, 5 * time.Second
	start := time.Now()
	overview, err := m.read()
	if err != nil {
		return statusMsg{err: err, wait: longestWait}
	}
	board := newBoard(overview, start)
	wait := min(max(shortestWait, 20*time.Since(start)), longestWait)
	return statusMsg{board: board, wait: wait}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		if m.page != nil {
			m.page.wrap(m.width)
		}
	case statusMsg:
		if msg.err != nil {
			m.say(errorNotice(msg.err))
		} else {
			m.board = msg.board
		}
		return m, tea.Batch(tea.Tick(msg.wait, m.readStatus), m.loadPage())
	case pageMsg:
		msg.page.fill(msg, m.width)
	case noticeMsg:
		m.say(string(msg))
	case tea.KeyPressMsg:
		return m, m.press(msg.String())
	}
	return m, nil
}

func (m *model) say(notice string) {
	m.notice = notice
	m.noticeAt = time.Now()
}

func errorNotice(err error) string { return tui.Paint(tui.Red, text.Line(err.Error())) }

// cursor is the position of the selected row.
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
	return tui.Frame(lines, m.width, m.height)
}
