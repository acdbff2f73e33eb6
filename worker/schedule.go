package worker

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
)

// A StoppingRule decides when a variant has run enough.
type StoppingRule interface {
	// Round takes one whole round, in scheduled order, with a status for each
	// selected variant (empty if it has none), and returns those that it drops.
	Round([]results.Status) (dropped []int)
	// Done reports whether nothing is left to decide.
	Done() bool
}

// raceLookahead is how many pools' worth of trials may start past the first
// undecided round. More keeps the pool busy behind a slow trial; fewer wastes
// less on a variant that is about to be dropped.
const raceLookahead = 4

// A slot is one trial in the schedule: positions in Agenda.Variants and rounds.
type slot struct{ variant, round int }

// A schedule deals out an agenda's trials round by round, so that a run which
// stops early has given every variant the same tasks. One goroutine uses it.
type schedule struct {
	agenda *Agenda
	rounds []matrix.Round
	// leads has, for each round, the variant that starts it.
	leads []int32
	// cursors has, for each variant, the first round that is not dealt out.
	cursors []int
	// closed marks the variants that may start no more agents.
	closed []bool

	rule StoppingRule
	// scored is the number of rounds that the rule has seen.
	scored int
	drops  []results.Drop
	out    []bool // dropped by the rule
}

func newSchedule(a *Agenda, rule StoppingRule) *schedule {
	n := len(a.Variants)
	s := &schedule{agenda: a, rule: rule, cursors: make([]int, n), closed: make([]bool, n), out: make([]bool, n), drops: []results.Drop{}}
	random := rand.New(rand.NewPCG(uint64(a.Plan.Seed), 0))
	for round := range matrix.Rounds(a.Plan.Seed, s.taskNames(), a.Plan.Repeat) {
		s.rounds, s.leads = append(s.rounds, round), append(s.leads, random.Int32N(int32(n)))
	}
	return s
}

func (s *schedule) taskNames() []string {
	var names []string
	for _, t := range s.agenda.Tasks {
		names = append(names, s.agenda.Plan.Tasks[t].Name)
	}
	return names
}

func (s *schedule) cell(at slot) *cell {
	return s.agenda.cell(at.variant, s.rounds[at.round].Task, s.rounds[at.round].Repeat)
}

func (s *schedule) action(at slot) Action { return s.agenda.Steps[s.cell(at).step].Action }

// owed reports whether the run has yet to settle a trial, and can.
func (s *schedule) owed(at slot) bool {
	return s.cell(at).outcome == pending && (!s.closed[at.variant] || s.action(at) != ActionRun)
}

// next returns the earliest trial that may start, passing over stalled variants
// while others have work. The caller must then take it or close its variant.
func (s *schedule) next(workers int, stalled func(variant int) bool) (slot, bool) {
	horizon := len(s.rounds)
	if s.rule != nil {
		if s.rule.Done() {
			return slot{}, false
		}
		live := len(s.out) - len(s.drops)
		horizon = min(horizon, s.scored+raceLookahead*(workers+live-1)/live)
	}
	var first, firstFree *slot
	for v := range s.cursors {
		for s.cursors[v] < horizon && !s.owed(slot{v, s.cursors[v]}) {
			s.cursors[v]++
		}
		at := slot{v, s.cursors[v]}
		if s.out[v] || at.round >= horizon {
			continue
		}
		if s.before(at, first) {
			first = new(at)
		}
		if s.before(at, firstFree) && !stalled(v) {
			firstFree = new(at)
		}
	}
	if at := cmp.Or(firstFree, first); at != nil {
		return *at, true
	}
	return slot{}, false
}

func (s *schedule) before(a slot, b *slot) bool {
	rank := func(at slot) int {
		n := len(s.cursors)
		return at.round*n + (at.variant+n-int(s.leads[at.round]))%n
	}
	return b == nil || rank(a) < rank(*b)
}

// take marks the trial that next returned as running.
func (s *schedule) take(at slot) {
	s.cursors[at.variant]++
	s.cell(at).running = true
}

// settle records a running trial's status, which is empty if it has no record.
func (s *schedule) settle(at slot, status results.Status) {
	c := s.cell(at)
	c.running, c.outcome = false, outcomeOf(status)
}

// score gives the rule each further round that is complete, and returns the new
// drops. Completion order plays no part, so the decisions are the same for any
// number of workers and after any interruption.
func (s *schedule) score() []results.Drop {
	before := len(s.drops)
	for s.rule != nil && s.scored < len(s.rounds) && !s.rule.Done() {
		round := make([]results.Status, len(s.out))
		for v := range round {
			switch at := (slot{v, s.scored}); {
			case s.out[v]:
			case s.owed(at) || s.cell(at).running:
				return s.drops[before:]
			default:
				round[v] = statuses[s.cell(at).outcome]
			}
		}
		s.scored++
		for _, v := range s.rule.Round(round) {
			s.out[v] = true
			s.drops = append(s.drops, results.Drop{Variant: s.label(v), Rounds: s.scored})
		}
	}
	return s.drops[before:]
}

func (s *schedule) label(variant int) string {
	return s.agenda.Plan.Variants[s.agenda.Variants[variant]].Label
}

// race returns the race as it stands, to be stored in the plan.
func (s *schedule) race() *results.Race {
	race := &results.Race{Tasks: s.taskNames(), Drops: slices.Clone(s.drops)}
	for v := range s.out {
		race.Variants = append(race.Variants, s.label(v))
	}
	return race
}

// remaining counts the trials that are running or still to start.
func (s *schedule) remaining() (n int) {
	for v := range s.cursors {
		over := s.out[v] || s.rule != nil && s.rule.Done()
		for round := range s.rounds {
			if at := (slot{v, round}); s.cell(at).running || !over && round >= s.cursors[v] && s.owed(at) {
				n++
			}
		}
	}
	return n
}
