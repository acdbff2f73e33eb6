package grade

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/bakeoff/bakeoff/campaign/source"
	"github.com/bakeoff/bakeoff/results"
)

// The limits on what one verifier may report.
const (
	MaxScores    = 100
	MaxScoreFile = 64 << 10
)

// parseScores reads a JSON object of numbers, or lines of "name=value".
func parseScores(data []byte) (map[string]float64, error) {
	data, err := io.ReadAll(source.Text(bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	parse := parseScoreLines
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		parse = parseScoreObject
	}
	scores, err := parse(data)
	if len(scores) > MaxScores {
		return nil, fmt.Errorf("more than %d scores", MaxScores)
	}
	return scores, err
}

func parseScoreObject(data []byte) (map[string]float64, error) {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil {
		return nil, err
	}
	scores := map[string]float64{}
	for name, value := range values {
		n, ok := number(string(value))
		if !ok {
			return nil, fmt.Errorf("%.40q is %.40q, which is not a number", name, value)
		}
		scores[name] = n
	}
	return scores, nil
}

func parseScoreLines(data []byte) (map[string]float64, error) {
	scores := map[string]float64{}
	for i, line := range strings.Split(string(data), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		end := strings.IndexAny(line, "=: \t")
		n, ok := number(strings.TrimLeft(line[max(end, 0):], "=: \t"))
		if end < 1 || !ok {
			return nil, fmt.Errorf("line %d, %.60q, is not name=number", i+1, line)
		}
		scores[line[:end]] = n
	}
	return scores, nil
}

// number reads a finite number.
func number(text string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return n, err == nil && results.Of(n).Known
}
