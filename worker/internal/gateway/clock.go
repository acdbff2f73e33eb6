package gateway

import (
	"slices"
	"sync"
	"time"

	"github.com/bakeoff/bakeoff/campaign/crash"
)

// A clock measures the agent's own time: its work, and the model calls that
// were answered. Time that the machine took from it is left out.
//
// While a call is open nobody knows whose time is passing, since a slow answer
// and a hung provider look alike. So the clock runs on, is wound back if the
// time turns out to be the provider's, and expires only when no open call could
// still wind it back under the limit.
//
// Its states, all guarded by mu:
//
//	running   The timer is set for the limit.
//	stopped   stops is above 0, and no time counts.
//	in doubt  used is past the limit, but an open call was made before it. The
//	          clock expires at that call's next sign of an answer, or when it
//	          closes; if the call fails instead, the clock is rewound and runs.
//	expired   expire has been called, with the lock released, and may be again.
type clock struct {
	limit  time.Duration // 0 is none
	expire func()
	// paused and starved are running totals of lost time. The latter may be nil.
	paused, starved func() time.Duration

	mu sync.Mutex
	// used is up to since. It may be below 0 for a while: starved runs ahead of its
	// measurements, and what it takes back must not be charged to the agent.
	used    time.Duration
	since   time.Time
	stops   int
	rewound time.Duration
	marks   []*mark // of the open calls, oldest first
	timer   *time.Timer
	// lastPaused and lastStarved are the totals at since.
	lastPaused, lastStarved time.Duration
}

// A mark is the clock's reading when a call was made.
type mark struct{ used time.Duration }

func (c *clock) start(limit time.Duration, expire func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limit = limit
	c.expire = expire
	c.since = time.Now()
	c.newlyLost()
	if limit > 0 {
		c.timer = time.AfterFunc(limit, func() {
			defer crash.Catch()
			c.check(nil)
		})
	}
}

// advance brings used up to now.
func (c *clock) advance() {
	now := time.Now()
	lost := c.newlyLost()
	if c.stops == 0 {
		c.used += now.Sub(c.since) - lost
	}
	c.since = now
}

// newlyLost returns the time lost since its last call. While a call is open the agent
// waits for the model, so what it has left spinning meanwhile earns it nothing.
func (c *clock) newlyLost() time.Duration {
	paused := c.paused()
	lost := paused - c.lastPaused
	c.lastPaused = paused
	if c.starved == nil {
		return lost
	}
	starved := c.starved()
	if len(c.marks) == 0 {
		lost += starved - c.lastStarved
	}
	c.lastStarved = starved
	return lost
}

func (c *clock) read() (used, rewound time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	return max(0, c.used), c.rewound
}

// check expires the clock if the agent's time is certainly up. The call marked
// by answering, if any, is being answered, so its time is the agent's.
func (c *clock) check(answering *mark) {
	c.mu.Lock()
	c.advance()
	certain := c.used
	if i := slices.IndexFunc(c.marks, func(m *mark) bool { return m != answering }); i >= 0 {
		certain = c.marks[i].used
	}
	running := c.limit > 0 && c.stops == 0
	if running && answering == nil && c.used < c.limit {
		c.timer.Reset(c.limit - c.used)
	}
	c.mu.Unlock()
	if running && certain >= c.limit {
		c.expire()
	}
}

// stop halts the clock until a matching resume.
func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	c.stops++
	if c.timer != nil {
		c.timer.Stop()
	}
}

func (c *clock) resume() {
	c.mu.Lock()
	c.advance()
	c.stops--
	c.mu.Unlock()
	c.check(nil)
}

func (c *clock) open() *mark {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	m := &mark{used: c.used}
	c.marks = append(c.marks, m)
	return m
}

// rewind gives the agent back the time since m.
func (c *clock) rewind(m *mark) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	if c.used-m.used < time.Millisecond { // bookkeeping is no wait
		return
	}
	c.rewound += c.used - m.used
	c.used = m.used
	for _, other := range c.marks {
		other.used = min(other.used, m.used)
	}
}

func (c *clock) close(m *mark) {
	c.mu.Lock()
	c.advance()
	c.marks = slices.DeleteFunc(c.marks, func(other *mark) bool { return other == m })
	c.mu.Unlock()
	c.check(nil)
}
