package reaper

import (
	"os"
	"regexp"
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
)

// meaning is what a user sees when a task meets the same cause again and again, under the default settings.
type meaning struct {
	further  int           // sessions that follow
	ends     backlog.State // after those
	refunded bool
	afresh   bool
	effect   Effect
	remedy   Remedy
	holdsUp  bool
	next     string // what is said of the first session that follows
}

const (
	blocked    = backlog.StateBlocked
	needsHuman = backlog.StateNeedsHuman
	queued     = backlog.StateQueued
	todo       = backlog.StateTodo
	carriesOn  = "it will carry on from its work, and no attempt is used"
)

var (
	repaired  = meaning{further: 2, ends: blocked, next: "repair 1 of 2 is next"}
	disputed  = meaning{further: 2, ends: needsHuman, remedy: Approve, next: "repair 1 of 2 is next"}
	reviewed  = meaning{further: 3, ends: blocked, next: "round 1 of 3 is next"}
	restarted = meaning{further: 8, ends: blocked, refunded: true, next: carriesOn}
	halted    = meaning{ends: todo, refunded: true, effect: HaltRun, next: carriesOn}
	timedOut  = meaning{
		further: 2, ends: backlog.StateTimeout, afresh: true, next: "its work is kept, and it starts afresh",
	}
)

// meanings pins the policy table. A new cause needs a line here, and a row there.
var meanings = map[store.Cause]meaning{
	store.Complete:         {ends: queued},
	store.NothingToChange:  {ends: queued},
	store.Unconfirmed:      {ends: needsHuman},
	store.Unamended:        {ends: needsHuman},
	store.ChecksFailed:     repaired,
	store.NoDiff:           repaired,
	store.NoResult:         repaired,
	store.Markers:          repaired,
	store.TextChanged:      repaired,
	store.Conflict:         {further: 25, ends: blocked, next: "a session will resolve it"},
	store.CIFailed:         reviewed,
	store.ChangesAsked:     reviewed,
	store.Deadline:         timedOut,
	store.Stalled:          timedOut,
	store.VerifierRejected: disputed,
	store.LeftOut:          disputed,
	store.TooLarge:         disputed,
	store.TestsWeakened:    {further: 1, ends: needsHuman, remedy: Approve, next: "it gets one repair"},
	store.KeyShaped:        {further: 1, ends: needsHuman, remedy: Approve, next: "it gets one repair"},
	store.Unmet:            {further: 1, ends: needsHuman, remedy: Approve, next: "it gets one repair"},
	store.Credential:       {further: 1, ends: needsHuman, next: "it gets one repair"},
	store.GaveUp:           {ends: blocked},
	store.Leak:             {ends: blocked},
	store.Closed:           {ends: blocked},
	store.TaskBudget:       {ends: blocked},
	store.Question:         {ends: needsHuman, remedy: Answer},
	store.Protected:        {ends: needsHuman, remedy: Approve},
	store.Refused:          {ends: needsHuman, remedy: Approve, holdsUp: true},
	store.HeldForReview:    {ends: needsHuman, remedy: Approve},
	store.Unsaved:          {ends: needsHuman},
	store.NoVerdict:        {ends: needsHuman},
	store.InTheWay:         {ends: queued, holdsUp: true},
	store.RedBase:          {ends: queued, holdsUp: true},
	store.HostRefused:      {ends: queued, holdsUp: true, effect: HaltRun},
	store.Unfounded:        {ends: todo, next: "it will carry on from its work once that task is back"},
	store.Withdrawn:        {ends: todo, next: carriesOn},
	store.Stopped:          restarted,
	store.Died:             restarted,
	store.Vanished:         restarted,
	store.ShareSpent:       restarted,
	store.RateLimit:        {ends: todo, refunded: true, effect: PauseRun, next: carriesOn},
	store.NoLogin:          halted,
	store.NoCredit:         halted,
	store.CannotStart:      halted,
}

// observe judges one record for a cause until nothing changes any more.
func observe(cause store.Cause) (m meaning) {
	c := config.Default()
	r := &store.Record{}
	r.Attempts, r.Work = 1, "work"
	used := r.Used
	p := Judge(r, *Find(cause, "why"), c)
	m = meaning{refunded: r.Attempts == 0, afresh: r.Work == "", effect: p.Effect, remedy: p.Remedy, holdsUp: p.HoldsUp}
	if r.State == todo {
		m.next = nextStep(r, c)
	}
	for r.Used != used {
		m.further++
		used = r.Used
		Judge(r, *Find(cause, "why"), c)
	}
	m.ends = r.State
	return m
}

func TestWhatEachCauseMeans(t *testing.T) {
	for cause, want := range meanings {
		if got := observe(cause); got != want {
			t.Errorf("%s:\n got %+v\nwant %+v", cause, got, want)
		}
	}
}

func TestEveryCauseHasARow(t *testing.T) {
	source, err := os.ReadFile("../backlog/store/cause.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(`Cause = "(.*)"`).FindAllSubmatch(source, -1)
	for _, match := range declared {
		cause := store.Cause(match[1])
		if _, found := policies[cause]; !found {
			t.Errorf("%s has no row in policies, in policy.go", cause)
		}
		if _, found := meanings[cause]; !found {
			t.Errorf("%s has no line in meanings, in policy_test.go", cause)
		}
	}
	if len(declared) < len(policies) {
		t.Errorf("cause.go declares only %d of the %d causes", len(declared), len(policies))
	}
}

func TestOnlyACauseThatHaltsHasWordsForIt(t *testing.T) {
	for cause, p := range policies {
		halts := p.Effect == HaltRun
		if halts != (p.Halts != "") || halts != (p.GateHalts != "") {
			t.Errorf("%s: %+v", cause, p)
		}
	}
}

func TestARefundedSessionPassesItsBriefOn(t *testing.T) {
	for cause, p := range policies {
		r := &store.Record{}
		r.Session.For = store.Brief{Cause: "earlier"}
		r.Set(todo, cause, "")
		if passedOn := r.Brief().Cause == "earlier"; passedOn != p.Refund {
			t.Errorf("%s: Refund is %v, and Record.Brief disagrees", cause, p.Refund)
		}
	}
}
