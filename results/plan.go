package results

import (
	"maps"
	"slices"
	"strconv"

	"github.com/bakeoff/bakeoff/campaign"
)

// A Plan is the resolved campaign that a folder's trials answer. With the trial
// files it is all that analysis needs. It holds no key and no absolute path.
type Plan struct {
	Format      int    `json:"format"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Digest and TasksDigest are those that validate prints.
	Digest      string `json:"digest,omitempty"`
	TasksDigest string `json:"tasks_digest,omitempty"`
	// Source says where the trials came from if Bakeoff did not run them, as
	// in "calibra" or "harbor". Such a plan lists what was found: it has no
	// grid to complete, so nothing is missing from it or stale.
	Source string `json:"source,omitempty"`
	// Simulated is set when the model is Bakeoff's simulated one.
	Simulated bool `json:"simulated,omitempty"`

	Repeat int    `json:"repeat"`
	Seed   int64  `json:"seed"`
	Limits Limits `json:"limits"`
	// Margin is the difference in pass rate that counts as none; 0 for the default.
	Margin float64 `json:"margin,omitempty"`
	// Dimensions names the keys of each variant's Dimensions, in label order.
	Dimensions []string      `json:"dimensions"`
	Variants   []PlanVariant `json:"variants"`
	Tasks      []PlanTask    `json:"tasks"`

	// Parts are the dimensions that a screen varies together.
	Parts   []campaign.Part `json:"parts,omitempty"`
	Metrics []PlanMetric    `json:"metrics,omitempty"`
	Gates   []campaign.Gate `json:"gates,omitempty"`
	Prices  campaign.Prices `json:"prices,omitempty"`
	// Baseline is the SHA-256 of the stored copy of the baseline, if any.
	Baseline string `json:"baseline,omitempty"`
	Race     *Race  `json:"race,omitempty"`
	// FreshRuns are oldest first.
	FreshRuns []FreshRun `json:"fresh_runs,omitempty"`
	// Sandboxed says that a trial which ran with no sandbox does not count.
	Sandboxed bool `json:"sandboxed,omitempty"`
	// Stopped says why the last run ended before its trials did, if it did.
	Stopped Stop `json:"stopped,omitempty"`
	// Rulings are the user's, on the flags that make passes suspect.
	Rulings campaign.Rulings `json:"rulings,omitempty"`
	// Overrides records the flags that replaced a part of the campaign file.
	Overrides map[string]string `json:"overrides,omitempty"`
}

// digestPrefix is how many hex digits of a digest a fingerprint keeps.
const digestPrefix = 20

// Fingerprint returns the fingerprint of a variant's current trials of a task.
func (p *Plan) Fingerprint(v *PlanVariant, t *PlanTask) Fingerprint {
	short := func(digest string) string { return digest[:min(len(digest), digestPrefix)] }
	f := Fingerprint{Agent: short(v.Digest) + ":" + short(t.Digest) + ":" + strconv.FormatInt(p.Seed, 10), Grader: t.GraderDigest}
	for _, run := range p.FreshRuns {
		if run.covers(v.Label, t.Name) {
			f.Generation = run.Generation
		}
	}
	return f
}

// A FreshRun disowns the stored trials of some variants and tasks, which are sorted.
// Since the plan records that before any trial starts, a fresh run that is stopped
// resumes as itself.
type FreshRun struct {
	Generation int      `json:"generation"`
	Variants   []string `json:"variants"`
	Tasks      []string `json:"tasks"`
}

func (r FreshRun) covers(variant, task string) bool {
	_, hasVariant := slices.BinarySearch(r.Variants, variant)
	_, hasTask := slices.BinarySearch(r.Tasks, task)
	return hasVariant && hasTask
}

// Disown adds a fresh run, later than the given generation and than all before it.
func (p *Plan) Disown(variants, tasks []string, after int) {
	run := FreshRun{Generation: after + 1, Variants: slices.Sorted(slices.Values(variants)), Tasks: slices.Sorted(slices.Values(tasks))}
	var kept []FreshRun
	for _, earlier := range p.FreshRuns {
		run.Generation = max(run.Generation, earlier.Generation+1)
		if !subset(earlier.Variants, run.Variants) || !subset(earlier.Tasks, run.Tasks) {
			kept = append(kept, earlier)
		}
	}
	p.FreshRuns = append(kept, run)
}

// subset reports whether the sorted list all has each of some.
func subset(some, all []string) bool {
	for _, name := range some {
		if _, found := slices.BinarySearch(all, name); !found {
			return false
		}
	}
	return true
}

// positions returns the place of each variant by label, and of each task by name.
func (p *Plan) positions() (variants, tasks map[string]int) {
	variants = make(map[string]int, len(p.Variants))
	tasks = make(map[string]int, len(p.Tasks))
	for i, v := range p.Variants {
		variants[v.Label] = i
	}
	for i, t := range p.Tasks {
		tasks[t.Name] = i
	}
	return variants, tasks
}

// matcher returns the test of whether a row answers the plan.
func (p *Plan) matcher() func(*Row) bool {
	variants, tasks := p.positions()
	// The repeats of a cell come in a row, so its fingerprint is worked out once.
	var cell Key
	var want Fingerprint
	var planned bool
	return func(r *Row) bool {
		if r.Task != cell.Task || r.Variant != cell.Variant {
			cell = r.Key
			v, knownVariant := variants[r.Variant]
			t, knownTask := tasks[r.Task]
			planned = knownVariant && knownTask
			if planned {
				want = p.Fingerprint(&p.Variants[v], &p.Tasks[t])
			}
		}
		return planned && r.Repeat < p.Repeat && r.Fingerprint.Answers(want) && (!p.Sandboxed || !r.Unsandboxed)
	}
}

// sort orders rows as the plan lists variants, then tasks, then by repeat.
func (p *Plan) sort(rows []Row) {
	variants, tasks := p.positions()
	places := make([][3]int, len(rows))
	order := make([]int, len(rows))
	for i := range rows {
		places[i] = [3]int{variants[rows[i].Variant], tasks[rows[i].Task], rows[i].Repeat}
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return slices.Compare(places[i][:], places[j][:]) })
	reorder(rows, order)
}

// reorder puts the row at order[i] in place i, and uses up order. Rows are large, so it
// moves each only once, along the cycles of the permutation.
func reorder(rows []Row, order []int) {
	for start := range order {
		if order[start] == start {
			continue
		}
		displaced := rows[start]
		to := start
		for order[to] != start {
			from := order[to]
			rows[to] = rows[from]
			order[to] = to
			to = from
		}
		rows[to] = displaced
		order[to] = to
	}
}

// nameDimensions lists the variants' dimensions, Calibra's first. Unless every
// variant has some, none has any: its label is all that names it.
func (p *Plan) nameDimensions() {
	names := map[string]bool{}
	for _, v := range p.Variants {
		if len(v.Dimensions) == 0 {
			for i := range p.Variants {
				p.Variants[i].Dimensions = map[string]string{}
			}
			return
		}
		for name := range v.Dimensions {
			names[name] = true
		}
	}
	for _, name := range calibraDimensions {
		if names[name] {
			p.Dimensions = append(p.Dimensions, name)
			delete(names, name)
		}
	}
	p.Dimensions = append(p.Dimensions, slices.Sorted(maps.Keys(names))...)
}

// A Stop is a reason for which a run ends early.
type Stop string

// The reasons.
const (
	StopInterrupted Stop = "interrupted"
	StopBudget      Stop = "budget"
	StopParked      Stop = "parked"  // a provider was
	StopSetup       Stop = "setup"   // a task or a variant is broken
	StopMachine     Stop = "machine" // as when the disk is full
)

// Limits are the bounds that every trial ran under.
type Limits struct {
	MaxTurns int     `json:"max_turns"`
	TimeoutS float64 `json:"timeout_s"`
}

// A PlanVariant is one arm of the campaign.
type PlanVariant struct {
	Label      string            `json:"label"`
	Dimensions map[string]string `json:"dimensions"`
	Agent      string            `json:"agent,omitempty"`
	// Mix names its row of a screen, if it is one.
	Mix string `json:"mix,omitempty"`
	// AgentVersion is empty if it is not known.
	AgentVersion string `json:"agent_version,omitempty"`
	Provider     string `json:"provider,omitempty"`
	Model        string `json:"model,omitempty"`
	// Digest covers all that the variant and the campaign bring to a trial.
	Digest string `json:"digest,omitempty"`
}

// A PlanTask is one task of the campaign. Its digests are empty if unknown.
type PlanTask struct {
	Name string `json:"name"`
	// Digest covers the prompt and the starting files.
	Digest string `json:"digest,omitempty"`
	// GraderDigest covers all that decides the verdict and the scores.
	GraderDigest string   `json:"grader_digest,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	// TimeoutS is the task's own limit for the agent, if it has one.
	TimeoutS       float64 `json:"timeout_s,omitempty"`
	VerifyTimeoutS float64 `json:"verify_timeout_s,omitempty"`
	// A Proposed task was written by a command, and cannot decide a gate.
	Proposed bool `json:"proposed,omitempty"`
}

// A PlanMetric describes a declared metric or judge, whose values are in each
// trial's Scores.
type PlanMetric struct {
	Name     string `json:"name"`
	Proposed bool   `json:"proposed,omitempty"`
	Judge    bool   `json:"judge,omitempty"`
	// Calibrated says that a judge's rubric and model were checked against
	// the user's labels.
	Calibrated bool `json:"calibrated,omitempty"`
}
