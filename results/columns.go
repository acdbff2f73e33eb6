package results

import "math"

// Columns hold rows as flat lists, which gob decodes several times faster than
// structs, with each distinct string once. The same methods put a value in and
// take it out, so the order of the fields is written once.
type columns struct {
	Words   []string
	Ints    []int64
	Figures []float64 // NaN is unknown

	// places finds a string in Words. It is nil while values are taken out.
	places map[string]int
	// ints and figures count the values that have been taken out.
	ints, figures int
	// damaged is set once a value that was asked for is missing or impossible.
	damaged bool
}

func newColumns() *columns { return &columns{places: map[string]int{}} }

func (c *columns) filling() bool { return c.places != nil }

func (c *columns) reset() {
	clear(c.places)
	*c = columns{Words: c.Words[:0], Ints: c.Ints[:0], Figures: c.Figures[:0], places: c.places}
}

// row moves every field of r.
func (c *columns) row(r *Row) {
	for _, s := range [...]*string{
		&r.Task, &r.Variant, (*string)(&r.Status), (*string)(&r.Class), &r.Outcome,
		&r.Fingerprint.Agent, &r.Fingerprint.Grader, &r.ConfigHash, &r.Source,
	} {
		c.word(s)
	}
	for _, n := range [...]*Num{
		&r.Turns, &r.ToolCalls, &r.ToolFailures, &r.Compactions, &r.Guardrails, &r.ReviewRounds,
		&r.LLMTimeS, &r.ToolTimeS, &r.WallTimeS, &r.PromptTokens, &r.CostUSD,
	} {
		c.figure(n)
	}
	integers(c, &r.Repeat, &r.Attempts, &r.Redraws)
	c.flag(&r.SelfReported)
	optional(c, &r.Verified, c.flag)
	optional(c, &r.Usage, func(u *Usage) { integers(c, &u.Input, &u.Output, &u.CacheRead, &u.CacheWrite) })
	list(c, &r.SkillsUsed, c.word)
	list(c, &r.Tools, func(t *ToolUse) {
		c.word(&t.Name)
		integers(c, &t.Succeeded, &t.Failed, &t.Unknown)
	})
	list(c, &r.Scores, func(s *Score) {
		value := Of(s.Value)
		c.word(&s.Name)
		c.figure(&value)
		s.Value = value.Value
	})
}

func integers[T int | int64 | uint64](c *columns, values ...*T) {
	for _, v := range values {
		switch {
		case c.filling():
			c.Ints = append(c.Ints, int64(*v))
		case c.ints < len(c.Ints):
			*v = T(c.Ints[c.ints])
			c.ints++
		default:
			c.damaged = true
		}
	}
}

// below moves a number, which on its way out must be less than limit.
func (c *columns) below(limit, n int) int {
	if integers(c, &n); !c.filling() && (n < 0 || n >= limit) {
		c.damaged, n = true, 0
	}
	return n
}

func (c *columns) figure(n *Num) {
	switch {
	case c.filling() && n.Known:
		c.Figures = append(c.Figures, n.Value)
	case c.filling():
		c.Figures = append(c.Figures, math.NaN())
	case c.figures < len(c.Figures):
		*n = Of(c.Figures[c.figures])
		c.figures++
	default:
		c.damaged = true
	}
}

func (c *columns) word(s *string) {
	if !c.filling() {
		if i := c.below(len(c.Words), 0); !c.damaged {
			*s = c.Words[i]
		}
		return
	}
	i, known := c.places[*s]
	if !known {
		i = len(c.Words)
		c.places[*s], c.Words = i, append(c.Words, *s)
	}
	integers(c, &i)
}

func (c *columns) flag(b *bool) {
	n := 0
	if *b {
		n = 1
	}
	*b = c.below(2, n) == 1
}

func optional[T any](c *columns, p **T, move func(*T)) {
	present := *p != nil
	if c.flag(&present); !present {
		return
	}
	if !c.filling() {
		*p = new(T)
	}
	move(*p)
}

func list[S ~[]T, T any](c *columns, s *S, move func(*T)) {
	if n := c.below(len(c.Ints)-c.ints, len(*s)); !c.filling() && n > 0 {
		*s = make(S, n)
	}
	for i := range *s {
		move(&(*s)[i])
	}
}
