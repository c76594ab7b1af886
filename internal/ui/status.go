package ui

import (
	"fmt"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/text"
)

// states is the order in which states are counted for people.
var states = []backlog.State{
	backlog.StateDone,
	backlog.StateReview,
	backlog.StateQueued,
	backlog.StateInProgress,
	backlog.StateTodo,
	backlog.StateWaiting,
	backlog.StateHeld,
	backlog.StateNeedsHuman,
	backlog.StateBlocked,
	backlog.StateTimeout,
	backlog.StateInvalid,
}

func counts(of map[backlog.State]int) string {
	var parts []string
	for _, state := range states {
		if of[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", of[state], state))
		}
	}
	return strings.Join(parts, ", ")
}

// why is the one thing most worth knowing about a task's state.
func why(row status.Row) string {
	switch {
	case row.Reason != "":
		return row.Reason
	case row.State == backlog.StateReview && row.PRURL != "":
		return row.PRURL + suffix("  ", string(row.Grade))
	case row.State == backlog.StateReview:
		return "on " + row.Branch + suffix("  ", string(row.Grade))
	case row.Receipt != nil && row.Receipt.NoChange != nil:
		return string(row.Grade) + suffix(": ", row.Receipt.NoChange.Reason)
	}
	return string(row.Grade)
}

// receiptOrWhy is why, with more of the receipt of a task that has landed.
func receiptOrWhy(row status.Row) string {
	hasLanded := row.State == backlog.StateDone && row.Receipt != nil && row.Grade != store.Unchanged
	if hasLanded && row.Reason == "" {
		return status.Brief(row.Receipt)
	}
	return why(row)
}

// Status prints every task, the live sessions and the run.
func (u *UI) Status(s *status.Overview) {
	if len(s.Tasks) == 0 {
		u.print(noTasks)
		return
	}
	u.taskRows("", s.Tasks, why)
	if len(s.Sessions) > 0 {
		u.heading("Sessions")
	}
	for _, live := range s.Sessions {
		age := time.Since(live.Started).Round(time.Second)
		spend := text.Spend(live.CostUSD, false, live.Unpriced)
		u.Say("  %s  attempt %d  %s  %s  %s", live.Task, live.Attempt, age, spend, text.Line(live.Doing()))
	}
	u.Say("\n%s on %s: %s", text.Count(len(s.Tasks), "task"), s.Base, counts(s.Counts))
	if s.Run != nil {
		u.Say("%s", describeRun(s.Run, s.CarryOn))
	}
	for _, row := range s.Tasks {
		if row.State.Failed() {
			u.Say("Next: %s", row.Command("show"))
			break
		}
	}
}

func describeRun(run *status.Run, carryOn string) string {
	spend := text.Spend(run.CostUSD, run.Estimate, run.Unpriced)
	if run.BudgetUSD > 0 {
		spend = text.Dollars(run.CostUSD, run.Estimate) + " of " + text.Dollars(run.BudgetUSD, false)
	}
	used := "(" + text.Count(run.Sessions, "session") + ", " + spend + ")"
	var line string
	switch {
	case run.Active:
		line = "A run is going " + used
	case run.Ended.IsZero():
		line = "A run was cut short " + used + "; carry on with: " + carryOn
	default:
		line = "The last run ended " + run.Ended.Local().Format(weekdayTime) + " " + used
		line += suffix(": ", text.Line(run.Ending))
	}
	if !run.PausedUntil.IsZero() {
		line += "\nPaused until " + run.PausedUntil.Local().Format("Mon 15:04:05") + ": " + text.Line(run.PauseReason)
	}
	return line
}
