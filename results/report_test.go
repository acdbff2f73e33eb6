package results

import (
	"encoding/json"
	"math/rand"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A scan reads every file into one buffer. The trial is filled by reflection, so
// a string that a row does not copy out of that buffer fails here.
func TestARowOutlivesItsFile(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 20 {
		trial := Trial{
			Stats: new(arbitrary[Stats](random)), Bakeoff: new(arbitrary[Extension](random)), Calibra: arbitrary[Identity](random),
			Result: &Result{Outcome: OutcomeSuccess},
		}
		trial.Bakeoff.Format, trial.Bakeoff.Status = Format, Passed
		trial.Calibra.Task, trial.Calibra.Variant, trial.Calibra.Repeat = "task", "variant", 0
		data := must(json.Marshal(&trial))
		want, _, err := decodeRow(append([]byte(nil), data...), interner{})
		check(t, err)
		got, _, _ := decodeRow(data, interner{})
		clear(data)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	}
}
