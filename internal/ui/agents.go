package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autobuild/internal/doctor"
	"autobuild/internal/text"
)

// Agents prints each agent with its version and its login.
func (u *UI) Agents(agents []doctor.Agent) {
	row := func(name, version, cost, login string) {
		u.Say("%s  %s  %s  %s", pad(name, 20), pad(version, 9), pad(cost, 4), text.Line(login))
	}
	row("AGENT", "VERSION", "COST", "LOGIN")
	for _, a := range agents {
		var labels []string
		if a.Default {
			labels = append(labels, "default")
		}
		if a.Untested {
			labels = append(labels, "untested")
		}
		name, cost, login := a.Name, "no", cmp.Or(a.Login, "unknown")
		if labels != nil {
			name += " (" + strings.Join(labels, ", ") + ")"
		}
		if a.ReportsCost {
			cost = "yes"
		}
		if !a.Installed {
			login = "not available; " + a.Fix
		} else if a.LoggedIn != nil && !*a.LoggedIn {
			login = "not logged in; " + a.Fix
		}
		row(name, cmp.Or(a.Version, "-"), cost, login)
	}
}

// Reply prints an agent's reply for people, apart from the results.
func (u *UI) Reply(reply string) {
	if reply = strings.TrimSpace(text.Plain(reply)); reply != "" {
		u.progress(reply)
	}
}

// Findings prints the doctor's findings.
func (u *UI) Findings(findings []doctor.Finding) {
	width := len(slices.MaxFunc(findings, func(a, b doctor.Finding) int { return len(a.Check) - len(b.Check) }).Check)
	for _, f := range findings {
		colour := map[doctor.Level]string{doctor.Pass: green, doctor.Warn: yellow, doctor.Fail: red}[f.Level]
		_, _ = fmt.Fprintf(u.Out, "%s  %s  %s\n", u.outColour.paint(colour, string(f.Level)), pad(f.Check, width), text.Line(f.Message))
		if f.Fix != "" {
			u.Say("      %s  fix: %s", pad("", width), f.Fix)
		}
		if f.Log != "" {
			u.Say("      %s  log: %s", pad("", width), f.Log)
		}
		for line := range strings.Lines(f.Output) {
			u.Say("      | %s", strings.TrimSuffix(line, "\n"))
		}
	}
}
