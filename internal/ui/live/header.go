package live

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"autobuild/internal/status"
	"autobuild/internal/text"
)

func (m *model) drawHead(now time.Time) []string {
	s, run := m.status, cmp.Or(m.status.Run, &status.Run{})
	state := paint(faint, "no run is going")
	switch {
	case m.interrupts > 1:
		state = paint(yellow, "stopping, and saving the work")
	case m.interrupts == 1:
		state = paint(yellow, "finishing what is running")
	case run.Active:
		state = paint(green, "running") + " " + text.Duration(now.Sub(run.Started))
	case run.ID != "" && run.Ended.IsZero():
		state = paint(yellow, "cut short; carry on with: "+s.CarryOn)
	}
	count := paint(bold, fmt.Sprintf("%d of %d", m.finished, m.total)) + " finished"
	if run.Active && m.left >= time.Minute {
		count += " · about " + strings.TrimSuffix(text.Duration(m.left.Round(time.Minute)), "00s") + " left"
	} else if run.Active && m.left > 0 {
		count += " · under a minute left"
	}
	width, total := max(0, m.width/2-4), float64(max(1, m.total))
	lines := []string{
		m.spread(paint(bold, "autobuild")+"  "+safe(s.Base)+paint(faint, " · "+s.Mode), state),
		" " + bar(width, part{float64(m.finished) / total, green}, part{float64(m.underway) / total, cyan}, part{float64(m.stuck) / total, red}) + "  " + count,
	}
	cost := run.CostUSD
	for _, live := range s.Sessions {
		cost += live.CostUSD
	}
	spend := paint(bold, text.Spend(cost, run.Estimate, run.Unpriced))
	if budget := run.BudgetUSD; budget > 0 {
		spend = bar(width, part{cost / budget, map[bool]string{true: red, false: yellow}[cost > 0.9*budget]}) + "  " +
			paint(bold, text.Dollars(cost, run.Estimate)) + " of " + text.Dollars(budget, false)
	}
	if spend += " · " + text.Count(run.Sessions, "session"); run.Active && !run.Until.IsZero() {
		spend += " · until " + run.Until.Local().Format("15:04")
	}
	if run.ID != "" {
		lines = append(lines, " "+spend)
	}
	if until := run.PausedUntil; until.After(now) {
		lines = append(lines, " "+paint(bold+";"+yellow, "Paused")+" until "+until.Local().Format("Mon 15:04")+" ("+text.Duration(until.Sub(now))+"): "+safe(run.PauseReason))
	} else if !run.Active && run.Ending != "" {
		lines = append(lines, " "+paint(bold+";"+yellow, "Ended early")+": "+safe(run.Ending))
	}
	return append(lines, m.rule())
}
