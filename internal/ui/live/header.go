package live

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"autobuild/internal/status"
	"autobuild/internal/text"
)

// drawHeader has the state of the run, its progress and its cost.
func (m *model) drawHeader(now time.Time) []string {
	run := cmp.Or(m.status.Run, &status.Run{})
	title := paint(bold, "autobuild") + "  " + safe(m.status.Base) + paint(faint, " · "+m.status.Mode)
	lines := []string{m.spread(title, m.runState(run, now)), " " + m.progressLine(run)}
	if run.ID != "" {
		lines = append(lines, " "+m.spendLine(run))
	}
	if reason := pauseOrEnding(run, now); reason != "" {
		lines = append(lines, " "+reason)
	}
	return append(lines, m.rule())
}

func (m *model) runState(run *status.Run, now time.Time) string {
	switch {
	case m.interrupts > 1:
		return paint(yellow, "stopping, and saving the work")
	case m.interrupts == 1:
		return paint(yellow, "finishing what is running")
	case run.Active:
		return paint(green, "running") + " " + text.Duration(now.Sub(run.Started))
	case run.ID != "" && run.Ended.IsZero():
		return paint(yellow, "cut short; carry on with: "+m.status.CarryOn)
	}
	return paint(faint, "no run is going")
}

func (m *model) barWidth() int { return max(0, m.width/2-4) }

func (m *model) progressLine(run *status.Run) string {
	total := float64(max(1, m.total))
	line := bar(m.barWidth(),
		segment{float64(m.finished) / total, green},
		segment{float64(m.underway) / total, cyan},
		segment{float64(m.stuck) / total, red},
	)
	line += "  " + paint(bold, fmt.Sprintf("%d of %d", m.finished, m.total)) + " finished"
	if !run.Active || m.left <= 0 {
		return line
	}
	if m.left < time.Minute {
		return line + " · under a minute left"
	}
	left := strings.TrimSuffix(text.Duration(m.left.Round(time.Minute)), "00s")
	return line + " · about " + left + " left"
}

func (m *model) spendLine(run *status.Run) string {
	cost := run.CostUSD
	for _, live := range m.status.Sessions {
		cost += live.CostUSD
	}
	line := paint(bold, text.Spend(cost, run.Estimate, run.Unpriced))
	if run.BudgetUSD > 0 {
		line = m.budgetBar(run, cost)
	}
	line += " · " + text.Count(run.Sessions, "session")
	if run.Active && !run.Until.IsZero() {
		line += " · until " + run.Until.Local().Format("15:04")
	}
	return line
}

func (m *model) budgetBar(run *status.Run, cost float64) string {
	colour := yellow
	if cost > 0.9*run.BudgetUSD {
		colour = red
	}
	figures := paint(bold, text.Dollars(cost, run.Estimate)) + " of " + text.Dollars(run.BudgetUSD, false)
	return bar(m.barWidth(), segment{cost / run.BudgetUSD, colour}) + "  " + figures
}

// pauseOrEnding says why the run is paused, or why it ended early. It is "" if neither holds.
func pauseOrEnding(run *status.Run, now time.Time) string {
	if run.PausedUntil.After(now) {
		until := run.PausedUntil.Local().Format("Mon 15:04")
		left := text.Duration(run.PausedUntil.Sub(now))
		return fmt.Sprintf("%s until %s (%s): %s", alert("Paused"), until, left, safe(run.PauseReason))
	}
	if !run.Active && run.Ending != "" {
		return alert("Ended early") + ": " + safe(run.Ending)
	}
	return ""
}
