package query

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/budget"
	"autobuild/session"
	"autobuild/session/agent"
)

func TestStopsKeepTheirStoredSpelling(t *testing.T) {
	for stored, cause := range map[string]store.Cause{
		"limit": store.RateLimit, "auth": store.NoLogin, "credit": store.NoCredit,
		"budget": store.ShareSpent, "cannot-start": store.CannotStart, "stopped": store.Stopped,
	} {
		text := `{"session":"s-1","stop":"` + stored + `","sessions":1,"cost_usd":0.5}`
		var turn Turn
		if err := json.Unmarshal([]byte(text), &turn); err != nil || turn.Stop != Stop(cause) {
			t.Errorf("%s was read as %q: %v", stored, turn.Stop, err)
		}
		if again, err := json.Marshal(turn); err != nil || string(again) != text {
			t.Errorf("%s was written as %s: %v", stored, again, err)
		}
	}
}

func TestTurnOfAnEnding(t *testing.T) {
	ending := func(cut store.Cause, failure agent.Failure) (e session.Ending) {
		e.Cut, e.Problem = cut, "it was cut"
		e.Failure, e.Message = failure, "it failed"
		return e
	}
	for name, c := range map[string]struct {
		end     session.Ending
		stop    store.Cause
		trouble string
	}{
		"a crash uses a try":     {ending("", agent.Crash), "", "it failed"},
		"a timeout uses a try":   {ending(store.Deadline, agent.None), "", "it was cut"},
		"a limit":                {ending("", agent.Limit), store.RateLimit, "it failed"},
		"stalled behind a limit": {ending(store.Stalled, agent.Limit), store.RateLimit, "it was cut"},
		"no login":               {ending("", agent.Auth), store.NoLogin, "it failed"},
		"stopped":                {ending(store.Stopped, agent.Limit), store.Stopped, "it was cut"},
		"the share is spent":     {ending("", agent.Budget), store.ShareSpent, "the budget is spent"},
	} {
		turn := turnOf("s-1", c.end)
		if turn.Stop != Stop(c.stop) || turn.Trouble != c.trouble || turn.Reply != nil {
			t.Errorf("%s: %+v", name, turn)
		}
	}
}

// With a cap of nothing no session can start, so these go by the stored turns alone.
func TestEarlierTurnsAreNotPaidForAgain(t *testing.T) {
	type answer struct {
		N int `json:"n"`
	}
	reply := func(text string) Turn { return Turn{Reply: json.RawMessage(text)} }
	good, unfit, wrong := reply(`{"n":2}`), reply(`{"n":"two"}`), reply(`{"n":3}`)
	limited := Turn{Stop: Stop(store.RateLimit)}
	for name, c := range map[string]struct {
		earlier []Turn
		cause   store.Cause
		message string
	}{
		"a good reply":             {earlier: []Turn{good}},
		"after bad ones":           {earlier: []Turn{unfit, wrong, good}},
		"stops use no try":         {earlier: []Turn{limited, limited, unfit, good}},
		"a try is left":            {[]Turn{limited, unfit}, store.ShareSpent, "the budget is spent"},
		"the tries are used up":    {[]Turn{unfit, wrong}, store.NoResult, "in 2 sessions; the last: it is odd"},
		"none, and nothing to pay": {nil, store.ShareSpent, "the budget is spent"},
	} {
		t.Run(name, func(t *testing.T) {
			q := Question[answer]{Earlier: c.earlier, Tries: 2, Cap: budget.Nothing}
			q.Check = func(a *answer) error {
				if a.N%2 == 1 {
					return errors.New("it is odd")
				}
				return nil
			}
			got, cost, err := Ask(t.Context(), Asker{Root: t.TempDir()}, q)
			if CauseOf(err) != c.cause || cost != (budget.Cost{}) {
				t.Fatalf("got %v, at a cost of %v", err, cost)
			}
			if err == nil && got.N != 2 {
				t.Errorf("got %+v", got)
			}
			if err != nil && !strings.HasSuffix(err.Error(), c.message) {
				t.Errorf("got %v", err)
			}
		})
	}
}
