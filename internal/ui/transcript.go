package ui

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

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
	lines := func(file, title string) *sessionLog {
		w := &lineWriter{put: func(s string) { t.put(title, "", s) }}
		return &sessionLog{name: file, to: w, end: w.flush}
	}
	log := lines(session.StreamFile, "Session")
	if !a.Plain() {
		stream := a.NewStream()
		stream.OnEvent = t.event
		log.to, log.end = stream, func() { stream.Outcome(0, "") }
	}
	return follow(dir, live, t.out, lines(runner.SetupFile, "Setup"), log, lines(session.StderrFile, "The agent's stderr"),
		lines(reaper.HookLog, "Commit hooks"), lines(reaper.CheckLog, "Checks"))
}

// Stream prints what the agent wrote, and follows it for as long as live holds.
// It is byte for byte, except on a terminal, which must not act on it.
func (u *UI) Stream(dir string, live func() bool) error {
	out := bufio.NewWriter(u.Out)
	log := &sessionLog{name: session.StreamFile, to: out, end: func() {}}
	if IsTerminal(u.Out) {
		w := &lineWriter{put: func(s string) { _, _ = out.WriteString(text.Plain(s) + "\n") }}
		log.to, log.end = w, w.flush
	}
	return follow(dir, live, out, log)
}

type transcript struct {
	out     *bufio.Writer
	colour  palette
	section string
}

// put writes lines under their section's title. They are indented, so that no text can pass for a title.
func (t *transcript) put(section, colour, lines string) {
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
	put := func(colour, lead, s string) {
		t.put("Session", colour, lead+strings.ReplaceAll(s, "\n", "\n"+pad("", len(lead))))
	}
	switch said := strings.TrimSpace(e.Text); {
	case e.Kind == agent.KindText:
		put("", "", said)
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
