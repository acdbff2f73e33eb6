package analyze

import (
	"cmp"
	"slices"
	"sort"

	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/campaign/figure"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
)

// Race says whom a race dropped and what that saved.
type Race struct {
	// Rounds is the length of the full schedule.
	Rounds int    `json:"rounds"`
	Drops  []Drop `json:"drops"`
	// Pick is the variant that the race settled on, if it did: one that trails
	// no other by more than Margin.
	Pick   string  `json:"pick,omitempty"`
	Margin float64 `json:"margin,omitempty"`
	// TrialsSaved includes those of a winner that was left alone.
	TrialsSaved int `json:"trials_saved"`
	// CostSavedUSD estimates their cost from each variant's mean.
	CostSavedUSD results.Num `json:"cost_saved_usd"`
}

// A Drop says that a variant left the race after taking part in Rounds rounds.
type Drop struct {
	Variant string `json:"variant"`
	Rounds  int    `json:"rounds"`
	// BeatenBy is the rival with the strongest evidence against it. It is empty
	// if the variant was only SetAside.
	BeatenBy    string `json:"beaten_by"`
	TrialsSaved int    `json:"trials_saved"`
	SetAside    bool   `json:"set_aside,omitempty"`
}

// recordRace fills in who was dropped, when, by whom, and what that saved.
func (a *analysis) recordRace(p *results.Plan, s *schedule) {
	race := p.Race
	if race == nil {
		return
	}
	a.Race = &Race{Rounds: s.total, Drops: []Drop{}, Margin: race.Tolerance()}
	if a.confirms(p) {
		a.Race.Pick = race.Pick
	}
	a.Method.RaceToll = stats.RaceToll(s.total)
	index := map[string]int{}
	saved := 0.0
	for v, arm := range a.arms {
		index[a.Variants[v].Label] = v
		a.Variants[v].Descriptive = arm.stop > 0 && arm.stop < s.total
		if arm.saved > 0 {
			a.Race.TrialsSaved += arm.saved
			saved += float64(arm.saved) * value(a.Variants[v].Mean(figure.Cost))
		}
	}
	a.Race.CostSavedUSD = rounded(saved)
	for _, d := range race.Drops {
		v, ok := index[d.Variant]
		if !ok {
			continue
		}
		a.Variants[v].Dropped = true
		a.Variants[v].SetAside = d.SetAside
		drop := Drop{Variant: d.Variant, Rounds: d.Rounds, TrialsSaved: a.arms[v].saved, SetAside: d.SetAside}
		if !d.SetAside {
			drop.BeatenBy = a.strongestRival(v, race.Variants, index)
		}
		a.Race.Drops = append(a.Race.Drops, drop)
	}
}

// strongestRival returns the entrant with the most evidence against a variant.
func (a *analysis) strongestRival(v int, entrants []string, index map[string]int) (strongest string) {
	most := 0.0
	for _, label := range entrants {
		rival, ok := index[label]
		if !ok || rival == v {
			continue
		}
		score, _ := duels(a.arms[v], a.arms[rival])
		if e := stats.EValue(score.wins, score.losses); e > most {
			strongest = label
			most = e
		}
	}
	return strongest
}

// settledOn reports whether a race settled on a variant.
func (s *Summary) settledOn(label string) bool { return s.Race != nil && s.Race.Pick == label }

// confirms reports whether a race's pick holds for the whole campaign as it now is.
// The race may have been of a part, or some trials may have been graded again since.
func (a *analysis) confirms(p *results.Plan) bool {
	labels := make([]string, len(p.Variants))
	for v := range p.Variants {
		labels[v] = p.Variants[v].Label
	}
	if p.Race.Pick == "" || !slices.Equal(labels, p.Race.Variants) || len(p.Race.Tasks) != len(p.Tasks) {
		return false
	}
	rounds := a.rounds()
	cells := a.cells()
	rule := NewRaceRule(p)
	showings := make([]results.Showing, len(labels))
	for !rule.Done() {
		round, variants := rule.Next()
		if round == len(rounds) {
			break
		}
		for _, v := range variants {
			showings[v] = a.showingIn(cells[v], rounds[round])
		}
		rule.Round(showings)
	}
	return rule.Record().Pick == p.Race.Pick
}

// racedLoss returns the most by which the settled pick of a race may trail the best:
// the margin, and what the doubtful trials in a pair could move its difference.
func (a *analysis) racedLoss(pick int) float64 {
	own := a.arms[pick]
	shift := 0.0
	for v, rival := range a.arms {
		if v == pick || own.doubts.Plus(rival.doubts).Total() == 0 {
			continue
		}
		c := newComparer(a.family)
		seen := c.paired(own, rival).Delta
		worst := c.paired(own.worst(), rival.best()).Delta
		if worst > 0 { // else the rival is behind, even so
			shift = max(shift, worst-max(seen, 0))
		}
	}
	return a.Race.Margin + shift
}

// rounds returns the campaign's rounds in their order.
func (s *Summary) rounds() []matrix.Round {
	names := make([]string, len(s.Tasks))
	for i := range s.Tasks {
		names[i] = s.Tasks[i].Name
	}
	return slices.Collect(matrix.Rounds(s.Campaign.Seed, names, s.Campaign.Repeat))
}

// showingIn returns how a variant did in a round, given its trials by task.
func (s *Summary) showingIn(byTask []cell, round matrix.Round) results.Showing {
	trials := byTask[round.Task]
	i, found := sort.Find(trials.size(), func(i int) int { return cmp.Compare(round.Repeat, s.Ending(trials.first+i).Repeat) })
	if !found {
		return results.Showing{}
	}
	t := s.Ending(trials.first + i)
	if s.Method.ErrorsFail && t.Status == results.Errored {
		return results.Showing{Status: results.Failed}
	}
	return results.ShowingOf(t.Status, t.discarded, t.suspect)
}
