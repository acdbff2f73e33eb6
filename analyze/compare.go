package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bakeoff/bakeoff/analyze/stats"
	"github.com/bakeoff/bakeoff/analyze/words"
	"github.com/bakeoff/bakeoff/campaign/figure"
	"github.com/bakeoff/bakeoff/results"
)

// A CampaignComparison sets campaign B against campaign A, variant by variant.
// It has the fields of Calibra's /api/compare.
type CampaignComparison struct {
	Format int    `json:"format"`
	NameA  string `json:"name_a"`
	NameB  string `json:"name_b"`
	// Answer is the result in plain words.
	Answer string `json:"answer"`
	// Comparable says that no Mismatch was found. If tasks or graders differ,
	// those tasks are left out; if limits differ, no delta is given.
	Comparable bool       `json:"comparable"`
	Mismatches []Mismatch `json:"mismatches"`
	Warnings   []Warning  `json:"warnings"`
	Method     Method     `json:"method"`
	// OnlyInA and OnlyInB are the labels of the variants left without a partner.
	OnlyInA []string `json:"only_in_a"`
	OnlyInB []string `json:"only_in_b"`
	// Variants and Comparisons have one entry for each pair, in the same order.
	Variants    []VariantChange `json:"variants"`
	Comparisons []Comparison    `json:"comparisons"`
}

// A VariantChange puts the figures of a pair of variants side by side, on the
// tasks that were compared.
type VariantChange struct {
	// Variant is the label in A; Name is short, and names both if they differ.
	Variant   string      `json:"variant"`
	Name      string      `json:"name"`
	PassRateA results.Num `json:"pass_rate_a"`
	PassRateB results.Num `json:"pass_rate_b"`
	DeltaPass results.Num `json:"delta_pass"`
	// EffectSize is Cliff's delta on tokens; its magnitude is nil if unknown.
	EffectSize      results.Num `json:"effect_size"`
	EffectMagnitude *string     `json:"effect_magnitude"`
	TokensMeanA     results.Num `json:"tokens_mean_a"`
	TokensMeanB     results.Num `json:"tokens_mean_b"`
	CostMeanA       results.Num `json:"cost_usd_mean_a"`
	CostMeanB       results.Num `json:"cost_usd_mean_b"`
	// DetectableDrop is about the smallest loss in pass rate on these tasks that
	// the comparison would catch four times in five; unknown if none would be.
	DetectableDrop results.Num `json:"detectable_drop"`
}

// CompareOptions say how to compare two campaigns. The margin is by default B's.
type CompareOptions struct {
	Options
	// Pairs lists the variants to compare, each by label or short name. Without
	// any, variants are paired by label, as are two lone variants.
	Pairs []Pair
	// IgnoreLimits gives deltas even though the turn or time limits differ.
	IgnoreLimits bool

	// againstB takes every doubtful trial to have come out in A's favour.
	againstB bool
}

// A Pair names a variant of campaign A and one of campaign B.
type Pair struct{ A, B string }

// ParsePair reads "A=B". Names may hold "=" too, so it splits where both sides
// name a variant, or failing that at the first.
func ParsePair(text string, a, b *Summary) (Pair, error) {
	for i, r := range text {
		if r != '=' {
			continue
		}
		p := Pair{A: strings.TrimSpace(text[:i]), B: strings.TrimSpace(text[i+1:])}
		if _, err := pairVariants(a, b, []Pair{p}); err == nil {
			return p, nil
		}
	}
	first, second, ok := strings.Cut(text, "=")
	if !ok {
		return Pair{}, fmt.Errorf("%q is not a pair; write VARIANT_OF_A=VARIANT_OF_B", text)
	}
	return Pair{A: first, B: second}, nil
}

