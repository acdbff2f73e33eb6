package results

// Race records a race: who entered, on which tasks, and who has left it. The
// order of its rounds follows from Tasks and the plan's Seed and Repeat.
type Race struct {
	Variants []string `json:"variants"`
	Tasks    []string `json:"tasks"`
	// Margin is how far the pick may trail the best. It is nil in a race that the
	// first release began, which has none.
	Margin *float64 `json:"margin,omitempty"`
	// Drops are in the order of their Rounds.
	Drops []Drop `json:"drops"`
	// Pick is the leader, once it is shown to be within the margin of every rival.
	Pick string `json:"pick,omitempty"`
	// Stops gives, once the race is decided, the rounds of those that were still in it.
	Stops map[string]int `json:"stops,omitempty"`
}

// Tolerance returns the margin, or 0 if there is none.
func (r *Race) Tolerance() float64 {
	if r.Margin == nil {
		return 0
	}
	return *r.Margin
}

// A Drop says that a variant left a race after taking part in Rounds rounds.
type Drop struct {
	Variant string `json:"variant"`
	Rounds  int    `json:"rounds"`
	// SetAside says that it was not shown to be beaten: the pick only has no need of it.
	SetAside bool `json:"set_aside,omitempty"`
}

// A Showing is what a race needs to know of one trial.
type Showing struct {
	// Status is empty if the trial has no result.
	Status Status
	// Doubtful says that the status may not be what the agent earned.
	Doubtful bool
}

// ShowingOf returns a trial's showing. It is doubtful if an attempt was thrown away, or its pass is suspect.
func ShowingOf(status Status, discarded int, suspect bool) Showing {
	return Showing{Status: status, Doubtful: discarded > 0 || suspect}
}

// Showing returns the trial's showing.
func (r *Row) Showing() Showing { return ShowingOf(r.Status, r.Discarded, r.Suspect) }
