package results

import (
	"maps"
	"path/filepath"
	"slices"
)

func impliedPlan(dir string, newest Row) *Plan {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	p := &Plan{Format: Format, Name: filepath.Base(dir), Digest: newest.ConfigHash, Source: "calibra"}
	if newest.Status != "" {
		p.Source = "bakeoff" // the trials were copied without their plan
	}
	return p
}

// extendPlan adds to a plan without a grid the variants and tasks of its rows.
func (c *Campaign) extendPlan() {
	p := c.Plan
	variants, tasks := p.positions()
	newVariants, newTasks := map[string]Key{}, map[string]bool{}
	for i := range c.Rows {
		r := &c.Rows[i]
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
		p.Variants = append(p.Variants, c.impliedVariant(newVariants[label]))
	}
	if len(p.Dimensions) == 0 {
		p.nameDimensions()
	}
}

// impliedVariant describes a variant from one of its trials.
func (c *Campaign) impliedVariant(k Key) PlanVariant {
	v := PlanVariant{Label: k.Variant, Dimensions: splitLabel(k.Variant)}
	if t, err := ReadTrialIn(c.Dir, k); err == nil {
		v.Provider, v.Model = t.Provider, t.Model
		if b := t.Bakeoff; b != nil {
			v.Dimensions, v.Agent, v.AgentVersion = b.Dimensions, b.Agent, b.AgentVersion
		}
	}
	return v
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
