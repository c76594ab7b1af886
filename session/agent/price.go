package agent

import "strings"

type price struct {
	model                    string
	input, output, cacheRead float64
}

// prices are list prices in dollars for a million tokens, used only until
// Claude reports the true cost. The first whose name is in the model's wins.
var prices = []price{
	{"haiku", 1, 5, 0.1},
	{"sonnet-5", 2, 10, 0.1},
	{"sonnet", 3, 15, 0.3},
	{"opus-5", 4, 20, 0.2},
	{"opus-4-1", 15, 75, 1.5},
}

// otherPrice stands for any other model.
var otherPrice = price{input: 5, output: 25, cacheRead: 0.5}

func priceOf(model string) price {
	for _, p := range prices {
		if strings.Contains(model, p.model) {
			return p
		}
	}
	return otherPrice
}

// cacheWriteFactor is the price of writing to the cache, relative to input.
const cacheWriteFactor = 1.25

func estimate(model string, t Tokens) float64 {
	p := priceOf(model)
	input := float64(t.Input) + float64(t.CacheWrite)*cacheWriteFactor
	return (input*p.input + float64(t.Output)*p.output + float64(t.CacheRead)*p.cacheRead) / 1e6
}
