package record

import (
	"bufio"
	"bytes"
)

// pythonJSON reads JSON as Python writes it, turning a bare NaN or Infinity
// into null. On the way it counts lines, and charges each object to the piece
// being read, since an empty one is far larger decoded than written.
type pythonJSON struct {
	in                *bufio.Reader
	piece             *Pieces
	pending           string
	inString, escaped bool
	lines             int
}

func (p *pythonJSON) Read(out []byte) (int, error) {
	if p.pending != "" {
		n := copy(out, p.pending)
		p.pending = p.pending[n:]
		return n, nil
	}
	if _, err := p.in.Peek(1); err != nil {
		return 0, err
	}
	text, _ := p.in.Peek(min(len(out), p.in.Buffered()))
	n := p.plain(text)
	if n == 0 && len(text) > 0 {
		ahead, _ := p.in.Peek(len("-Infinity"))
		for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
			if bytes.HasPrefix(ahead, []byte(word)) {
				_, _ = p.in.Discard(len(word))
				p.pending = "null"
				return p.Read(out)
			}
		}
		n = 1
	}
	n, err := p.in.Read(out[:n])
	p.lines += bytes.Count(out[:n], []byte("\n"))
	return n, err
}

// plain returns how much of text comes before anything that may be a bare word.
func (p *pythonJSON) plain(text []byte) int {
	const objectCost = 128
	for i := 0; i < len(text); {
		if p.inString {
			i += p.skipString(text[i:])
			continue
		}
		switch text[i] {
		case '"':
			p.inString = true
		case '{':
			p.piece.Charge(objectCost)
		case 'N', 'I':
			return i
		case '-':
			if i+1 == len(text) || text[i+1] == 'I' {
				return i
			}
		}
		i++
	}
	return len(text)
}

// skipString passes over the inside of a string, as far as the next quote.
func (p *pythonJSON) skipString(text []byte) int {
	if p.escaped {
		p.escaped = false
		return 1
	}
	end := bytes.IndexByte(text, '"')
	if end < 0 {
		p.escaped = endsInEscape(text)
		return len(text)
	}
	p.inString = endsInEscape(text[:end])
	return end + 1
}

func endsInEscape(text []byte) bool {
	i := len(text)
	for i > 0 && text[i-1] == '\\' {
		i--
	}
	return (len(text)-i)%2 == 1
}
