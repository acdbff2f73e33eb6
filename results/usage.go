package results

import "github.com/bakeoff/bakeoff/campaign"

// Usage counts tokens. The kinds are disjoint: Input excludes what was read
// from or written to the cache, and Output includes reasoning.
type Usage struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite}
}

// Prompt is the number of tokens sent, cached or not.
func (u Usage) Prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Total is the number of tokens of every kind.
func (u Usage) Total() int64 { return u.Prompt() + u.Output }

// Cost is what u costs on a "provider/model", or unknown if it has no price.
func (u Usage) Cost(prices campaign.Prices, model string) Num {
	p, ok := prices[model]
	if !ok {
		return Num{}
	}
	return Of((float64(u.Input)*p.Input + float64(u.Output)*p.Output +
		float64(u.CacheRead)*p.CacheRead + float64(u.CacheWrite)*p.CacheWrite) / 1e6)
}

// Spend returns u as spending, at a cost that may be unknown.
func (u Usage) Spend(cost Num) Spend {
	s := Spend{Tokens: u.Total(), CostUSD: cost.Value}
	if !cost.Known {
		s.Unpriced = s.Tokens
	}
	return s
}

// Spend is everything that a campaign has bought: every attempt of every run,
// judges and replaced trials included.
type Spend struct {
	Tokens int64 `json:"tokens"`
	// CostUSD covers the priced models only.
	CostUSD float64 `json:"cost_usd"`
	// Unpriced is the part of Tokens that has no price.
	Unpriced int64 `json:"unpriced_tokens"`
}

// Add returns the sum of s and t.
func (s Spend) Add(t Spend) Spend {
	return Spend{s.Tokens + t.Tokens, s.CostUSD + t.CostUSD, s.Unpriced + t.Unpriced}
}
