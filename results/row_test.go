package results

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/quick"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/bakeoff/bakeoff/campaign/figure"
)

// arbitrary returns a value with every field filled at random.
func arbitrary[T any](random *rand.Rand) T {
	value, _ := quick.Value(reflect.TypeFor[T](), random)
	return value.Interface().(T)
}

// arbitraryTrial is filled by reflection, so that it has any field that is added.
func arbitraryTrial(random *rand.Rand) *Trial {
	trial := &Trial{
		Result:  &Result{Outcome: OutcomeSuccess},
		Stats:   new(arbitrary[Stats](random)),
		Calibra: arbitrary[Identity](random),
		Bakeoff: new(arbitrary[Extension](random)),
	}
	for _, kind := range []string{EventLLMCall, EventToolCall, EventLLMCall, EventCompaction} {
		event := arbitrary[Event](random)
		event.Type = kind
		event.Arguments = nil
		trial.Timeline = append(trial.Timeline, event)
	}
	trial.Bakeoff.Format = Format
	trial.Bakeoff.Status = Passed
	trial.Calibra.Task = "task"
	trial.Calibra.Variant = "variant"
	trial.Calibra.Repeat = 0
	return trial
}

var sameRows = cmp.Options{cmp.Comparer(func(a, b Num) bool { return a == b || !a.Known && !b.Known }), cmpopts.EquateEmpty()}

// A getter that needs what the reader skips fails here, and so does a string that
// a row does not copy out of the reader's buffer.
func TestTheQuickReaderGivesTheWholeTrialsRow(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	reader := newRowReader()
	for range 20 {
		trial := arbitraryTrial(random)
		data := must(json.Marshal(trial))
		got, _, err := reader.decode(data)
		check(t, err)
		clear(data)
		if diff := cmp.Diff(trial.Row(), got, sameRows); diff != "" {
			t.Fatal(diff)
		}
	}
}

// A figure that the entry lacks fails here.
func TestASummarysEntryKeepsEveryFigure(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 20 {
		want := arbitraryTrial(random).Row()
		var got Row
		check(t, json.Unmarshal(must(json.Marshal(&want)), &got))
		notInEntry := cmpopts.IgnoreFields(Row{},
			"Fingerprint", "Attempts", "ConfigHash", "Source", "CostReported", "Unsandboxed", "ServedAs", "Examined", "NoPatch", "Suspicions", "Stamp")
		if diff := cmp.Diff(want, got, sameRows, notInEntry); diff != "" {
			t.Fatal(diff)
		}
	}
	for _, entry := range []string{`{"turns":"3"}`, `{"repeat":"0"}`, `{"task":1}`, `{"usage":[]}`, `{"tool_calls_by_name":3}`} {
		if json.Unmarshal([]byte(entry), new(Row)) == nil {
			t.Errorf("%s was accepted", entry)
		}
	}
}

// A field that gob drops fails here.
func TestTheIndexKeepsEveryField(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	written := &listing{dir: t.TempDir()}
	for i := range cacheBatch + 10 {
		row := arbitrary[Row](random)
		if i%2 == 0 {
			row = Row{Verified: new(false), Usage: &Usage{}, Figures: Figures{figure.Cost: Of(0)}}
		}
		row.Stamp = Stamp(i)
		written.files = append(written.files, trialFile{dir: "task", stamp: row.Stamp, loaded: true})
		written.rows = append(written.rows, row)
	}
	written.writeIndex()
	read := &listing{dir: written.dir, files: written.files, rows: make([]Row, len(written.rows))}
	read.readIndex()
	if diff := cmp.Diff(written.rows, read.rows, sameRows); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyLoadAndIndexWritesInAnotherToolsFolder(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "task"), 0o777))
	for repeat := range minUnindexed {
		report := fmt.Appendf(nil, `{"calibra":{"task":"task","variant":"v","repeat":%d}}`, repeat)
		check(t, os.WriteFile(TrialPath(dir, Key{Task: "task", Variant: "v", Repeat: repeat}), report, 0o666))
	}
	must(Load(dir))
	must(LoadAgainst(dir, nil))
	if hasStateDir(dir) {
		t.Fatal("reading made " + stateDir)
	}
	must(LoadAndIndex(dir))
	if _, err := os.Stat(filepath.Join(dir, indexFile)); err != nil {
		t.Error(err)
	}
}
