package analyze

import "github.com/bakeoff/bakeoff/results"

// A Verdict is what a comparison says of b.
type Verdict string

// The verdicts. Better and Worse come from the adjusted p alone; Equivalent
// needs the whole interval within the margin.
const (
	Better       Verdict = "better"
	Worse        Verdict = "worse"
	Equivalent   Verdict = "equivalent"
	Inconclusive Verdict = "inconclusive"
)

// A Basis says where a p-value comes from.
type Basis string

// The bases.
const (
	Exact  Basis = "exact"   // a permutation test
	Normal Basis = "normal"  // its normal approximation, on large samples
	EValue Basis = "e_value" // a race's evidence; the interval only describes
)

// A Test answers one of the two questions about a difference.
type Test struct {
	CI *Interval   `json:"ci"`
	P  results.Num `json:"p"`
	// PAdjusted allows for every comparison in the same list (Holm).
	PAdjusted results.Num `json:"p_adjusted"`
	Verdict   Verdict     `json:"verdict"`
	Basis     Basis       `json:"basis,omitempty"`
}

// A Difference is b's pass rate minus a's, paired on the tasks that both ran.
type Difference struct {
	// Delta is unknown if there is no such task.
	Delta  results.Num `json:"delta"`
	NTasks int         `json:"n_tasks"`
	// TasksWon and TasksLost count the tasks where b did better and worse.
	TasksWon       int  `json:"tasks_won"`
	TasksLost      int  `json:"tasks_lost"`
	TheseTasks     Test `json:"these_tasks"`
	TasksLikeThese Test `json:"tasks_like_these"`
}

// A Comparison sets variant B against variant A. Both are labels.
type Comparison struct {
	A string `json:"a"`
	B string `json:"b"`
	Difference
	Cliff Cliff `json:"cliffs_delta"`
}

// Cliff holds Cliff's delta for each expense, from -1 to 1. It is positive when
// it favours b, that is, when b's trials tend to take less.
type Cliff struct {
	Tokens results.Num `json:"tokens"`
	Cost   results.Num `json:"cost"`
	Turns  results.Num `json:"turns"`
	Time   results.Num `json:"time"`
}

// An Effect is what changing one dimension from level A to level B does, over
// the pairs of variants that differ in nothing else.
type Effect struct {
	Dimension string `json:"dimension"`
	A         string `json:"a"`
	B         string `json:"b"`
	NPairs    int    `json:"n_pairs"`
	Difference
	// TokensRatio and CostRatio are B's mean over A's.
	TokensRatio results.Num `json:"tokens_ratio"`
	CostRatio   results.Num `json:"cost_ratio"`
	// Uptake is nil except for skills and MCP servers.
	Uptake *Uptake `json:"uptake"`
	// ByModel is the effect for each model, if there are several.
	ByModel []ModelEffect `json:"by_model,omitempty"`
	// DependsOnModel says that those differ by more than chance explains.
	DependsOnModel bool `json:"depends_on_model"`
}

// Uptake says in how many of the trials that were offered a treatment the agent
// used it.
type Uptake struct {
	Used    int `json:"used"`
	Offered int `json:"offered"`
}

// A ModelEffect is an effect for one model, with its interval on these tasks.
type ModelEffect struct {
	Model string   `json:"model"`
	Delta float64  `json:"delta"`
	CI    Interval `json:"ci"`
}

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

// A Mismatch is a way in which two campaigns did not measure the same thing.
type Mismatch struct {
	Kind    MismatchKind `json:"kind"`
	Tasks   []string     `json:"tasks,omitempty"`
	Message string       `json:"message"`
}

// A MismatchKind says what differs.
type MismatchKind string

// The kinds of mismatch.
const (
	TasksOnlyInA  MismatchKind = "tasks_only_in_a"
	TasksOnlyInB  MismatchKind = "tasks_only_in_b"
	TasksDiffer   MismatchKind = "tasks_differ"
	GradersDiffer MismatchKind = "graders_differ"
	LimitsDiffer  MismatchKind = "limits_differ"
)
