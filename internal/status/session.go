package status

import (
	"strings"
	"time"

	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// LiveSession is a session that is running now.
type LiveSession struct {
	Task     string    `json:"task"`
	Attempt  int       `json:"attempt"`
	Agent    string    `json:"agent"`
	PID      int       `json:"pid"` // of its runner
	Slot     int       `json:"slot"`
	Started  time.Time `json:"started"`
	Dir      string    `json:"dir"`
	Activity string    `json:"activity"`
	CostUSD  float64   `json:"cost_usd"`
	Unpriced int64     `json:"unpriced_tokens,omitempty"`
	Worker   string    `json:"worker,omitempty"` // on a fleet
}

// Doing is what the session is doing, and on which worker.
func (s LiveSession) Doing() string {
	if s.Worker == "" {
		return s.Activity
	}
	return strings.TrimSuffix("on "+s.Worker+": "+s.Activity, ": ")
}

// liveSession describes the session of a record, which may be nil, if it is running.
func liveSession(p *workspace.Project, r *store.Record) (LiveSession, bool) {
	if r == nil || r.Kind != store.Started {
		return LiveSession{}, false
	}
	claim := p.Claim(r.Task)
	if !claim.Held() && !r.OnFleet() {
		return LiveSession{}, false
	}
	news := claim.Holder()
	return LiveSession{
		Task:     r.Task,
		Attempt:  r.Attempts,
		Agent:    r.Session.Agent,
		PID:      r.Session.Runner.PID,
		Slot:     r.Session.Slot,
		Started:  r.Session.Start,
		Dir:      r.Session.Dir,
		Activity: news.Activity,
		CostUSD:  news.CostUSD,
		Unpriced: Unpriced(news.CostUSD, news.Tokens),
		Worker:   news.Worker,
	}, true
}

// Unpriced is a session's tokens if it reported no cost, else 0.
func Unpriced(costUSD float64, tokens int64) int64 {
	if costUSD > 0 {
		return 0
	}
	return tokens
}
