package results

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Load reads the campaign folder dir, which Bakeoff or Calibra wrote. It takes
// no lock and may be called while a run is going. A trial file that cannot be
// read is listed, not an error.
func Load(dir string) (*Campaign, error) {
	planStamp := stampPlan(dir) // first, so that a plan stored meanwhile shows as a change
	plan, err := ReadPlan(dir)
	if err != nil {
		return nil, err
	}
	c, err := LoadAgainst(dir, plan)
	if err != nil {
		return nil, err
	}
	c.Stamp += planStamp
	if c.Plan.Baseline != "" {
		if c.Baseline, err = readIn(dir, baselineDir+"/"+FileName(c.Plan.Baseline)); err != nil {
			return nil, fmt.Errorf("%s: the stored baseline cannot be read: %w", dir, err)
		}
	}
	return c, nil
}

// LoadAgainst is Load with the given plan in place of the stored one, and no
// baseline. With a nil plan, the trials imply one.
func LoadAgainst(dir string, plan *Plan) (*Campaign, error) {
	folders, rows, err := scan(dir)
	if err != nil {
		return nil, err
	}
	c := &Campaign{Dir: dir, Plan: plan, Stamp: stampFolders(folders)}
	rows, newest := c.gather(folders, rows)
	judgeCalibraRows(rows)

	current := func(*Row) bool { return true }
	switch {
	case plan == nil:
		c.Plan = impliedPlan(dir, newest)
		// Calibra mixes the results of every configuration that ever ran in
		// the folder. Only the latest counts.
		current = func(r *Row) bool { return c.Plan.Source != "calibra" || r.ConfigHash == newest.ConfigHash }
	case plan.Source == "":
		current = plan.matcher()
	}
	c.Rows = rows[:0]
	for i := range rows {
		if current(&rows[i]) {
			c.Rows = append(c.Rows, rows[i])
		} else {
			c.Stale = append(c.Stale, rows[i])
		}
	}
	c.arrange()
	return c, nil
}

// Assemble makes a campaign, with no folder, of imported rows and their plan.
func Assemble(plan *Plan, rows []Row) *Campaign {
	c := &Campaign{Plan: plan, Rows: rows}
	c.arrange()
	return c
}

// arrange orders the rows, and completes a plan that has no grid.
func (c *Campaign) arrange() {
	if c.Plan.Source == "" {
		c.Plan.sort(c.Rows)
		return
	}
	c.extendPlan()
	c.Plan.sort(c.Rows)
	// Other tools number their repeats from 1, or with gaps, so they are counted.
	start := 0
	for i := range c.Rows {
		if r := &c.Rows[i]; r.Variant != c.Rows[start].Variant || r.Task != c.Rows[start].Task {
			start = i
		}
		c.Plan.Repeat = max(c.Plan.Repeat, i-start+1)
	}
}

// gather packs the readable rows at the front of rows, one for each key, and
// lists the other files as problems. It also returns the row that ran last.
func (c *Campaign) gather(folders []folder, rows []Row) (packed []Row, newest Row) {
	problem := func(path string, err error) { c.Unreadable = append(c.Unreadable, Problem{path, err.Error()}) }
	type stray struct {
		path string
		row  Row
	}
	var strays []stray
	packed = rows[:0]
	latest := int64(-1)
	for _, f := range folders {
		if f.err != nil {
			problem(f.name, f.err)
		}
		for j := range f.files {
			file, row, path := &f.files[j], &f.rows[j], f.name+"/"+f.files[j].name
			if file.err != nil {
				problem(path, file.err)
				continue
			}
			if file.ran > latest {
				latest, newest = file.ran, *row
			}
			if path == row.stem()+".json" {
				packed = append(packed, *row)
			} else {
				strays = append(strays, stray{path, *row})
			}
		}
	}
	if latest > 0 {
		c.Latest = time.UnixMicro(latest)
	}
	// Only a file under another name can repeat a trial, as a copy does.
	if len(strays) > 0 {
		seen := make(map[Key]bool, len(packed))
		for i := range packed {
			seen[packed[i].Key] = true
		}
		for _, s := range strays {
			if seen[s.row.Key] {
				problem(s.path, fmt.Errorf("repeats the trial %s.json", s.row.stem()))
			} else {
				seen[s.row.Key], packed = true, append(packed, s.row)
			}
		}
	}
	return packed, newest
}

func (p *Plan) positions() (variants, tasks map[string]int) {
	variants, tasks = make(map[string]int, len(p.Variants)), make(map[string]int, len(p.Tasks))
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
			v, knownVariant := variants[r.Variant]
			t, knownTask := tasks[r.Task]
			if cell, planned = r.Key, knownVariant && knownTask; planned {
				want = p.Fingerprint(&p.Variants[v], &p.Tasks[t])
			}
		}
		return planned && r.Repeat < p.Repeat && r.Fingerprint == want
	}
}

// sort orders rows as the plan lists variants, then tasks, then by repeat. Rows
// are large, so it sorts their places and moves each row once.
func (p *Plan) sort(rows []Row) {
	type place struct{ variant, task, repeat, from int }
	variants, tasks := p.positions()
	places := make([]place, len(rows))
	for i := range rows {
		places[i] = place{variants[rows[i].Variant], tasks[rows[i].Task], rows[i].Repeat, i}
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(a.variant-b.variant, a.task-b.task, a.repeat-b.repeat)
	})
	for start := range places {
		held, at := rows[start], start
		for places[at].from != start {
			from := places[at].from
			rows[at], places[at].from = rows[from], at
			at = from
		}
		rows[at], places[at].from = held, at
	}
}
