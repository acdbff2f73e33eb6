package grade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/bakeoff/bakeoff/campaign"
	"github.com/bakeoff/bakeoff/worker/sandbox"
)

// maxMeasuredFile is the largest file that a metric reads.
const maxMeasuredFile = 16 << 20

// NeedsBox reports whether a metric looks at more than the answer.
func NeedsBox(m *campaign.Metric) bool { return m.File != "" || len(m.Command.Args) > 0 }

// Measure applies a metric's check to the answer or to its file, and returns 1
// if it holds and 0 if not. A command that succeeds and prints only a number
// gives that number. The note says why a check did not hold, if that is not plain.
func Measure(ctx context.Context, box *sandbox.Box, m *campaign.Metric, answer string, env []string, limit time.Duration) (value float64, note string, err error) {
	subject := []byte(answer)
	if m.File != "" {
		if subject, err = box.ReadFile(ctx, m.File, maxMeasuredFile); ctx.Err() != nil {
			return 0, "", ctx.Err()
		} else if missing, ok := errors.AsType[*fs.PathError](err); ok {
			return 0, missing.Error(), nil // leaving no such file is the agent's doing
		}
	}
	switch {
	case m.Regex != "":
		matched, err := regexp.Match(m.Regex, subject)
		return point(matched), "", err
	case m.SchemaText != "":
		schema, err := m.CompileSchema()
		if err != nil {
			return 0, "", err
		}
		var document any
		if err = json.Unmarshal([]byte(Unfence(string(subject))), &document); err == nil {
			err = schema.Validate(document)
		}
		if err != nil {
			return 0, fmt.Sprintf("%.300s", err), nil
		}
		return 1, "", nil
	}
	r, err := run(ctx, box, "metric "+m.Name, sandbox.Command{Args: m.Command.Args, Env: env, Stdin: subject, Reveal: reveal(m.Command.Files...), Timeout: limit})
	if n, printed := number(string(r.Stdout)); err == nil && r.OK() && printed {
		return n, "", nil
	} else if err == nil && !r.OK() {
		note = strings.TrimSpace(fmt.Sprintf("it %s. %.300s", r, r.Stderr))
	}
	return point(err == nil && r.OK()), note, err
}

func point(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// Unfence removes the Markdown code fence in which models wrap a whole answer.
func Unfence(text string) string {
	text = strings.TrimSpace(text)
	if first, rest, ok := strings.Cut(text, "\n"); ok && strings.HasPrefix(first, "```") && strings.HasSuffix(rest, "```") {
		return strings.TrimSuffix(rest, "```")
	}
	return text
}