// Compare sets campaign b against campaign a, paired on the tasks whose content
// and grader are the same in both. It fails only if a Pair names no variant.
func Compare(a, b *Summary, o CompareOptions) (*CampaignComparison, error) {
	pairs, err := pairVariants(a, b, o.Pairs)
	if err != nil {
		return nil, err
	}
	c := &CampaignComparison{
		Format: Format, NameA: a.Campaign.Name, NameB: b.Campaign.Name, Method: o.method(b.Method.Margin),
		OnlyInA: a.unpaired(pairs, 0), OnlyInB: b.unpaired(pairs, 1), Mismatches: []Mismatch{}, Warnings: []Warning{},
		Variants: make([]VariantChange, len(pairs)), Comparisons: make([]Comparison, len(pairs)),
	}
	tasks := c.matchTasks(a, b)
	withheld := c.matchLimits(a.Campaign.Limits, b.Campaign.Limits, o.IgnoreLimits)
	c.Comparable = len(c.Mismatches) == 0
	c.inherit("A", a)
	c.inherit("B", b)

	grids := [2][][][]results.Row{a.Grid(), b.Grid()}
	differences := make([]*Difference, len(pairs))
	for _, pair := range pairs {
		c.noteSettings(&a.Variants[pair[0]], &b.Variants[pair[1]])
	}
	eachPair(len(pairs), func(comparer *comparer, i int) {
		pair := pairs[i]
		x, y := sharedArms([2]entrant{a.entrant(grids[0], pair[0]), b.entrant(grids[1], pair[1])}, tasks, o.ErrorsFail)
		if o.againstB {
			x = x.best()
			y = y.worst()
		}
		va := &a.Variants[pair[0]]
		vb := &b.Variants[pair[1]]
		comparison := &c.Comparisons[i]
		c.Variants[i] = sideBySide(va, vb, x, y)
		comparison.Difference = difference(stats.Difference{Delta: value(results.Num{})})
		if !withheld {
			*comparison = comparer.compare(x, y)
			c.Variants[i].record(comparison, comparer.paired(x, y), len(pairs))
		}
		comparison.A = va.Label
		comparison.B = vb.Label
		differences[i] = &comparison.Difference
	})
	c.Method.adjust(differences, 0)
	c.warnOfGaps(len(tasks))
	c.Answer = c.answer(withheld)
	return c, nil
}

// pairVariants returns indexes into a's variants and b's.
func pairVariants(a, b *Summary, named []Pair) (pairs [][2]int, err error) {
	for _, p := range named {
		var pair [2]int
		pair[0], err = a.find(p.A)
		if err != nil {
			return nil, err
		}
		pair[1], err = b.find(p.B)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(pairs, pair) {
			pairs = append(pairs, pair)
		}
	}
	if len(named) > 0 {
		return pairs, nil
	}
	if len(a.Variants) == 1 && len(b.Variants) == 1 {
		return [][2]int{{0, 0}}, nil
	}
	inB := make(map[string]int, len(b.Variants))
	for j := range b.Variants {
		inB[b.Variants[j].Label] = j
	}
	for i := range a.Variants {
		if j, ok := inB[a.Variants[i].Label]; ok {
			pairs = append(pairs, [2]int{i, j})
		}
	}
	return pairs, nil
}

func (s *Summary) unpaired(pairs [][2]int, side int) []string {
	paired := make([]bool, len(s.Variants))
	labels := []string{}
	for _, pair := range pairs {
		paired[pair[side]] = true
	}
	for i := range s.Variants {
		if !paired[i] {
			labels = append(labels, s.Variants[i].Label)
		}
	}
	return labels
}

// An entrant is one side of a comparison: a variant's trials by task, and their expenses or nil.
type entrant struct {
	byTask   [][]results.Row
	expenses *expenses
}

func (s *Summary) entrant(grid [][][]results.Row, variant int) entrant {
	e := entrant{byTask: grid[variant]}
	if s.expenses != nil {
		e.expenses = s.expenses[variant]
	}
	return e
}

// armOn returns the entrant's arm on its side of some pairs of tasks.
func (e entrant) armOn(tasks [][2]int, side int, errorsFail bool) *arm {
	trials := make([][]results.Row, len(tasks))
	for i, pair := range tasks {
		trials[i] = e.byTask[pair[side]]
	}
	if len(tasks) < len(e.byTask) {
		return newArm(trials, errorsFail, nil)
	}
	return newArm(trials, errorsFail, e.expenses)
}

// sharedArms returns two variants' arms on those of the matching tasks that both
// were scored on or, if there is none, on all of them.
func sharedArms(sides [2]entrant, tasks [][2]int, errorsFail bool) (a, b *arm) {
	rule := arm{errorsFail: errorsFail}
	scored := func(trials []results.Row) bool {
		return slices.ContainsFunc(trials, func(t results.Row) bool { return rule.outcome(&t) != stats.Unscored })
	}
	shared := slices.DeleteFunc(slices.Clone(tasks), func(task [2]int) bool {
		return !scored(sides[0].byTask[task[0]]) || !scored(sides[1].byTask[task[1]])
	})
	if len(shared) == 0 {
		shared = tasks
	}
	side := func(side int) *arm {
		a := sides[side].armOn(shared, side, errorsFail)
		if len(shared) < len(tasks) {
			// The tasks that are left out could have changed the verdict too.
			whole := sides[side].armOn(tasks, side, errorsFail)
			a.doubts = whole.doubts
			a.worst = whole.worst
			a.best = whole.best
		}
		return a
	}
	return side(0), side(1)
}

