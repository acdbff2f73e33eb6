package stats

import (
	"math"
	"slices"
)

// An Outcome is how one variant did in one round of a race.
type Outcome int8

// The outcomes. An errored, ungraded or missing trial is Unscored, and counts
// for neither side.
const (
	Unscored Outcome = iota
	Fail
	Pass
)

// EValue returns the evidence that a variant with so many wins and losses
// against a rival is the better: what a gambler would have made of 1 by betting
// on it, averaged over five sizes of stake. If it is no better, the chance that
// this ever reaches 1/α is at most α, however often one looks.
func EValue(wins, losses int) float64 {
	stakes, sum := [...]float64{0.1, 0.2, 0.4, 0.6, 0.8}, 0.0
	for _, stake := range stakes {
		sum += math.Exp(float64(wins)*math.Log1p(stake) + float64(losses)*math.Log1p(-stake))
	}
	return sum / float64(len(stakes))
}

// AnytimeP returns a two-sided p-value for wins against losses that holds even
// though the data decided when to stop.
func AnytimeP(wins, losses int) float64 {
	return min(1, 2/EValue(max(wins, losses), min(wins, losses)))
}

// RaceToll returns the factor by which to raise an ordinary p-value between the
// survivors of a race of so many rounds. The race has already spent a part of
// Alpha on its chance of a false drop, and a longer one spends more. The factor
// is from simulation, not from a theorem.
func RaceToll(rounds int) float64 { return max(2, float64(rounds)/250) }

// A Race drops variants once they are beaten. If all are equal, the chance that
// it ever drops one is at most Alpha. Its decisions depend only on the outcomes
// that it is fed, so a resumed run can replay them.
type Race struct {
	live   []bool
	passes []int
	// wins[j][i] counts the rounds that i passed and j failed, and against[j][i]
	// is the evidence that i beats j.
	wins    [][]int
	against [][]float64
	rounds  int
}

// NewRace starts a race between so many variants.
func NewRace(variants int) *Race {
	r := &Race{live: slices.Repeat([]bool{true}, variants), passes: make([]int, variants)}
	for range variants {
		r.wins = append(r.wins, make([]int, variants))
		r.against = append(r.against, slices.Repeat([]float64{1}, variants))
	}
	return r
}

// Round scores one whole round and returns the variants that it drops. Rounds
// must come in scheduled order. There is an outcome for every variant that
// started; those of the dropped are ignored.
func (r *Race) Round(outcomes []Outcome) (dropped []int) {
	r.rounds++
	most := 0
	for i, outcome := range outcomes {
		if r.live[i] && outcome == Pass {
			r.score(i, outcomes)
		}
		if r.live[i] {
			most = max(most, r.passes[i])
		}
	}
	threshold := float64(len(r.live)*(len(r.live)-1)) / Alpha
	for j, against := range r.against {
		if !r.live[j] || r.passes[j] == most {
			continue
		}
		evidence := 0.0
		for i, e := range against {
			if i != j {
				evidence += e
			}
		}
		if evidence >= threshold {
			r.live[j], dropped = false, append(dropped, j)
		}
	}
	return dropped
}

// score credits variant i with a pass, and a win over each live rival that failed.
func (r *Race) score(i int, outcomes []Outcome) {
	r.passes[i]++
	for j, outcome := range outcomes {
		if r.live[j] && outcome == Fail {
			r.wins[j][i]++
			r.against[j][i] = EValue(r.wins[j][i], r.wins[i][j])
			r.against[i][j] = EValue(r.wins[i][j], r.wins[j][i])
		}
	}
}

// Rounds returns the number of rounds scored so far.
func (r *Race) Rounds() int { return r.rounds }

// Live reports whether a variant is still in the race.
func (r *Race) Live(variant int) bool { return r.live[variant] }

// Done reports whether every variant but one was dropped. A race of one is
// never done, as it has nobody to beat.
func (r *Race) Done() bool {
	first := slices.Index(r.live, true)
	return len(r.live) > 1 && !slices.Contains(r.live[first+1:], true)
}
