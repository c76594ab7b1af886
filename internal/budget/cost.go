package budget

import "autobuild/internal/text"

// Cost is what sessions used.
type Cost struct {
	Sessions int     `json:"sessions"`
	CostUSD  float64 `json:"cost_usd"`
	Estimate bool    `json:"cost_estimated,omitempty"`
	Unpriced int64   `json:"unpriced_tokens,omitempty"`
}

// Add is the sum of two costs.
func (c Cost) Add(d Cost) Cost {
	return Cost{
		Sessions: c.Sessions + d.Sessions,
		CostUSD:  c.CostUSD + d.CostUSD,
		Estimate: c.Estimate || d.Estimate,
		Unpriced: c.Unpriced + d.Unpriced,
	}
}

func (c Cost) String() string {
	return text.Count(c.Sessions, "session") + ", " + text.Spend(c.CostUSD, c.Estimate, c.Unpriced)
}