func sideBySide(va, vb *Variant, a, b *arm) VariantChange {
	mean := func(a *arm, f figure.Figure) results.Num { return rounded(stats.Average(a.sorted(f))) }
	change := VariantChange{
		Variant: va.Label, Name: va.Name,
		PassRateA: rounded(stats.Rate(a.cells).Mean), PassRateB: rounded(stats.Rate(b.cells).Mean),
		TokensMeanA: mean(a, figure.PromptTokens), TokensMeanB: mean(b, figure.PromptTokens),
		CostMeanA: mean(a, figure.Cost), CostMeanB: mean(b, figure.Cost),
	}
	if va.Label != vb.Label && va.Name != vb.Name {
		change.Name = va.Name + " -> " + vb.Name
	} else if va.Label != vb.Label {
		change.Name = va.Label + " -> " + vb.Label
	}
	return change
}

func (v *VariantChange) record(c *Comparison, d stats.Difference, family int) {
	v.DeltaPass = c.Delta
	v.EffectSize = c.Cliff.Tokens
	if v.EffectSize.Known {
		v.EffectMagnitude = new(stats.Magnitude(v.EffectSize.Value))
	}
	if d.Tasks > 0 {
		v.DetectableDrop = rounded(d.TheseTasks.Detectable(family)).Round(3)
	}
}

// answer says in plain words what changed on these tasks.
func (c *CampaignComparison) answer(withheld bool) string {
	byVerdict := map[Verdict][]string{}
	var undecided []string
	missable := 0.0
	for i, v := range c.Variants {
		if !v.DeltaPass.Known {
			continue
		}
		verdict := c.Comparisons[i].TheseTasks.Verdict
		switch verdict {
		case Better, Worse:
			v.Name += " (by " + words.Points(v.DeltaPass.Value) + ")"
		case Inconclusive:
			if why := c.Comparisons[i].TheseTasks.Undecided; why != "" {
				undecided = append(undecided, fmt.Sprintf("%s (%s)", v.Name, why))
				continue
			}
			missable = max(missable, value(v.DetectableDrop))
		}
		byVerdict[verdict] = append(byVerdict[verdict], v.Name)
	}
	switch {
	case len(c.Variants) == 0:
		return "The campaigns have no variant in common; --pair A=B compares variants of different names."
	case withheld:
		return "The campaigns ran under different limits, so no difference is given; --ignore-limits compares them anyway."
	case len(byVerdict)+len(undecided) == 0:
		return "The campaigns have no scored task in common, so no difference is given."
	}
	var parts []string
	for _, verdict := range []Verdict{Worse, Better, Equivalent, Inconclusive} {
		if names := byVerdict[verdict]; len(names) > 0 {
			phrase := map[Verdict]string{
				Worse: "is worse than A", Better: "is better than A", Inconclusive: "cannot be told from A",
				Equivalent: fmt.Sprintf("is within %.3g points of A", 100*c.Method.Margin),
			}[verdict]
			parts = append(parts, phrase+" for "+words.List(names, "and", namesInSentence))
		}
	}
	if undecided != nil {
		parts = append(parts, "has no verdict for "+words.List(undecided, "and", namesInSentence))
	}
	text := "On these tasks B " + strings.Join(parts, "; it ") + "."
	switch {
	case len(byVerdict[Inconclusive]) == 0:
		return text
	case rounded(missable).Known:
		return text + fmt.Sprintf(" A change of less than about %.0f points could have been missed.", max(1, 100*missable))
	default:
		return text + " With so few trials, a change of any size could have been missed."
	}
}

