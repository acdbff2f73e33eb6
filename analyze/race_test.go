package analyze

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
)

// raced runs a race on a complete campaign, and keeps only the trials that it
// would have bought: those of live variants, and so many rounds more.
func raced(c *results.Campaign, inFlight int) *results.Campaign {
	p := c.Plan
	p.Race = &results.Race{}
	for _, v := range p.Variants {
		p.Race.Variants = append(p.Race.Variants, v.Label)
	}
	for _, task := range p.Tasks {
		p.Race.Tasks = append(p.Race.Tasks, task.Name)
	}
	race, outcomes := stats.NewRace(len(p.Variants)), make([]stats.Outcome, len(p.Variants))
	bought, overrun := map[results.Key]bool{}, make([]int, len(p.Variants))
	for round := range matrix.Rounds(p.Seed, p.Race.Tasks, p.Repeat) {
		for v := range outcomes {
			row := &c.Rows[(v*len(p.Tasks)+round.Task)*p.Repeat+round.Repeat]
			overrun[v] += one(!race.Live(v) || race.Done())
			bought[row.Key], outcomes[v] = overrun[v] <= inFlight, new(arm).outcome(&Trial{Status: row.Status})
		}
		for _, v := range race.Round(outcomes) {
			p.Race.Drops = append(p.Race.Drops, results.Drop{Variant: p.Variants[v].Label, Rounds: race.Rounds()})
		}
	}
	c.Rows = slices.DeleteFunc(c.Rows, func(r results.Row) bool { return !bought[r.Key] })
	return c
}

func TestARaceInTheSummary(t *testing.T) {
	lines := []string{"weak" + strings.Repeat(" FF", 20), "strong" + strings.Repeat(" PP", 20)}
	c := raced(fixture(lines...), 0)
	each(c, "", func(r *results.Row) { r.CostUSD = results.Of(0.5) })
	s := Summarize(c, Options{})
	// The threshold is 40, which EValue first reaches at nine wins.
	equal(t, "race", *s.Race, "{40 [{weak 9 strong 31}] 62 {31 true}}")
	equal(t, "missing, and warnings", fmt.Sprint(s.Totals.NMissing, kinds(s.Warnings)), "0 [stopped_early]")
	pair := s.Comparisons[0]
	equal(t, "verdict", fmt.Sprint(pair.NTasks, pair.TheseTasks.Verdict, " ", pair.TheseTasks.Basis), "9better e_value")
	is(t, "p", pair.TheseTasks.P, 2/stats.EValue(9, 0))

	// Trials that were in flight at the drop are counted, but decide nothing.
	late := Summarize(raced(fixture(lines...), 3), Options{})
	equal(t, "saved and counted", fmt.Sprint(late.Race.TrialsSaved, late.Totals.NTrials, late.Totals.NMissing), "56 24 0")
	is(t, "p with trials in flight", late.Comparisons[0].TheseTasks.P, pair.TheseTasks.P.Value)
	equal(t, "tasks with trials in flight", late.Comparisons[0].NTasks, "9")
}

func TestARaceOnFewTasksSaysNothingOfOthers(t *testing.T) {
	s := Summarize(raced(fixture("weak FFFFFFFF FFFFFFFF", "strong PPPPPPPP PPPPPPPP"), 0), Options{})
	pair := s.Comparisons[0]
	equal(t, "verdicts", []Verdict{pair.TheseTasks.Verdict, pair.TasksLikeThese.Verdict}, "[better inconclusive]")
}

func TestSurvivorsPayForTheRace(t *testing.T) {
	lines := []string{"a F F F F F F", "b P P P P P P"}
	whole := Summarize(fixture(lines...), Options{}).Comparisons[0].TheseTasks
	race := Summarize(raced(fixture(lines...), 0), Options{}).Comparisons[0].TheseTasks
	is(t, "p", race.P, whole.P.Value)
	is(t, "adjusted p", race.PAdjusted, 2*whole.PAdjusted.Value)
}

// TestFalseWinners counts the campaigns of equal variants in which any pair gets
// a verdict, or a race drops anyone.
func TestFalseWinners(t *testing.T) {
	const runs = 500
	for _, size := range [][3]int{{2, 40, 3}, {4, 30, 3}, {6, 60, 1}} {
		for _, racing := range []bool{false, true} {
			t.Run(fmt.Sprint(size, racing), func(t *testing.T) {
				t.Parallel()
				r := rand.New(rand.NewPCG(uint64(size[0]), 1))
				var wrong [2]int
				for range runs {
					c := equals(r, size[0], size[1], size[2])
					if racing {
						c = raced(c, 0)
					}
					s := Summarize(c, Options{})
					decided := func(t Test) bool { return t.Verdict == Better || t.Verdict == Worse }
					wrong[0] += one(racing && len(s.Race.Drops) > 0 || slices.ContainsFunc(s.Comparisons, func(c Comparison) bool { return decided(c.TheseTasks) }))
					wrong[1] += one(slices.ContainsFunc(s.Comparisons, func(c Comparison) bool { return decided(c.TasksLikeThese) }))
				}
				if t.Logf("false winners in %d campaigns: %v", runs, wrong); max(wrong[0], wrong[1]) > stats.Alpha*runs {
					t.Error("that is more than 5%")
				}
			})
		}
	}
}

// equals simulates variants that are all the same, with a few errored trials.
func equals(r *rand.Rand, variants, tasks, repeat int) *results.Campaign {
	lines := make([]string, variants)
	for v := range lines {
		lines[v] = fmt.Sprint("v", v, strings.Repeat(" "+strings.Repeat("F", repeat), tasks))
	}
	c, chance := fixture(lines...), map[string]float64{}
	for _, task := range c.Plan.Tasks {
		chance[task.Name] = r.Float64()
	}
	each(c, "", func(row *results.Row) {
		if r.IntN(50) == 0 {
			row.Status = results.Errored
		} else if r.Float64() < chance[row.Task] {
			row.Status = results.Passed
		}
	})
	return c
}
