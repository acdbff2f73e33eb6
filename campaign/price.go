package campaign

// A Price is what a model costs, in dollars per million tokens of each kind.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

// Prices is keyed by "provider/model". A model that is absent has an unknown
// cost, never a cost of zero.
type Prices map[string]Price
