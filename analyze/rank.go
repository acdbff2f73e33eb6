package analyze

import (
	"cmp"
	"math"
	"slices"
)

// rank orders the variants and finds the Pareto fronts.
func (a *analysis) rank() {
	// A dropped variant's rate rests on other tasks than a survivor's, so the
	// race has the first word.
	lasted := func(v int) int {
		switch {
		case !a.Variants[v].PassRate.Known:
			return -1
		case a.Variants[v].Dropped:
			return a.arms[v].stop
		default:
			return math.MaxInt
		}
	}
	a.ranking = make([]int, len(a.Variants))
	for v := range a.ranking {
		a.ranking[v] = v
	}
	slices.SortStableFunc(a.ranking, func(i, j int) int {
		x, y := &a.Variants[i], &a.Variants[j]
		return cmp.Or(cmp.Compare(lasted(j), lasted(i)), cmp.Compare(y.PassRate.Value, x.PassRate.Value),
			cheaper(x.PromptTokens, y.PromptTokens), cheaper(x.Turns, y.Turns), cheaper(x.LLMTimeS, y.LLMTimeS),
			cheaper(x.TrialCostUSD, y.TrialCostUSD))
	})
	for at, v := range a.ranking {
		a.Variants[v].Rank = at + 1
	}
	a.Pareto = Pareto{
		Tokens: a.front(func(v *Variant) *Measure { return v.PromptTokens }),
		Cost:   a.front(func(v *Variant) *Measure { return v.TrialCostUSD }),
		Time:   a.front(func(v *Variant) *Measure { return v.WallTimeS }),
	}
}

// cheaper orders measures by their means, with the unknown last.
func cheaper(x, y *Measure) int { return cmp.Compare(-value(y.Average()), -value(x.Average())) }

// front returns the Pareto front of pass rate against one expense.
func (a *analysis) front(expense func(*Variant) *Measure) []string {
	candidates := slices.DeleteFunc(a.Ranked(), func(v *Variant) bool { return !v.PassRate.Known || expense(v) == nil })
	slices.SortStableFunc(candidates, func(x, y *Variant) int {
		return cmp.Or(cmp.Compare(y.PassRate.Value, x.PassRate.Value), cheaper(expense(x), expense(y)))
	})
	front := []string{}
	var last *Variant
	for _, v := range candidates {
		if last == nil || expense(v).Mean < expense(last).Mean ||
			expense(v).Mean == expense(last).Mean && v.PassRate == last.PassRate {
			front, last = append(front, v.Label), v
		}
	}
	return front
}
