package record

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzStream requires that bare NaN and Infinity become null, that no string is
// touched, and that neither depends on where the reads fall.
func FuzzStream(f *testing.F) {
	for _, seed := range []string{"", "NaN", `\`, `\"Infinity\\`, `"-Infinity`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted, _ := json.Marshal(text)
		input := "[NaN," + string(quoted) + ",-1e-3,-Infinity," + string(quoted) + ",Infinity]"
		want := "[null," + string(quoted) + ",-1e-3,null," + string(quoted) + ",null]"
		for _, r := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			if got, err := NewStream("", r).Raw(); string(got) != want {
				t.Fatalf("got %s (%v), want %s", got, err, want)
			}
		}
	})
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	for start, fill := range map[string]endless{`{"a": "`: 'x', `{"a": `: '[', `[`: '\n'} {
		s := NewStream("f", io.MultiReader(strings.NewReader(start), fill))
		err := s.Explain(s.Each(func() error { return nil }))
		if at, ok := errors.AsType[*Error](err); !ok || !errors.Is(err, ErrLimit) && !strings.Contains(at.Error(), "depth") {
			t.Errorf("%s: %v", start, err)
		}
	}
}
