package results

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"
)

func (t *Trial) makeStorable() {
	t.Bakeoff.Format = Format
	if t.Timeline == nil {
		t.Timeline = []Event{}
	}
	for i := range t.Timeline {
		t.Timeline[i].Arguments = storableArguments(t.Timeline[i].Arguments)
	}
}

// maxArguments bounds a tool call's arguments in the timeline. The transcript
// has them whole.
const maxArguments = 8 << 10

// storableArguments makes sure that nothing a model wrote can keep its trial
// from being encoded.
func storableArguments(raw json.RawMessage) json.RawMessage {
	switch {
	case len(raw) > maxArguments:
		return fmt.Appendf(nil, `{"omitted_bytes":%d}`, len(raw))
	case len(raw) == 0 || json.Valid(raw) && utf8.Valid(raw):
		return raw
	default:
		quoted, _ := json.Marshal(string(raw)) // a string always encodes
		return quoted
	}
}

func encodeJSON(w io.Writer, v any, indent string) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	return enc.Encode(v)
}
