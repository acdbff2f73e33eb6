package results

import (
	"cmp"
	"slices"
	"strconv"

	json "github.com/goccy/go-json"
)

// These lists are objects in JSON. A slice takes a fraction of a map's memory.

// Tools is a trial's use of each tool, sorted by name.
type Tools []ToolUse

// ToolUse is how often a trial called one tool.
type ToolUse struct {
	Name string
	ToolCount
}

func toolsOf(byName map[string]ToolCount) Tools {
	t := slices.Grow(Tools(nil), len(byName))
	for name, count := range byName {
		t = append(t, ToolUse{name, count})
	}
	slices.SortFunc(t, func(a, b ToolUse) int { return cmp.Compare(a.Name, b.Name) })
	return t
}

// MarshalJSON writes an object keyed by tool.
func (t Tools) MarshalJSON() ([]byte, error) {
	data := append(make([]byte, 0, 2+64*len(t)), '{')
	for i := range t {
		if i > 0 {
			data = append(data, ',')
		}
		name, _ := json.Marshal(&t[i].Name) // a string always encodes
		data = strconv.AppendInt(append(append(data, name...), `:{"succeeded":`...), int64(t[i].Succeeded), 10)
		data = strconv.AppendInt(append(data, `,"failed":`...), int64(t[i].Failed), 10)
		if t[i].Unknown > 0 {
			data = strconv.AppendInt(append(data, `,"unknown":`...), int64(t[i].Unknown), 10)
		}
		data = append(data, '}')
	}
	return append(data, '}'), nil
}

// UnmarshalJSON reads an object keyed by tool.
func (t *Tools) UnmarshalJSON(data []byte) error {
	var byName map[string]ToolCount
	err := json.Unmarshal(data, &byName)
	*t = toolsOf(byName)
	return err
}

// Scores are a trial's metrics, sorted by name.
type Scores []Score

// A Score is a trial's value of one metric.
type Score struct {
	Name  string
	Value float64
}

func (s Scores) sort() {
	slices.SortFunc(s, func(a, b Score) int { return cmp.Compare(a.Name, b.Name) })
}

// Get returns the value of one metric.
func (s Scores) Get(name string) Num {
	for _, score := range s {
		if score.Name == name {
			return Of(score.Value)
		}
	}
	return Num{}
}

// MarshalJSON writes an object keyed by metric.
func (s Scores) MarshalJSON() ([]byte, error) {
	byName := make(map[string]Num, len(s))
	for _, score := range s {
		byName[score.Name] = Of(score.Value)
	}
	return json.Marshal(byName)
}

// UnmarshalJSON reads an object keyed by metric.
func (s *Scores) UnmarshalJSON(data []byte) error {
	var byName map[string]Num
	err := json.Unmarshal(data, &byName)
	*s = nil
	for name, value := range byName {
		if value.Known {
			*s = append(*s, Score{name, value.Value})
		}
	}
	s.sort()
	return err
}
