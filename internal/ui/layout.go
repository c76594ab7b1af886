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

// How times are written for people.
const (
	weekdayTime = "Mon 15:04"
	dateTime    = "Jan _2 15:04"
)

const noTasks = `No tasks yet. Add one with: autobuild add "Title"`

// pad fills s with spaces to a width on the screen.
func pad(s string, width int) string {
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

// shortLine makes s one safe line, and keeps at most limit bytes of it.
func shortLine(s string, limit int) string { return text.Head(text.Line(s), limit) }

// suffix is the separator and s, or nothing if s is empty.
func suffix(separator, s string) string {
	if s == "" {
		return ""
	}
	return separator + s
}

// aboutTask puts a task's id, if there is one, before a message.
func aboutTask(task, message string) string {
	if task == "" {
		return message
	}
	return task + ": " + message
}

// after names a task's dependencies, if it has any.
func after(dependencies []string) string { return suffix("after ", strings.Join(dependencies, ", ")) }

// print prints a line that is already safe, and may be coloured.
func (u *UI) print(line string) { _, _ = fmt.Fprintln(u.Out, text.Redact(line)) }

func (u *UI) heading(title string) { u.print("\n" + u.paint(bold, title)) }

// quote prints the output of a program.
func (u *UI) quote(indent string, lines []string) {
	for _, line := range lines {
		u.print(indent + u.paint(faint, "│ ") + text.Plain(line))
	}
}

// command prints something to type, if there is something.
func (u *UI) command(label, command string) {
	if command != "" {
		u.print(u.paint(faint, label) + u.paint(cyan, text.Line(command)))
	}
}

// columns prints rows of cells that are already safe, and lines the cells up.
func (u *UI) columns(rows [][]string) {
	w := tabwriter.NewWriter(u.Out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, text.Redact(strings.Join(row, "\t")))
	}
	_ = w.Flush()
}

// table is columns for any text. It makes the cells safe and short, and drops the empty ones that end a row.
func (u *UI) table(rows [][]string) {
	for i, row := range rows {
		for j, cell := range row {
			row[j] = shortLine(cell, 200)
		}
		for len(row) > 0 && row[len(row)-1] == "" {
			row = row[:len(row)-1]
		}
		rows[i] = row
	}
	u.columns(rows)
}

// taskRows prints tasks as a table: id, state, title, and a note on each.
func (u *UI) taskRows(indent string, rows []status.Row, noteOn func(status.Row) string) {
	const widestID, widestTitle = 32, 48
	var idWidth, stateWidth, titleWidth int
	for _, row := range rows {
		idWidth = max(idWidth, min(len(row.ID), widestID))
		stateWidth = max(stateWidth, len(row.State))
		titleWidth = max(titleWidth, min(ansi.StringWidth(row.Title), widestTitle))
	}
	w := bufio.NewWriterSize(u.Out, 64<<10)
	for _, row := range rows {
		id := pad(text.Line(row.ID), idWidth)
		state := u.paint(stateColour(row.State), pad(string(row.State), stateWidth))
		title := text.Line(text.Head(row.Title, 200))
		if note := noteOn(row); note != "" {
			title = pad(title, titleWidth) + "  " + u.paint(faint, text.Line(text.Head(note, 300)))
		}
		_, _ = w.WriteString(indent + id + "  " + state + "  " + text.Redact(title) + "\n")
	}
	_ = w.Flush()
}
