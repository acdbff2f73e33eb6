package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"

	fastjson "github.com/goccy/go-json"
	"github.com/sourcegraph/conc/stream"

	"github.com/bakeoff/bakeoff/analyze"
)

// JSON writes any document as indented JSON. A summary has its own layout: see
// Summary.
func JSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// summaryJSON writes summary.json. Its long lists come last with one entry to a
// line, which keeps it small, easy to diff and never whole in memory.
func summaryJSON(w io.Writer, s *analyze.Summary) error {
	var head bytes.Buffer
	err := JSON(&head, struct {
		*analyze.Summary
		Tasks       []analyze.Task       `json:"tasks,omitempty"`
		Comparisons []analyze.Comparison `json:"comparisons,omitempty"`
		Trials      []analyze.Trial      `json:"trials,omitempty"`
	}{Summary: s})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // keeps the first error for Flush
	_, _ = out.Write(bytes.TrimSuffix(head.Bytes(), []byte("\n}\n")))
	err = errors.Join(list(out, "tasks", s.Tasks), list(out, "comparisons", s.Comparisons), list(out, "trials", s.Trials))
	_, _ = out.WriteString("\n}\n")
	return errors.Join(err, out.Flush())
}

// list writes one more field, encoding batches of its entries in parallel.
func list[T any](out *bufio.Writer, key string, entries []T) (err error) {
	_, _ = out.WriteString(",\n  \"" + key + "\": [")
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	batches, skip := stream.New().WithMaxGoroutines(runtime.GOMAXPROCS(0)), len(",")
	for batch := range slices.Chunk(entries, 256) {
		batches.Go(func() stream.Callback {
			buffer := buffers.Get().(*bytes.Buffer)
			encoder := fastjson.NewEncoder(buffer)
			encoder.SetEscapeHTML(false)
			for i := range batch {
				buffer.WriteString(",\n    ")
				if failure := encoder.Encode(&batch[i]); failure != nil {
					return func() { err = failure }
				}
				buffer.Truncate(buffer.Len() - len("\n"))
			}
			return func() {
				_, _ = out.Write(buffer.Bytes()[skip:])
				skip = 0
				buffer.Reset()
				buffers.Put(buffer)
			}
		})
	}
	batches.Wait()
	if len(entries) > 0 {
		_, _ = out.WriteString("\n  ")
	}
	_ = out.WriteByte(']')
	return err
}
