package results

import (
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// arbitrary returns a value with every field filled at random.
func arbitrary[T any](random *rand.Rand) T {
	value, _ := quick.Value(reflect.TypeFor[T](), random)
	return value.Interface().(T)
}

// The rows are filled by reflection, so a field that the index forgets fails here.
func TestColumnsKeepEveryField(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	want, in := make([]Row, 50), newColumns()
	for i := range want {
		want[i] = arbitrary[Row](random)
		in.row(&want[i])
	}
	got, out := make([]Row, len(want)), &columns{Words: in.Words, Ints: in.Ints, Figures: in.Figures}
	for i := range got {
		out.row(&got[i])
	}
	sameFigure := cmp.Comparer(func(a, b Num) bool { return a == b || !a.Known && !b.Known })
	if diff := cmp.Diff(want, got, sameFigure, cmpopts.EquateEmpty()); diff != "" || out.damaged {
		t.Errorf("damaged: %v\n%s", out.damaged, diff)
	}
	if out.row(new(Row)); !out.damaged {
		t.Error("a row came out that was never put in")
	}
}

func FuzzColumns(f *testing.F) {
	f.Add([]byte{0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0, 127, 255})
	f.Fuzz(func(t *testing.T, data []byte) {
		c := &columns{Words: []string{"word"}, Figures: make([]float64, len(data))}
		for _, b := range data {
			c.Ints = append(c.Ints, int64(int8(b)))
		}
		var r Row
		if c.row(&r); !c.damaged && r.Task != "word" {
			t.Errorf("the task is %q", r.Task)
		}
	})
}
