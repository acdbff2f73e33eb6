package why

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/matrix"
	"github.com/bakeoff/bakeoff/results"
)

// Options select trials, and ask for more. The zero Options cover the whole campaign.
type Options struct {
	Filter matrix.Filter
	// Tasks are all, if none is named.
	Tasks []string
	// Grep, if not nil, is searched for in each transcript and patch.
	Grep *regexp.Regexp
}

// selectFrom returns a folder with the plan of the selection and no rows yet, and the places of its rows in f.
func (o Options) selectFrom(f *results.Folder) (part *results.Folder, places []int, err error) {
	plan := *f.Plan
	plan.Gates = nil
	plan.Variants = slices.DeleteFunc(slices.Clone(plan.Variants), func(v results.PlanVariant) bool { return !o.Filter.Match(v.Dimensions) })
	if len(plan.Variants) == 0 && len(o.Filter) > 0 {
		return nil, nil, errNoVariant(f.Plan, o.Filter)
	}
	if len(o.Filter)+len(o.Tasks) > 0 {
		plan.Race = nil
	}
	var names []string
	for _, t := range plan.Tasks {
		names = append(names, t.Name)
	}
	for _, name := range o.Tasks {
		if !slices.Contains(names, name) {
			return nil, nil, fmt.Errorf("%s has no task %q; %s", plan.Name, name, source.Suggest(name, names))
		}
	}
	hasTask := func(name string) bool { return len(o.Tasks) == 0 || slices.Contains(o.Tasks, name) }
	plan.Tasks = slices.DeleteFunc(slices.Clone(plan.Tasks), func(t results.PlanTask) bool { return !hasTask(t.Name) })

	hasVariant := map[string]bool{}
	for _, v := range plan.Variants {
		hasVariant[v.Label] = true
	}
	for i := range f.Rows {
		if row := &f.Rows[i]; hasVariant[row.Variant] && hasTask(row.Task) {
			places = append(places, i)
		}
	}
	return &results.Folder{Plan: &plan}, places, nil
}

func errNoVariant(plan *results.Plan, filter matrix.Filter) error {
	for _, name := range slices.Sorted(maps.Keys(filter)) {
		if !slices.Contains(plan.Dimensions, name) {
			return fmt.Errorf("%s has no dimension %q; %s", plan.Name, name, source.Suggest(name, plan.Dimensions))
		}
		var labels []string
		for _, v := range plan.Variants {
			labels = append(labels, v.Dimensions[name])
		}
		if !slices.Contains(labels, filter[name]) {
			slices.Sort(labels)
			return fmt.Errorf("no variant's %s is %q; %s", name, filter[name], source.Suggest(filter[name], slices.Compact(labels)))
		}
	}
	return fmt.Errorf("no variant of %s matches all of the filter", plan.Name)
}
