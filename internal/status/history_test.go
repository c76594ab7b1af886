package status

import (
	"slices"
	"testing"
	"time"

	"autobuild/backlog/store"
)

// record is of the task's nth session.
func record(kind store.Kind, n int, cause store.Cause) *store.Record {
	r := &store.Record{Kind: kind}
	r.Sessions = n
	r.Session.Start = time.Unix(int64(n), 0)
	r.Cause = cause
	return r
}

func TestHistoryHasOneAttemptForEachSession(t *testing.T) {
	d := &Detail{}
	d.addHistory([]*store.Record{
		record(store.Started, 1, ""),
		record(store.Exited, 1, store.Complete),
		record(store.Verdict, 1, store.ChecksFailed),
		record(store.Steered, 1, store.Stopped),
		record(store.Started, 2, store.ChecksFailed),
		record(store.Started, 3, ""),
		record(store.Steered, 2, ""), // the third is taken back
	}, "logs")
	var causes []store.Cause
	for _, a := range d.Sessions {
		causes = append(causes, a.Cause)
	}
	if want := []store.Cause{store.ChecksFailed, ""}; !slices.Equal(causes, want) {
		t.Errorf("got %q, want %q", causes, want)
	}
}

func TestAnOpenVerificationHasOneMoreLog(t *testing.T) {
	d := &Detail{}
	d.Verifications = withNews(d.Verifications, store.Verification{Name: "v"}, "logs")
	d.Verifications = withNews(d.Verifications, store.Verification{Name: "v", Sessions: 1}, "logs")
	if len(d.Verifications) != 1 || !slices.Equal(d.Verifications[0].Dirs, []string{"logs/v-1", "logs/v-2"}) {
		t.Errorf("got %+v", d.Verifications)
	}
}

func TestAnUndoneLandingIsNoDelivery(t *testing.T) {
	landing := &store.Record{}
	landing.Landed = "c1"
	landing.CheckRuns = []store.CheckRun{{Passed: true, Commit: "c1"}}
	repeated := *landing
	if got := latestDelivery([]*store.Record{landing, &repeated}); got != landing {
		t.Errorf("got %+v, want the landing", got)
	}
	if got := latestDelivery([]*store.Record{landing, {}}); got != nil {
		t.Errorf("after an undo got %+v", got)
	}
}
