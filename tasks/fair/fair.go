// Package fair finds out, with no model, whether a task can be solved from its prompt.
//
// What the reference solution brings in and the tests then rely on, such as a new
// name or the words of an error, cannot be guessed: the prompt must state it. And
// the prompt must not hold the solution. The checks read text, so they miss what
// only a reader could see, such as a behaviour that the prompt leaves open.
package fair

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/bakeoff/bakeoff/tasks/runners"
)

// A Task is a prompt, with the changes that solve it and that test it.
type Task struct {
	Prompt string
	// Start holds the starting files. It may be nil.
	Start fs.FS
	// Fix and Tests are the files that differ from the starting ones.
	Fix, Tests []File
	// Named are the tests that count. If there are none, all do.
	Named []string
}

// A File is one file before and after a change. Where it is absent it is empty.
type File struct{ Path, Before, After string }

// A Report is what Check found.
type Report struct {
	// Needs are what the tests rely on and the starting files lack.
	Needs []Need
	// GivenAway holds the code of the fix that is in the prompt, if that is much of it.
	GivenAway []string
}

// Lacking returns the needs that the prompt does not state.
func (r Report) Lacking() []Need {
	return slices.DeleteFunc(slices.Clone(r.Needs), func(n Need) bool { return n.Stated })
}

// A Kind is a kind of Need.
type Kind string

// The kinds.
const (
	// Name is that of something that the fix declares.
	Name Kind = "name"
	// Signature is that of a function which the fix changes.
	Signature Kind = "signature"
	// String is text that the fix writes out, or an option that it takes.
	String Kind = "string"
	// Error is a type of exception or warning that the fix raises.
	Error Kind = "error"
	// Change is one to a function, beside the function that the prompt is about.
	Change Kind = "change"
)

// A Need is something that the fix brings in and the tests rely on.
type Need struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	// Signature is the declaration of a name, and File is where the need was found.
	Signature string `json:"signature,omitempty"`
	File      string `json:"file"`
	// Private says that the name is no part of the project's interface.
	Private bool `json:"private,omitempty"`
	// Stated says that the prompt has it.
	Stated bool `json:"stated"`
	// Tests are the titles of the tests that rely on it. If it is empty, a whole file does.
	Tests []string `json:"tests,omitempty"`
}

// String names the need within a sentence.
func (n Need) String() string {
	switch {
	case n.Kind == String:
		return `the text "` + n.Text + `"`
	case n.Kind == Signature:
		return "the signature " + n.Signature
	case n.Kind == Change:
		return "a change to " + n.Text
	case n.Private:
		return "the private name " + n.Text
	}
	return "the " + string(n.Kind) + " " + n.Text
}

// Check compares a task's prompt with what its tests need and what its fix holds.
func Check(t Task) Report {
	c := newChange(t)
	needs := slices.Concat(c.nameNeeds(), c.hookNeeds(), c.changeNeeds(), c.stringNeeds(), c.drawingNeeds(), c.errorNeeds())
	needs = slices.DeleteFunc(needs, func(n Need) bool {
		return len(t.Named) > 0 && len(n.Tests) > 0 && !slices.ContainsFunc(t.Named, n.isOf)
	})
	return Report{Needs: needs, GivenAway: c.givenAway()}
}

// isOf reports whether a named test is among those that rely on the need.
func (n Need) isOf(test string) bool {
	return slices.ContainsFunc(n.Tests, func(title string) bool {
		return title == runners.Title(test) || strings.HasSuffix(test, "::"+title)
	})
}
