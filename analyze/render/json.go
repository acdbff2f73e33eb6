package render

import (
	"encoding/json"
	"io"
)

// JSON writes any document as indented JSON. A summary has its own layout: see
// Summary.
func JSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