// matchTasks returns the tasks that are the same in both campaigns, as indexes
// into each, and records the others as mismatches.
func (c *CampaignComparison) matchTasks(a, b *Summary) (same [][2]int) {
	inB := make(map[string]int, len(b.Tasks))
	for j := range b.Tasks {
		inB[b.Tasks[j].Name] = j
	}
	differ := func(x, y string) bool { return x != "" && y != "" && x != y }
	names := map[MismatchKind][]string{}
	unverified := 0
	for i := range a.Tasks {
		x := &a.Tasks[i]
		j, ok := inB[x.Name]
		delete(inB, x.Name)
		switch {
		case !ok:
			names[TasksOnlyInA] = append(names[TasksOnlyInA], x.Name)
		case differ(x.Digest, b.Tasks[j].Digest):
			names[TasksDiffer] = append(names[TasksDiffer], x.Name)
		case differ(x.GraderDigest, b.Tasks[j].GraderDigest):
			names[GradersDiffer] = append(names[GradersDiffer], x.Name)
		default:
			same = append(same, [2]int{i, j})
			unverified += one(x.Digest == "" || b.Tasks[j].Digest == "")
		}
	}
	for j := range b.Tasks {
		if _, ok := inB[b.Tasks[j].Name]; ok {
			names[TasksOnlyInB] = append(names[TasksOnlyInB], b.Tasks[j].Name)
		}
	}
	record := func(kind MismatchKind, why string) {
		if tasks := names[kind]; len(tasks) > 0 {
			message := fmt.Sprintf("Left out %s %s: %s.", words.Count(len(tasks), "task"), why, words.List(tasks, "and", 8))
			c.Mismatches = append(c.Mismatches, Mismatch{Kind: kind, Tasks: tasks, Message: message})
		}
	}
	record(TasksDiffer, "whose prompt or files differ")
	record(GradersDiffer, "whose grader differs")
	record(TasksOnlyInA, "that only A has")
	record(TasksOnlyInB, "that only B has")
	if unverified > 0 {
		c.Warnings = append(c.Warnings, Warning{Kind: WarnUnverified, Count: unverified, Message: fmt.Sprintf(
			"Matched %s by name only: the results do not record their content or graders.", words.Count(unverified, "task"))})
	}
	return same
}

// matchLimits records limits that are known to differ, and reports whether that
// withholds the deltas.
func (c *CampaignComparison) matchLimits(a, b results.Limits, ignore bool) (withheld bool) {
	var changes []string
	check := func(key string, x, y float64) {
		if x != 0 && y != 0 && x != y {
			changes = append(changes, fmt.Sprintf("%s is %g in A and %g in B", key, x, y))
		}
	}
	check("max_turns", float64(a.MaxTurns), float64(b.MaxTurns))
	check("timeout_s", a.TimeoutS, b.TimeoutS)
	if changes == nil {
		return false
	}
	c.Mismatches = append(c.Mismatches, Mismatch{Kind: LimitsDiffer, Message: "The limits differ: " + strings.Join(changes, "; ") + "."})
	return !ignore
}

// inherit repeats those of a campaign's warnings that bear on a comparison.
func (c *CampaignComparison) inherit(side string, s *Summary) {
	for _, w := range s.Warnings {
		switch w.Kind {
		case WarnErrored:
			if c.Method.ErrorsFail != s.Method.ErrorsFail {
				w.Message = words.Count(w.Count, "trial") + " errored."
			}
		case WarnStoppedEarly:
			w.Message = "A race stopped " + s.list(w.Variants, "and") + " early on its own data, which can bias a comparison."
		case WarnSimulated, WarnStopped, WarnMissing, WarnStale, WarnUnreadable, WarnRedraws, WarnUngraded, WarnEstimated,
			WarnDiscarded, WarnSuspect, WarnConfirmed, WarnVerifierTimeouts, WarnOldGrading:
		default:
			continue
		}
		w.Message = "In " + side + ": " + w.Message
		c.Warnings = append(c.Warnings, w)
	}
}

// warnOfGaps names the pairs that were not scored on all the matching tasks.
func (c *CampaignComparison) warnOfGaps(tasks int) {
	w := Warning{Kind: WarnUnevenTasks}
	var names []string
	for i, v := range c.Variants {
		if v.DeltaPass.Known && c.Comparisons[i].NTasks < tasks {
			w.Variants = append(w.Variants, v.Variant)
			names = append(names, v.Name)
		}
	}
	w.Count = len(names)
	if w.Count > 0 {
		w.Message = fmt.Sprintf("Not all %d tasks were scored on both sides for %s; the figures cover those that were.",
			tasks, words.List(names, "and", namesInSentence))
		c.Warnings = append(c.Warnings, w)
	}
}
