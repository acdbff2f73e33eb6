package page

import (
	"math"

	"github.com/bakeoff/bakeoff/analyze"
	"github.com/bakeoff/bakeoff/analyze/render"
	"github.com/bakeoff/bakeoff/analyze/web/markup"
	"github.com/bakeoff/bakeoff/results"
)

func measuresCard(v *analyze.Variant) card {
	t := markup.NewTable("For a trial", ">Mean", ">95% interval?", ">Min", ">Median", ">p90", ">Max", ">Std?", ">Trials")
	add := func(name string, m *analyze.Measure, format func(results.Num) string) {
		if m == nil {
			return
		}
		cell := func(v float64) markup.Cell { return markup.Figure(results.Of(v), format) }
		interval := faint(render.Unknown)
		if m.CILower.Known {
			interval.Text = format(m.CILower) + " to " + format(m.CIUpper)
		}
		t.Row(markup.Plain(name), markup.Cell{Text: format(m.Average()), Class: "strong"}, interval,
			cell(m.Min), cell(m.Median), cell(m.P90), cell(m.Max), markup.Figure(m.Std, format), faint(count(m.N)))
	}
	add("Cost", v.TrialCostUSD, render.Dollars)
	add("Prompt tokens", v.PromptTokens, whole)
	add("Output tokens", v.OutputTokens, whole)
	add("Turns", v.Turns, tenths)
	add("Tool calls", v.ToolCalls, tenths)
	add("Failed tool calls", v.ToolFailures, tenths)
	add("Compactions", v.Compactions, tenths)
	add("Review rounds", v.ReviewRounds, tenths)
	add("Wall time", v.WallTimeS, render.Seconds)
	add("Model time", v.LLMTimeS, render.Seconds)
	add("Tool time", v.ToolTimeS, render.Seconds)
	return card{ID: "measures", Title: "Distributions", Body: t.HTML(), Note: "Errored trials are left out."}
}

// A histogram counts trials in bins of one Width, the first of which begins at
// Start. Other holds those that failed or have no grader.
type histogram struct {
	Title  string  `json:"title"`
	Unit   string  `json:"unit"`
	Start  float64 `json:"start"`
	Width  float64 `json:"width"`
	Passed []int   `json:"passed"`
	Other  []int   `json:"other"`
}

const maxBins = 20

// histograms charts the expenses that vary between a variant's trials.
func histograms(v *analyze.Variant, trials []*analyze.Trial) (all []histogram) {
	add := func(title, unit string, m *analyze.Measure, finest float64, of func(*analyze.Trial) results.Num) {
		if m == nil || m.Min == m.Max {
			return
		}
		width := max(finest, roundUp((m.Max-m.Min)/maxBins))
		start := math.Floor(m.Min/width) * width
		bin := func(v float64) int { return min(max(int((v-start)/width+1e-9), 0), maxBins) }
		h := histogram{title, unit, start, width, make([]int, bin(m.Max)+1), make([]int, bin(m.Max)+1)}
		for _, t := range trials {
			switch n := of(t); {
			case !n.Known || t.Status == results.Errored:
			case t.Status == results.Passed:
				h.Passed[bin(min(n.Value, m.Max))]++
			default:
				h.Other[bin(min(n.Value, m.Max))]++
			}
		}
		all = append(all, h)
	}
	add("Cost", "$", v.TrialCostUSD, 1e-9, func(t *analyze.Trial) results.Num { return t.CostUSD })
	add("Prompt tokens", "", v.PromptTokens, 1, func(t *analyze.Trial) results.Num { return t.PromptTokens })
	add("Turns", "", v.Turns, 1, func(t *analyze.Trial) results.Num { return t.Turns })
	add("Wall time", "s", v.WallTimeS, 1e-3, func(t *analyze.Trial) results.Num { return t.WallTimeS })
	return all
}

// roundUp returns the least of 1, 2 or 5 times a power of ten that is at least v.
func roundUp(v float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	for _, step := range []float64{1, 2, 5} {
		if v <= step*unit {
			return step * unit
		}
	}
	return 10 * unit
}
