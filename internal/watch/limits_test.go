package watch

import (
	"testing"
	"time"

	"autobuild/internal/event"
	"autobuild/internal/request"
)

func TestAWorkerThatHasNotReportedHoldsItsWholeBudget(t *testing.T) {
	unreported := &job{Request: &request.Request{}, BudgetUSD: 4, CostUSD: 1, Dispatched: true}
	one, other := &repo{Repository: &Repository{}, state: state{Jobs: []*job{unreported}}}, &repo{Repository: &Repository{}}
	w := &watcher{Options: Options{Events: func(event.Event) {}}, repos: []*repo{one, other}}
	other.w = w
	for _, when := range []string{"while it may be at work", "once it is dropped"} {
		for daily, want := range map[float64]bool{6.99: false, 7: true} {
			w.config = &Config{MaxSessions: 2, JobBudgetUSD: 4, DailyBudgetUSD: daily, DailyJobs: 9}
			if w.admit(other, &job{}, time.Now().AddDate(0, 0, -1)) != want { // yesterday, so that midnight cannot come between
				t.Errorf("%s, another job's start within $%v is not %v", when, daily, want)
			}
		}
		one.end(unreported)
	}
}
