// Package tui is what the full-screen views share: the program, the colours, the keys that move, and pieces of a frame.
package tui

import (
	"context"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"autobuild/internal/ui"
)

// Profile is the colours that a view may use. Unless it asks for others, they are the terminal's own.
func Profile() colorprofile.Profile {
	switch depth := os.Getenv("COLORTERM"); {
	case os.Getenv("NO_COLOR") != "":
		return colorprofile.ASCII
	case depth == "truecolor", depth == "24bit":
		return colorprofile.TrueColor
	}
	return colorprofile.ANSI
}

// NewProgram makes the program that shows a model. It leaves signals to the command.
func NewProgram(u *ui.UI, model tea.Model) *tea.Program {
	return tea.NewProgram(model,
		tea.WithInput(u.In),
		tea.WithOutput(u.Out),
		tea.WithoutSignalHandler(),
		tea.WithFPS(30),
		tea.WithColorProfile(Profile()),
	)
}

// Show shows a model until it quits or ctx ends.
func Show(ctx context.Context, u *ui.UI, model tea.Model) error {
	program := NewProgram(u, model)
	stopWaiting := context.AfterFunc(ctx, func() { program.Send(tea.Quit()) })
	defer stopWaiting()
	_, err := program.Run()
	return err
}

// Frame fills the screen with as much of some lines as fits.
func Frame(lines []string, width, height int) tea.View {
	shown := make([]string, min(len(lines), height))
	for i := range shown {
		shown[i] = Cut(lines[i], width)
	}
	view := tea.NewView(strings.Join(shown, "\n"))
	view.AltScreen = true
	return view
}

// All is the Distance to the start or the end.
const All = 1 << 30

// Distance is how many lines a key moves, where a page has so many.
func Distance(key string, page int) int {
	switch key {
	case "up", "k":
		return -1
	case "down", "j":
		return 1
	case "pgup":
		return -max(1, page)
	case "pgdown", "space":
		return max(1, page)
	case "home", "g":
		return -All
	case "end", "G":
		return All
	}
	return 0
}
