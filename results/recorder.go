package results

import (
	"slices"
	"sync"
	"time"
)

// A Recorder collects the timeline and transcript of one attempt as they
// happen, so that an attempt that is cut short keeps what it had. It is safe
// for concurrent use.
type Recorder struct {
	start time.Time

	mu       sync.Mutex
	events   []Event
	messages []Message
}

// NewRecorder starts the attempt's timeline now.
func NewRecorder() *Recorder { return &Recorder{start: time.Now()} }

// Event records e as having run from start until now.
func (r *Recorder) Event(start time.Time, e Event) {
	e.StartS = Seconds(start.Sub(r.start))
	if !e.DurationS.Known {
		e.DurationS = Seconds(time.Since(start))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, e)
}

// Message appends to the transcript.
func (r *Recorder) Message(m ...Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.messages = append(r.messages, m...)
}

// Timeline returns the events so far.
func (r *Recorder) Timeline() []Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// Transcript returns the messages so far.
func (r *Recorder) Transcript() []Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.messages)
}

// Seconds returns d as it is stored: in seconds, to the microsecond.
func Seconds(d time.Duration) Num { return Of(float64(d.Microseconds()) / 1e6) }
