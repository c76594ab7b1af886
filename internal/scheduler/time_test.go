package scheduler

import (
	"errors"
	"slices"
	"testing"
	"time"

	"autobuild/backlog/store"
	"autobuild/integrate/forge"
)

var evening = time.Date(2030, 1, 31, 22, 0, 0, 0, time.UTC)

func TestParseUntil(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m":              90 * time.Minute,
		"23:30":            90 * time.Minute,
		"07:00":            9 * time.Hour,
		"7 AM":             9 * time.Hour,
		"22:00":            24 * time.Hour,
		"2030-02-01 07:00": 9 * time.Hour,
	} {
		if got, err := ParseUntil(text, evening); got.Sub(evening) != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-1h", "morning", "25:00", "2030-01-31 21:00"} {
		if got, err := ParseUntil(text, evening); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestHowLongAUsageLimitPauses(t *testing.T) {
	inAnHour := evening.Add(time.Hour)
	for name, c := range map[string]struct {
		run     store.Run
		resetAt time.Time
		want    time.Duration
	}{
		"until it lifts":                {resetAt: inAnHour, want: time.Hour + time.Second},
		"if the agent does not say":     {want: firstPause},
		"twice as long the next time":   {run: store.Run{Pauses: 1}, want: 2 * firstPause},
		"but not for ever":              {run: store.Run{Pauses: 1000}, want: longestPause},
		"once for sessions that met it": {run: store.Run{Pauses: 5, PausedUntil: inAnHour}, want: time.Hour},
	} {
		if got := pauseEnd(&c.run, evening, c.resetAt, evening).Sub(evening); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestPollingSlowsDownUntilThereIsNews(t *testing.T) {
	r := remote{pulls: true}
	var pauses []time.Duration
	for range 20 {
		r.scheduleNext(evening, false, nil)
		pauses = append(pauses, r.next.Sub(evening))
	}
	if pauses[0] != pollSoon || pauses[19] != pollIdle || !slices.IsSorted(pauses) {
		t.Errorf("the pauses are %v", pauses)
	}
	r.scheduleNext(evening, true, nil)
	if got := r.next.Sub(evening); got != pollSoon {
		t.Errorf("after news it waits %v", got)
	}
	limit := &forge.TemporaryError{Err: errors.New("rate limit"), RetryAt: evening.Add(time.Hour)}
	r.scheduleNext(evening, true, limit)
	if !r.next.Equal(limit.RetryAt) {
		t.Errorf("under a rate limit it asks again at %v", r.next)
	}
}
