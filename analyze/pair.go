package analyze

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/campaign/crash"
	"github.com/bakeoff/bakeoff/campaign/figure"
	"github.com/bakeoff/bakeoff/results"
)

// maxPairedVariants is the most variants for which a summary lists every pair.
const maxPairedVariants = 300

// A comparer compares arms, for one goroutine. Variants within a campaign,
// effects and two campaigns all go through it.
type comparer struct {
	tester *stats.Tester
	// x and y are scratch space.
	x, y []float64
}

func newComparer(family int) *comparer { return &comparer{tester: stats.NewTester(family)} }

// eachPair does the work of a family of comparisons on all cores. A comparer
// remembers the tests that it has done, so each core keeps to one.
func eachPair(pairs int, compare func(c *comparer, pair int)) {
	cores := runtime.GOMAXPROCS(0)
	var comparers errgroup.Group
	for core := range cores {
		comparers.Go(func() error {
			defer crash.Catch()
			c := newComparer(pairs)
			for pair := core; pair < pairs; pair += cores {
				compare(c, pair)
			}
			return nil
		})
	}
	_ = comparers.Wait() // none fails
}

// paired compares the rates on the rounds that both arms took part in.
func (c *comparer) paired(a, b *arm) stats.Difference {
	rounds := sharedRounds(a, b)
	return c.tester.Compare(a.upTo(rounds), b.upTo(rounds))
}

// compare returns b against a. Its verdicts only lean until adjust settles them.
func (c *comparer) compare(a, b *arm) Comparison {
	d := c.test(a, b)
	if doubts := a.doubts.Plus(b.doubts); doubts.Total() > 0 {
		d.doubt(doubts, c.test(a.best(), b.worst()), c.test(a.worst(), b.best()))
	}
	return Comparison{Difference: d, Cliff: c.cliff(a, b)}
}

// test compares the rates as they stand, by the race's evidence if one stopped an arm.
func (c *comparer) test(a, b *arm) Difference {
	d := difference(c.paired(a, b))
	if sharedRounds(a, b) > 0 && d.Delta.Known {
		all, firstPass := duels(a, b)
		all.decide(&d.TheseTasks)
		firstPass.decide(&d.TasksLikeThese)
	}
	return d
}

// pool is paired for the mean of each b[i] minus a[i].
func (c *comparer) pool(a, b []*arm) stats.Difference {
	var x, y []stats.Sample
	for i := range a {
		rounds := sharedRounds(a[i], b[i])
		x = append(x, a[i].upTo(rounds))
		y = append(y, b[i].upTo(rounds))
	}
	return c.tester.Pool(x, y)
}

// testPool is test for the mean of each b[i] minus a[i].
func (c *comparer) testPool(a, b []*arm) Difference {
	d := difference(c.pool(a, b))
	raced := false
	for i := range a {
		raced = raced || sharedRounds(a[i], b[i]) > 0
	}
	if !raced || !d.Delta.Known {
		return d
	}
	var all, firstPass duel
	for i := range a {
		x, y := duels(a[i], b[i])
		all = all.plus(x)
		firstPass = firstPass.plus(y)
	}
	if len(a) > 1 {
		firstPass = duel{} // several duels on one task are not several tasks
	}
	all.decide(&d.TheseTasks)
	firstPass.decide(&d.TasksLikeThese)
	return d
}

func difference(d stats.Difference) Difference {
	test := func(e stats.Evidence) Test {
		if d.Tasks == 0 {
			return Test{Verdict: Inconclusive}
		}
		t := Test{CI: interval(e.CI), P: rounded(e.P), Verdict: leaning(d.Delta), Basis: Normal}
		t.grounds = &grounds{delta: d.Delta, evidence: e}
		if e.Exact {
			t.Basis = Exact
		}
		return t
	}
	return Difference{
		Delta: rounded(d.Delta), NTasks: d.Tasks, TasksWon: d.Won, TasksLost: d.Lost,
		TheseTasks: test(d.TheseTasks), TasksLikeThese: test(d.TasksLikeThese),
	}
}

func leaning(delta float64) Verdict {
	if delta > 0 {
		return Better
	}
	return Worse
}

// cliff compares the expenses on the tasks and rounds that both arms ran.
func (c *comparer) cliff(a, b *arm) Cliff {
	rounds := sharedRounds(a, b)
	alike := rounds == 0 && slices.Equal(a.ran, b.ran)
	shared := func(into []float64, values []placedValue, other *arm) []float64 {
		for _, p := range values {
			if other.ran[p.task] && (rounds == 0 || a.rounds.before(rounds, int(p.task), int(p.repeat))) {
				into = append(into, p.value)
			}
		}
		return into
	}
	delta := func(f figure.Figure) results.Num {
		if alike {
			return rounded(stats.Cliff(a.expenses[f], b.expenses[f]))
		}
		c.x = shared(c.x[:0], a.placed()[f], b)
		c.y = shared(c.y[:0], b.placed()[f], a)
		return rounded(stats.Cliff(c.x, c.y))
	}
	return Cliff{Tokens: delta(figure.PromptTokens), Cost: delta(figure.Cost), Turns: delta(figure.Turns), Time: delta(figure.WallTime)}
}

// comparePairs compares the variants that have results. The leader was picked
// by looking at the data, so verdicts allow for every pair, listed or not.
func (a *analysis) comparePairs() {
	var entrants []int
	for v := range a.Variants {
		if a.Variants[v].PassRate.Known || a.Variants[v].NUngraded > 0 {
			entrants = append(entrants, v)
		}
	}
	a.family = stats.Pairs(len(entrants))
	var pairs [][2]int
	for at, i := range entrants {
		for _, j := range entrants[at+1:] {
			if len(entrants) <= maxPairedVariants || i == a.ranking[0] || j == a.ranking[0] {
				pairs = append(pairs, [2]int{i, j})
			}
		}
	}
	a.Comparisons = make([]Comparison, len(pairs))
	differences := make([]*Difference, len(pairs))
	eachPair(len(pairs), func(comparer *comparer, p int) {
		i, j := pairs[p][0], pairs[p][1]
		c := &a.Comparisons[p]
		*c = comparer.compare(a.arms[i], a.arms[j])
		c.A, c.B = a.Variants[i].Label, a.Variants[j].Label
		differences[p] = &c.Difference
	})
	a.Method.adjust(differences, a.family-len(pairs))
}
