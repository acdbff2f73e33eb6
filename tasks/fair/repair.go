package fair

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bakeoff/bakeoff/campaign/digest"
)

// Repaired is what Repair made of a task.
type Repaired struct {
	Prompt string
	// MustPass are the tests that still count, and Dropped those that needed a private name.
	MustPass, Dropped []string
	// Rejected says why the task cannot be made fair, or is "".
	Rejected string
}

// Repair makes a task from a commit fair: it drops the tests that need a private name,
// and adds to the prompt what the others need. The task's Named are the tests that it must keep.
func Repair(t Task, mustPass []string) Repaired {
	if SaysNothing(t.Prompt) {
		return Repaired{Rejected: "its message says nothing"}
	}
	t.Named = slices.Concat(mustPass, t.Named)
	r := Repaired{MustPass: slices.Clone(mustPass)}
	for _, n := range Check(t).Lacking() {
		if !n.Private {
			continue
		}
		r.MustPass = slices.DeleteFunc(r.MustPass, n.isOf)
		if len(n.Tests) == 0 || len(r.MustPass) == 0 {
			return Repaired{Rejected: "its tests need a private name"}
		}
		for _, test := range t.Named {
			if n.isOf(test) {
				r.Dropped = append(r.Dropped, test)
			}
		}
		t.Named = slices.DeleteFunc(t.Named, n.isOf)
	}

	report := Check(t)
	if len(report.GivenAway) > 0 {
		return Repaired{Rejected: "its message holds the fix"}
	}
	r.Prompt = Complete(t.Prompt, report.Needs)
	return r
}

// needsHeading opens the list that Complete adds.
const needsHeading = "The tests rely on these, so keep to them exactly:"

// Complete adds to a prompt the needs that it lacks, and the signatures of the functions that it only names.
func Complete(prompt string, needs []Need) string {
	var items []string
	for _, n := range needs {
		onlyNamed := strings.Contains(n.Signature, "(") && !strings.Contains(squeeze(prompt), squeeze(n.Signature))
		var item string
		switch {
		case n.Stated && !onlyNamed:
			continue
		case n.Kind == String:
			item = "- the text " + code(n.Text)
		case n.Kind == Error:
			item = "- the exception " + code(n.Text)
		case n.Kind == Change:
			item = "- a matching change to " + code(n.Text) + " in " + code(n.File)
		default:
			item = "- " + code(cmp.Or(n.Signature, n.Text)) + " in " + code(n.File)
		}
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		return prompt
	}
	return strings.TrimSpace(prompt) + "\n\n" + needsHeading + "\n\n" + strings.Join(items, "\n")
}

// code returns text as a span of code in Markdown.
func code(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + strings.ReplaceAll(text, "\n", `\n`) + fence
}

// Stamp returns a short digest of a prompt, by which to tell later whether anyone has changed it.
func Stamp(prompt string) string {
	return digest.Of(strings.Fields(prompt))[:12]
}
