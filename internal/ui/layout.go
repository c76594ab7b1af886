package ui

import (
	"bufio"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/status"
	"autobuild/internal/text"
)

// table prints rows in columns.
func (u *UI) table(rows [][]string) {
	w := tabwriter.NewWriter(u.Out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = text.Head(text.Line(row[i]), 200)
		}
		_, _ = fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = w.Flush()
}

// print prints a line that is already safe, and may be coloured.
func (u *UI) print(line string) { _, _ = fmt.Fprintln(u.Out, line) }

// quote prints the output of a program.
func (u *UI) quote(indent string, lines []string) {
	for _, line := range lines {
		u.print(indent + u.outColour.paint(faint, "│ ") + text.Plain(line))
	}
}

// command prints something to type, if there is something.
func (u *UI) command(label, command string) {
	if command != "" {
		u.print(u.outColour.paint(faint, label) + u.outColour.paint(cyan, text.Line(command)))
	}
}

func pad(s string, width int) string {
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

// rows prints tasks as a table: id, state, title, and what there is to know.
func (u *UI) rows(indent string, rows []status.Row, note func(status.Row) string) {
	const widestID, widestTitle = 32, 48
	idWidth, stateWidth, titleWidth := 0, 0, 0
	for _, row := range rows {
		idWidth, stateWidth = max(idWidth, min(len(row.ID), widestID)), max(stateWidth, len(row.State))
		titleWidth = max(titleWidth, min(ansi.StringWidth(row.Title), widestTitle))
	}
	w := bufio.NewWriterSize(u.Out, 64<<10)
	defer func() { _ = w.Flush() }()
	for _, row := range rows {
		title := text.Line(text.Head(row.Title, 200))
		if note := note(row); note != "" {
			title = pad(title, titleWidth) + "  " + u.outColour.paint(faint, text.Line(text.Head(note, 300)))
		}
		_, _ = w.WriteString(indent + pad(text.Line(row.ID), idWidth) + "  " +
			u.outColour.paint(stateColour(row.State), pad(string(row.State), stateWidth)) + "  " + title + "\n")
	}
}

func (u *UI) heading(title string) { _, _ = fmt.Fprintln(u.Out, "\n"+u.outColour.paint(bold, title)) }
