package why

import (
	"slices"

	"github.com/bakeoff/bakeoff/results"
)

// An Example is one trial that shows a cause or a flag.
type Example struct {
	// Name is the cause, or the kind of flag.
	Name     string
	Trial    *Trial
	Evidence string
	Place    results.Place
}

// Examples returns one of each cause, and of each kind of flag outside the suspect passes.
func (r *Report) Examples() []Example {
	first := map[string]Example{}
	note := func(e Example) {
		if first[e.Name].Trial == nil {
			first[e.Name] = e
		}
	}
	for i := range r.Trials {
		t := &r.Trials[i]
		if t.Evidence != "" {
			note(Example{Name: string(t.Cause), Trial: t, Evidence: t.Evidence, Place: t.Place})
		}
		for _, flag := range t.Flags {
			if flag.Ruling == "" && !t.Suspect {
				note(Example{Name: string(flag.Kind), Trial: t, Evidence: flag.Evidence, Place: flag.Place})
			}
		}
	}

	var examples []Example
	for _, cause := range results.Causes() {
		examples = append(examples, first[string(cause)])
	}
	for _, kind := range results.FlagKinds() {
		examples = append(examples, first[string(kind)])
	}
	return slices.DeleteFunc(examples, func(e Example) bool { return e.Trial == nil })
}
