package ui

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/doctor"
	"autobuild/internal/text"
)

// Agents prints each agent with its version and its login.
func (u *UI) Agents(agents []doctor.Agent) {
	width := 20
	for _, a := range agents {
		width = max(width, len(agentName(a)))
	}
	row := func(name, version, cost, login string) {
		u.Say("%s  %s  %s  %s", pad(name, width), pad(version, 9), pad(cost, 4), text.Line(login))
	}
	row("AGENT", "VERSION", "COST", "LOGIN")
	for _, a := range agents {
		cost := "no"
		if a.ReportsCost {
			cost = "yes"
		}
		row(agentName(a), cmp.Or(a.Version, "-"), cost, agentLogin(a))
	}
}

func agentName(a doctor.Agent) string {
	var labels []string
	if a.Default {
		labels = append(labels, "default")
	}
	if a.Untested {
		labels = append(labels, "untested")
	}
	if labels == nil {
		return a.Name
	}
	return a.Name + " (" + strings.Join(labels, ", ") + ")"
}

func agentLogin(a doctor.Agent) string {
	switch {
	case !a.Installed:
		return "not available; " + a.Fix
	case a.LoggedIn != nil && !*a.LoggedIn:
		return "not logged in; " + a.Fix
	}
	return cmp.Or(a.Login, "unknown")
}

// Reply prints an agent's reply for people, apart from the results.
func (u *UI) Reply(reply string) {
	reply = strings.TrimSpace(text.Plain(reply))
	if reply != "" {
		u.progress(reply)
	}
}

// Findings prints the doctor's findings.
func (u *UI) Findings(findings []doctor.Finding) {
	width := 0
	for _, f := range findings {
		width = max(width, len(f.Check))
	}
	indent := pad("", width)
	for _, f := range findings {
		level := u.paint(levelColour(f.Level), string(f.Level))
		u.print(level + "  " + pad(f.Check, width) + "  " + text.Line(f.Message))
		if f.Fix != "" {
			u.Say("      %s  fix: %s", indent, f.Fix)
		}
		if f.Log != "" {
			u.Say("      %s  log: %s", indent, f.Log)
		}
		for line := range strings.Lines(f.Output) {
			u.Say("      | %s", strings.TrimSuffix(line, "\n"))
		}
	}
}

func levelColour(level doctor.Level) ansi.Attr {
	switch level {
	case doctor.Pass:
		return green
	case doctor.Warn:
		return yellow
	case doctor.Fail:
		return red
	}
	return plain
}
