package watch

import (
	"fmt"
	"time"

	"autobuild/internal/budget"
	"autobuild/internal/event"
)

// usage is what the repositories together have used, and hold, of the limits.
type usage struct {
	running  int // sessions of this watcher
	sessions int // those, and any that a killed watcher may have left running
	jobs     int // started today
	daily    budget.Budget
}

// usage adds up the repositories. The caller holds w.mu.
func (w *watcher) usage(now time.Time) usage {
	u := usage{daily: budget.Budget{Setting: "daily_budget_usd", Limit: w.config.DailyBudgetUSD}}
	for _, r := range w.repos {
		if r.Spend.Day >= now.Format(time.DateOnly) {
			u.jobs += r.Spend.Jobs
			u.daily.Spent += r.Spend.CostUSD
		}
		for _, j := range r.Jobs {
			running := j.stop != nil && (j.Dispatched || j.needsSession())
			// The worker of a watcher that was killed may still be at it.
			mayBeRunning := j.Dispatched && r.pollProblem == ""
			if running {
				u.running++
			}
			if running || mayBeRunning {
				u.sessions++
			}
			if running || j.Dispatched {
				u.daily.Reserved += j.leftUSD()
			}
		}
	}
	return u
}

// jobBudget is the most that one job may spend.
func (c *Config) jobBudget() float64 { return min(c.JobBudgetUSD, c.DailyBudgetUSD) }

// admit reports whether the limits let a job have a session. It sets the job's
// budget, and counts the job that it lets in. The caller holds w.mu.
func (w *watcher) admit(r *repo, j *job, now time.Time) bool {
	c := w.config
	u := w.usage(now)
	if j.Dispatched { // u already counts its session and its budget
		return u.running < c.MaxSessions
	}
	if u.sessions >= c.MaxSessions {
		return false
	}
	if j.Request == nil || j.leftUSD() > c.DailyBudgetUSD { // it has not started, or the setting was lowered
		j.BudgetUSD = c.jobBudget()
	}

	if obstacle := c.dailyObstacle(j, u); obstacle != "" {
		day := now.Format(time.DateOnly)
		if u.sessions == 0 && w.limitReportedOn != day { // a session that ends may leave room
			w.limitReportedOn = day
			r.say(event.Paused, j.Thread, "waiting: %s", obstacle)
		}
		return false
	}
	if !j.Counted {
		j.Counted = true
		r.today(now).Jobs++
	}
	return true
}

// dailyObstacle says which daily limit keeps a job from starting, or is "".
// A job starts only if all of its budget fits in the day's.
func (c *Config) dailyObstacle(j *job, u usage) string {
	const rounding = 1e-6
	switch {
	case !j.Counted && u.jobs >= c.DailyJobs:
		return fmt.Sprintf("today's daily_jobs of %d are used up", c.DailyJobs)
	case j.leftUSD() > u.daily.Left()+rounding:
		return fmt.Sprintf("its budget of $%.2f does not fit in what is left today of the %s of $%.2f",
			j.leftUSD(), u.daily.Setting, u.daily.Limit)
	}
	return ""
}
