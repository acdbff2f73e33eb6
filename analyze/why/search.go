package why

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/bakeoff/bakeoff/results"
)

// A Search says what was looked for in the transcripts and patches, and in how many trials it was found.
type Search struct {
	Pattern  string `json:"pattern"`
	NMatched int    `json:"n_matched"`
}

const (
	// maxMatches is how many matches are kept of one trial.
	maxMatches = 3
	// matchContext is how many bytes of its line are shown on each side of a match.
	matchContext = 60
)

// search fills in the matches of the trials, which are those of f's rows at places.
func (r *Report) search(ctx context.Context, f *results.Folder, places []int, pattern *regexp.Regexp) error {
	if f.Dir == "" {
		return errors.New("--grep needs stored transcripts; store them first with bakeoff import")
	}
	// Those that cannot be read are among the report's unknowns.
	f.EachRecord(ctx, places, func(place int, record *results.Record) {
		i, _ := slices.BinarySearch(places, place)
		r.Trials[i].Matches = matchesIn(record.Detail, pattern)
	})

	r.Search = &Search{Pattern: pattern.String()}
	matched := map[string]int{}
	for i := range r.Trials {
		t := &r.Trials[i]
		matched[t.Variant] += one(len(t.Matches) > 0)
		r.Search.NMatched += one(len(t.Matches) > 0)
	}
	for i := range r.Variants {
		r.Variants[i].NMatched = new(matched[r.Variants[i].Label])
	}
	return ctx.Err()
}

func matchesIn(d *results.Detail, pattern *regexp.Regexp) []results.Quote {
	var matches []results.Quote
	for _, passage := range d.Passages() {
		at := pattern.FindStringIndex(passage.Text)
		if at == nil {
			continue
		}
		text := passage.Text
		start := max(at[0]-matchContext, strings.LastIndexByte(text[:at[0]], '\n')+1)
		line, _, _ := strings.Cut(text[start:min(len(text), at[0]+2*matchContext)], "\n")
		line = strings.ToValidUTF8(strings.TrimSpace(line), "")
		// A part of the passage would keep all of it in memory.
		matches = append(matches, results.Quote{Text: strings.Clone(line), Place: passage.Place})
		if len(matches) == maxMatches {
			break
		}
	}
	return matches
}
