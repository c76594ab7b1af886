package live

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"autobuild/backlog"
	"autobuild/internal/control"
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

func (m *model) press(key string) tea.Cmd {
	asked := m.asking
	m.asking, m.notice = "", ""
	switch {
	case key == "ctrl+c" && m.interrupt != nil:
		m.interrupts, m.page = m.interrupts+1, nil
		m.interrupt()
	case key == "ctrl+z" && m.interrupt == nil:
		return tea.Suspend
	case key == "ctrl+c", key == "ctrl+z", key == "q" && m.page == nil && asked == "":
		m.suspend = key == "ctrl+z"
		return tea.Quit
	case asked != "":
		if key == "y" {
			m.say("Stopping " + text.Line(asked) + "…")
			return m.steer(asked, "is stopped, and its work is kept", func(row status.Row) error { return control.StopTask(m.ctx, m.p, row) })
		}
	case m.page != nil:
		if key == "q" || key == "esc" {
			m.page = nil
		} else {
			m.page.scroll(m.distance(key), m.height-pageChrome)
		}
	case m.board != nil && len(m.rows) > 0:
		return m.pressOnList(key)
	}
	return nil
}

// distance is how many lines a key moves.
func (m *model) distance(key string) int {
	const all = 1 << 30
	screen := max(1, m.height-pageChrome)
	return map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -screen, "pgdown": screen, "space": screen, "home": -all, "g": -all, "end": all, "G": all}[key]
}

func (m *model) cursor() int {
	return max(0, slices.IndexFunc(m.rows, func(r *status.Row) bool { return r.ID == m.selected }))
}

func canStop(r *status.Row) bool {
	return slices.Contains([]backlog.State{backlog.StateInProgress, backlog.StateQueued, backlog.StateTodo, backlog.StateWaiting}, r.State)
}

func canRetry(r *status.Row) bool {
	return r.State != backlog.StateInvalid && r.State.Failed() || r.State == backlog.StateHeld && r.Next != ""
}

func (m *model) pressOnList(key string) tea.Cmd {
	at := m.cursor()
	row := m.rows[at]
	switch m.selected = row.ID; {
	case key == "enter" || key == "l":
		m.page = &page{task: row.ID, log: key == "l", follow: key == "l"}
		return m.load()
	case key == "s" && canStop(row):
		m.asking = row.ID
	case key == "r" && canRetry(row):
		done := "will run again"
		if !m.active() {
			done = "is ready for: " + m.p.CarryOn()
		}
		return m.steer(row.ID, done, func(row status.Row) error { return control.Retry(m.p, row, "", false) })
	case key == "s" || key == "r":
		m.say(text.Line(row.ID) + " is " + string(row.State) + ", so there is nothing to " + map[string]string{"s": "stop", "r": "retry"}[key])
	case key == "tab":
		next := slices.IndexFunc(m.sections, func(s section) bool { return s.first > at })
		m.selected = m.rows[m.sections[max(0, next)].first].ID
	default:
		m.selected = m.rows[min(max(0, at+m.distance(key)), len(m.rows)-1)].ID
	}
	return nil
}

// steer acts on a task as it was last drawn.
func (m *model) steer(task, done string, act func(status.Row) error) tea.Cmd {
	row, err := m.status.Row(task)
	return func() tea.Msg {
		if err == nil {
			err = act(row)
		}
		if err != nil {
			return notice(paint(red, text.Line(err.Error())))
		}
		return notice(text.Line(task) + " " + done)
	}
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
