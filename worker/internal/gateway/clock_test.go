package gateway

import (
	"testing"
	"testing/synctest"
	"time"
)

// While the machine is frozen, starvation is projected from the last report. The next one takes that back.
func TestAProjectionThatIsTakenBackCostsTheAgentNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var paused, starved time.Duration
		c := &clock{paused: func() time.Duration { return paused }, starved: func() time.Duration { return starved }}
		c.start(0, nil)
		time.Sleep(2100 * time.Millisecond)
		paused = 2 * time.Second
		starved = 1800 * time.Millisecond
		if used, _ := c.read(); used != 0 {
			t.Errorf("on waking, %v are used", used)
		}
		starved = 0
		if used, _ := c.read(); used != 100*time.Millisecond {
			t.Errorf("after the next report, %v are used", used)
		}
	})
}
