package results

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"github.com/google/go-cmp/cmp"
)

// A scan reads every file into one buffer. The trial is filled by reflection, so
// a string that a row does not copy out of that buffer fails here.
func TestARowOutlivesItsFile(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 20 {
		trial := Trial{Stats: &Stats{}, Bakeoff: &Extension{}, Result: &Result{Outcome: OutcomeSuccess}}
		for _, part := range []any{trial.Stats, trial.Bakeoff, &trial.Calibra} {
			value, _ := quick.Value(reflect.TypeOf(part).Elem(), random)
			reflect.ValueOf(part).Elem().Set(value)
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
