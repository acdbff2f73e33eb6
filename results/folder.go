package results

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Folder is a campaign's results as read at one moment.
type Folder struct {
	Dir string
	// Plan is the stored one or, in a folder without one, what its trials imply.
	Plan *Plan
	// Rows are the plan's current trials, ordered as the plan lists variants,
	// then tasks, then by repeat.
	Rows []Row
	// Stale are trials that answer some other plan; they are in no figure.
	Stale []Row
	// Unreadable are the trial files that could not be read, by path.
	Unreadable []Problem
	// Baseline is the stored copy of the plan's baseline, or nil.
	Baseline []byte
	// Latest is when the newest trial ran; it is zero if none says.
	Latest time.Time
	// Stamp is what ReadStamp returns for as long as the folder stays as it was read.
	Stamp Stamp
	// Progress, if the caller sets it, follows the reading of the trials' records.
	Progress *Progress
}

// A Problem is a file that could not be read. Path is relative to the campaign.
type Problem struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Load reads the campaign folder dir, which Bakeoff or Calibra wrote. It takes
// no lock and may be called while a run is going. A trial file that cannot be
// read is listed, not an error.
//
// It writes nothing, except to keep up the index in a folder that has Bakeoff's
// own subfolder already.
func Load(dir string) (*Folder, error) { return loadStored(dir, hasStateDir(dir)) }

// LoadAndIndex is Load for a caller that may write in dir: it starts an index
// even in another tool's folder.
func LoadAndIndex(dir string) (*Folder, error) { return loadStored(dir, true) }

// LoadAgainst is Load with the given plan in place of the stored one, and no
// baseline. With a nil plan, the trials imply one.
func LoadAgainst(dir string, plan *Plan) (*Folder, error) {
	return loadTrials(dir, plan, hasStateDir(dir))
}

func hasStateDir(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, stateDir))
	return err == nil
}

func loadStored(dir string, mayIndex bool) (*Folder, error) {
	planStamp := stampPlan(dir) // first, so that a plan stored meanwhile shows as a change
	plan, err := ReadPlan(dir)
	if err != nil {
		return nil, err
	}
	f, err := loadTrials(dir, plan, mayIndex)
	if err != nil {
		return nil, err
	}
	f.Stamp += planStamp
	if f.Plan.Baseline == "" {
		return f, nil
	}
	f.Baseline, err = readIn(dir, baselineDir+"/"+FileName(f.Plan.Baseline))
	if err != nil {
		return nil, fmt.Errorf("%s: the stored baseline cannot be read: %w", dir, err)
	}
	return f, nil
}

func loadTrials(dir string, plan *Plan, mayIndex bool) (*Folder, error) {
	l, err := list(dir)
	if err != nil {
		return nil, err
	}
	decoded := l.load()
	if mayIndex && decoded >= minUnindexed {
		l.writeIndex()
	}

	f := &Folder{Dir: dir, Plan: plan, Stamp: l.stamp()}
	newest, ran := l.newest()
	if ran > 0 {
		f.Latest = time.UnixMicro(ran)
	}
	f.Rows, f.Unreadable = l.takeRows()
	judgeCalibraRows(f.Rows)
	switch {
	case plan == nil && newest.Status != "": // the trials were copied without their plan
		f.Plan = impliedPlan(dir, "bakeoff", newest.ConfigHash)
	case plan == nil:
		// Calibra mixes the results of every configuration that ever ran in
		// the folder. Only the latest counts.
		f.Plan = impliedPlan(dir, "calibra", newest.ConfigHash)
		f.setStaleAside(func(r *Row) bool { return r.ConfigHash == newest.ConfigHash })
	case plan.Source == "":
		f.setStaleAside(plan.matcher())
	}
	f.arrange()
	return f, nil
}

// Assemble makes a Folder, with no Dir, of imported rows and their plan.
func Assemble(plan *Plan, rows []Row) *Folder {
	f := &Folder{Plan: plan, Rows: rows}
	f.arrange()
	return f
}

func impliedPlan(dir, source, digest string) *Plan {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return &Plan{Format: Format, Name: filepath.Base(dir), Digest: digest, Source: source}
}

func (f *Folder) setStaleAside(isCurrent func(*Row) bool) {
	all := f.Rows
	f.Rows = all[:0]
	for i := range all {
		if isCurrent(&all[i]) {
			f.Rows = append(f.Rows, all[i])
		} else {
			f.Stale = append(f.Stale, all[i])
		}
	}
}

// arrange orders the rows, and completes a plan that has no grid.
func (f *Folder) arrange() {
	if f.Plan.Source == "" {
		f.Plan.sort(f.Rows)
		return
	}
	f.extendPlan()
	f.Plan.sort(f.Rows)
	// Other tools number their repeats from 1, or with gaps, so they are counted.
	start := 0
	for i := range f.Rows {
		if r := &f.Rows[i]; r.Variant != f.Rows[start].Variant || r.Task != f.Rows[start].Task {
			start = i
		}
		f.Plan.Repeat = max(f.Plan.Repeat, i-start+1)
	}
}

// extendPlan adds to a plan without a grid the variants and tasks of its rows.
func (f *Folder) extendPlan() {
	p := f.Plan
	variants, tasks := p.positions()
	newVariants := map[string]Key{}
	newTasks := map[string]bool{}
	for i := range f.Rows {
		r := &f.Rows[i]
		if _, ok := variants[r.Variant]; !ok {
			newVariants[r.Variant] = r.Key
		}
		if _, ok := tasks[r.Task]; !ok {
			// An import that was killed has yet to say whether its task may
			// decide a gate, so until it is run again the task may not.
			newTasks[r.Task] = newTasks[r.Task] || r.Source != ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(newTasks)) {
		p.Tasks = append(p.Tasks, PlanTask{Name: name, Proposed: newTasks[name]})
	}
	for _, label := range slices.Sorted(maps.Keys(newVariants)) {
		p.Variants = append(p.Variants, f.impliedVariant(newVariants[label]))
	}
	if len(p.Dimensions) == 0 {
		p.nameDimensions()
	}
}

// impliedVariant describes a variant from one of its trials.
func (f *Folder) impliedVariant(k Key) PlanVariant {
	v := PlanVariant{Label: k.Variant, Dimensions: splitLabel(k.Variant)}
	t, err := ReadTrialIn(f.Dir, k)
	if err != nil {
		return v
	}
	v.Provider = t.Provider
	v.Model = t.Model
	if b := t.Bakeoff; b != nil {
		v.Dimensions = b.Dimensions
		v.Agent = b.Agent
		v.AgentVersion = b.AgentVersion
	}
	return v
}
