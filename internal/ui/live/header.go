package live

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/ui/tui"
)

// drawHeader has the state of the run, its progress and its cost.
func (m *model) drawHeader(now time.Time) []string {
	run := cmp.Or(m.status.Run, &status.Run{})
	title := tui.Paint(tui.Bold, "autobuild") + "  " + tui.Safe(m.status.Base)
	title += tui.Paint(tui.Faint, " · "+m.status.Mode)
	lines := []string{tui.Spread(m.width, title, m.runState(run, now)), " " + m.progressLine(run)}
	if run.ID != "" {
		lines = append(lines, " "+m.spendLine(run))
	}
	if reason := pauseOrEnding(run, now); reason != "" {
		lines = append(lines, " "+reason)
	}
	return append(lines, tui.Rule(m.width))
}

func (m *model) runState(run *status.Run, now time.Time) string {
	switch {
	case m.interrupts > 1:
		return tui.Paint(tui.Yellow, "stopping, and saving the work")
	case m.interrupts == 1:
		return tui.Paint(tui.Yellow, "finishing what is running")
	case run.Active:
		return tui.Paint(tui.Green, "running") + " " + text.Duration(now.Sub(run.Started))
	case run.ID != "" && run.Ended.IsZero():
		return tui.Paint(tui.Yellow, "cut short; carry on with: "+m.status.CarryOn)
	}
	return tui.Paint(tui.Faint, "no run is going")
}

func (m *model) barWidth() int { return max(0, m.width/2-4) }

func (m *model) progressLine(run *status.Run) string {
	total := float64(max(1, m.total))
	line := bar(m.barWidth(),
		segment{float64(m.finished) / total, tui.Green},
		segment{float64(m.underway) / total, tui.Cyan},
		segment{float64(m.stuck) / total, tui.Red},
	)
	line += "  " + tui.Paint(tui.Bold, fmt.Sprintf("%d of %d", m.finished, m.total)) + " finished"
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
	line := tui.Paint(tui.Bold, text.Spend(cost, run.Estimate, run.Unpriced))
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
	colour := tui.Yellow
	if cost > 0.9*run.BudgetUSD {
		colour = tui.Red
	}
	figures := tui.Paint(tui.Bold, text.Dollars(cost, run.Estimate)) + " of " + text.Dollars(run.BudgetUSD, false)
	return bar(m.barWidth(), segment{cost / run.BudgetUSD, colour}) + "  " + figures
}

// pauseOrEnding says why the run is paused, or why it ended early. It is "" if neither holds.
func pauseOrEnding(run *status.Run, now time.Time) string {
	if run.PausedUntil.After(now) {
		until := run.PausedUntil.Local().Format("Mon 15:04")
		left := text.Duration(run.PausedUntil.Sub(now))
		return fmt.Sprintf("%s until %s (%s): %s", tui.Alert("Paused"), until, left, tui.Safe(run.PauseReason))
	}
	if !run.Active && run.Ending != "" {
		return tui.Alert("Ended early") + ": " + tui.Safe(run.Ending)
	}
	return ""
}
