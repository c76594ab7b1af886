package watch

import (
	"testing"
	"time"

	"autobuild/internal/event"
	"autobuild/internal/request"
)

// newTestRepo is the one repository of a watcher that logs nothing.
func newTestRepo(c Config, jobs ...*job) *repo {
	w := &watcher{Options: Options{Events: func(event.Event) {}}, config: &c}
	r := &repo{Repository: &Repository{}, w: w, state: state{Threads: map[int]*thread{}, Jobs: jobs}}
	w.repos = []*repo{r}
	return r
}

func TestAWorkerThatHasNotReportedHoldsItsWholeBudget(t *testing.T) {
	unreported := &job{Request: &request.Request{}, BudgetUSD: 4, CostUSD: 1, Dispatched: true}
	one := newTestRepo(Config{MaxSessions: 2, JobBudgetUSD: 4, DailyJobs: 9}, unreported)
	w := one.w
	other := &repo{Repository: &Repository{}, w: w}
	w.repos = append(w.repos, other)
	yesterday := time.Now().AddDate(0, 0, -1) // so that midnight cannot come between
	for _, when := range []string{"while it may be at work", "once it is dropped"} {
		for daily, want := range map[float64]bool{6.99: false, 7: true} {
			w.config.DailyBudgetUSD = daily
			if w.admit(other, &job{}, yesterday) != want {
				t.Errorf("%s, another job's start within $%v is not %v", when, daily, want)
			}
		}
		one.end(unreported)
	}
}

func TestAdmit(t *testing.T) {
	now := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	const today, yesterday = "2030-01-02", "2030-01-01"
	running := []*job{{stop: func() {}}}
	for name, c := range map[string]struct {
		spend  spend
		others []*job
		job    job
		want   bool
	}{
		"nothing is used":         {want: true},
		"no session is free":      {others: running},
		"the day's jobs are used": {spend: spend{Day: today, Jobs: 2}},
		"it is one of those jobs": {spend: spend{Day: today, Jobs: 2}, job: job{Counted: true}, want: true},
		"its budget just fits":    {spend: spend{Day: today, CostUSD: 6}, want: true},
		"its budget does not fit": {spend: spend{Day: today, CostUSD: 6.01}},
		"it is a new day":         {spend: spend{Day: yesterday, CostUSD: 10, Jobs: 2}, want: true},
	} {
		r := newTestRepo(Config{MaxSessions: 1, JobBudgetUSD: 4, DailyBudgetUSD: 10, DailyJobs: 2}, c.others...)
		r.Spend = c.spend
		if got := r.w.admit(r, &c.job, now); got != c.want || got && !c.job.Counted {
			t.Errorf("%s: got %v, and %+v", name, got, c.job)
		}
	}
}

func TestReady(t *testing.T) {
	now := time.Unix(100, 0)
	later := now.Add(time.Second)
	for name, c := range map[string]struct {
		job  job
		want bool
	}{
		"new":                    {job{}, true},
		"running":                {job{stop: func() {}}, false},
		"after a failed step":    {job{retryAt: later}, false},
		"under a usage limit":    {job{NotBefore: later}, false},
		"waiting for an answer":  {job{Asked: []string{"q"}}, false},
		"with questions to post": {job{Asked: []string{"q"}, Comment: "?"}, true},
		"withdrawn as it waits":  {job{NotBefore: later, Withdrawn: "closed"}, true},
		"behind a job":           {job{Thread: 1}, false},
		"behind its issue's job": {job{Thread: 2}, false},
		"beside another issue's": {job{Thread: 3}, true},
	} {
		s := state{Threads: map[int]*thread{2: {Issue: 1}}, Jobs: []*job{{Thread: 1}, &c.job}}
		if got := s.ready(&c.job, now); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
