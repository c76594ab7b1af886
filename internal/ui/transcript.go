package ui

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/runner"
)

// Transcript writes what a session directory holds so far, for people: the setup,
// what the agent said and did, and the checks. It has no colour and no escape codes.
func Transcript(w io.Writer, agentName, dir string) error {
	return (&UI{Out: w}).Transcript(agentName, dir, func() bool { return false })
}

// Transcript prints a session's transcript, and follows it for as long as live holds.
func (u *UI) Transcript(agentName, dir string, live func() bool) error {
	a, err := agent.Get(agentName)
	if err != nil {
		return err
	}
	t := &transcript{out: bufio.NewWriter(u.Out), colour: u.outColour}
	section := func(file, title string) *sessionLog {
		w := &lineWriter{put: func(s string) { t.put(title, plain, s) }}
		return &sessionLog{name: file, to: w, end: w.flush}
	}
	agentLog := section(session.StreamFile, sessionTitle)
	if !a.Plain() {
		stream := a.NewStream()
		stream.OnEvent = t.event
		agentLog.to = stream
		agentLog.end = func() { stream.Outcome(0, "") } // which reads a last line that has no line break
	}
	return follow(dir, live, t.out,
		section(runner.SetupFile, "Setup"),
		agentLog,
		section(session.StderrFile, "The agent's stderr"),
		section(reaper.HookLog, "Commit hooks"),
		section(reaper.CheckLog, "Checks"),
	)
}

// Stream prints what the agent wrote, and follows it for as long as live holds.
// It is byte for byte, except on a terminal, which must not act on it.
func (u *UI) Stream(dir string, live func() bool) error {
	out := bufio.NewWriter(u.Out)
	log := &sessionLog{name: session.StreamFile, to: out, end: func() {}}
	if IsTerminal(u.Out) {
		w := &lineWriter{put: func(s string) { _, _ = out.WriteString(text.Plain(s) + "\n") }}
		log.to = w
		log.end = w.flush
	}
	return follow(dir, live, out, log)
}

// sessionTitle heads what the agent said and did.
const sessionTitle = "Session"

// transcript writes the lines of several logs, and a title whenever the log changes.
type transcript struct {
	out     *bufio.Writer
	colour  palette
	section string
}

// put writes lines under their section's title. They are indented, so that no text can pass for a title.
func (t *transcript) put(section string, colour ansi.Attr, lines string) {
	if section != t.section {
		if t.section != "" {
			_ = t.out.WriteByte('\n')
		}
		t.section = section
		_, _ = t.out.WriteString(t.colour.paint(bold, section) + "\n")
	}
	for line := range strings.SplitSeq(text.Plain(lines), "\n") {
		if line != "" {
			_, _ = t.out.WriteString("  " + t.colour.paint(colour, line))
		}
		_ = t.out.WriteByte('\n')
	}
}

func (t *transcript) event(e agent.Event) {
	put := func(colour ansi.Attr, lead, s string) {
		indented := strings.ReplaceAll(s, "\n", "\n"+pad("", len(lead)))
		t.put(sessionTitle, colour, lead+indented)
	}
	said := text.Redact(strings.TrimSpace(e.Text)) // the stream may have had a secret in several events
	switch {
	case e.Kind == agent.KindText:
		put(plain, "", said)
	case e.Kind == agent.KindToolCall:
		put(cyan, "> ", abridge(e.Describe()))
	case e.Kind == agent.KindToolResult && e.IsError:
		put(red, "  failed: ", abridge(said))
	case e.Kind == agent.KindToolResult && said != "":
		put(faint, "  ", abridge(strings.Trim(e.Text, "\n")))
	case e.Kind == agent.KindLimit:
		put(yellow, "warning: ", said)
	case e.Kind == agent.KindFailure:
		put(red, "error: ", said)
	}
}

// abridge keeps the start and the end of what a tool was given or returned.
func abridge(s string) string {
	const kept, widest = 8, 400
	lines := strings.Split(s, "\n")
	if cut := len(lines) - 2*kept; cut > 1 {
		lines = slices.Replace(lines, kept, kept+cut, fmt.Sprintf("… %d more lines", cut))
	}
	for i, line := range lines {
		lines[i] = text.Head(line, widest)
	}
	return strings.Join(lines, "\n")
}
