package budget

import (
	"errors"
	"testing"
)

// The amounts are sums of powers of two where they can be, so that they compare exactly.
func TestShares(t *testing.T) {
	for name, c := range map[string]struct {
		budget              Budget
		among               int
		share, inTurn, rest Cap
	}{
		"no limit":            {Budget{Spent: 99}, 3, Unlimited, Unlimited, Unlimited},
		"untouched":           {Budget{Limit: 8}, 4, AtMost(2), AtMost(2), AtMost(8)},
		"spent and reserved":  {Budget{Limit: 8, Spent: 3, Reserved: 2}, 2, AtMost(1.5), AtMost(1.5), AtMost(3)},
		"among none":          {Budget{Limit: 8}, 0, AtMost(8), AtMost(8), AtMost(8)},
		"too little for each": {Budget{Limit: 1.0 / 64}, 4, Nothing, AtMost(0.01), AtMost(1.0 / 64)},
		"under a cent":        {Budget{Limit: 1.0 / 128}, 1, AtMost(1.0 / 128), AtMost(1.0 / 128), AtMost(0.01)},
		"under half a cent":   {Budget{Limit: 1.0 / 256}, 1, Nothing, Nothing, AtMost(0.01)},
		"all reserved":        {Budget{Limit: 8, Reserved: 8}, 1, Nothing, Nothing, AtMost(0.01)},
		"overshot":            {Budget{Limit: 8, Spent: 9}, 1, Nothing, Nothing, AtMost(0.01)},
	} {
		t.Run(name, func(t *testing.T) {
			share, err := c.budget.Share(c.among)
			if share != c.share || (err != nil) != (c.share == Nothing) {
				t.Errorf("Share: %v, %v; want %v", share, err, c.share)
			}
			inTurn, err := c.budget.ShareInTurn(c.among)
			if inTurn != c.inTurn || (err != nil) != (c.inTurn == Nothing) {
				t.Errorf("ShareInTurn: %v, %v; want %v", inTurn, err, c.inTurn)
			}
			if rest := c.budget.Rest(); rest != c.rest {
				t.Errorf("Rest: %v; want %v", rest, c.rest)
			}
			if c.budget.UsedUp() != (c.inTurn == Nothing) {
				t.Errorf("UsedUp: %v", c.budget.UsedUp())
			}
		})
	}
}

func TestExhaustedNamesTheSetting(t *testing.T) {
	_, err := Budget{Setting: "run_budget_usd", Limit: 2.5, Spent: 3}.Share(1)
	exhausted, ok := errors.AsType[*Exhausted](err)
	if !ok || exhausted.Error() != "the run_budget_usd of $2.50 is used up" {
		t.Errorf("got %v", err)
	}
}

func TestCaps(t *testing.T) {
	for name, c := range map[string]struct{ got, want Cap }{
		"a stored zero":         {CapOf(0), Unlimited},
		"a stored amount":       {CapOf(2), AtMost(2)},
		"written and read":      {CapOf(AtMost(2).USD()), AtMost(2)},
		"less some":             {AtMost(2).Less(0.5), AtMost(1.5)},
		"less all":              {AtMost(2).Less(2), Nothing},
		"less more":             {AtMost(2).Less(3), Nothing},
		"no limit, less some":   {Unlimited.Less(3), Unlimited},
		"the first is tighter":  {AtMost(1).Min(AtMost(2)), AtMost(1)},
		"the second is tighter": {AtMost(2).Min(AtMost(1)), AtMost(1)},
		"no limit first":        {Unlimited.Min(AtMost(1)), AtMost(1)},
		"no limit second":       {AtMost(1).Min(Unlimited), AtMost(1)},
		"nothing wins":          {Unlimited.Min(Nothing), Nothing},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	if Nothing == Unlimited {
		t.Error("a spent budget would pass for none")
	}
}

func TestCostsAddUp(t *testing.T) {
	got := Cost{Sessions: 1, CostUSD: 0.5, Unpriced: 7}.Add(Cost{Sessions: 2, CostUSD: 1, Estimate: true, Unpriced: 1})
	if want := (Cost{Sessions: 3, CostUSD: 1.5, Estimate: true, Unpriced: 8}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
