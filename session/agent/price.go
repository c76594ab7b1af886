package agent

import "strings"

// prices are list prices in dollars for a million tokens, used only until
// Claude reports the true cost. The first whose name is in the model's wins;
// the last stands for any other model.
var prices = []struct {
	model                    string
	input, output, cacheRead float64
}{
	{"haiku", 1, 5, 0.1},
	{"sonnet-5", 2, 10, 0.1},
	{"sonnet", 3, 15, 0.3},
	{"opus-5", 4, 20, 0.2},
	{"opus-4-1", 15, 75, 1.5},
	{"", 5, 25, 0.5},
}

// cacheWriteFactor is the price of writing to the cache, relative to input.
const cacheWriteFactor = 1.25

func estimate(model string, t Tokens) float64 {
	i := 0
	for !strings.Contains(model, prices[i].model) {
		i++
	}
	p := prices[i]
	input := float64(t.Input) + float64(t.CacheWrite)*cacheWriteFactor
	return (input*p.input + float64(t.Output)*p.output + float64(t.CacheRead)*p.cacheRead) / 1e6
}
