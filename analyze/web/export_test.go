package web

import (
	"testing"
	"time"
)

// TreatAsLarge has every campaign checked as a large one is, until the test ends.
func TreatAsLarge(t *testing.T, sweepInterval, maxLag time.Duration) {
	old := usualPace
	usualPace = pace{sweepInterval: sweepInterval, maxLag: maxLag, clockTick: 50 * time.Millisecond}
	t.Cleanup(func() { usualPace = old })
}

// Settle waits until the changes so far are old enough for an outline.
func Settle() { time.Sleep(2 * usualPace.clockTick) }

// AwaitNoReport has every campaign's first report made in the background, until the test ends.
// One that nobody asks for keeps its turn for the given time.
func AwaitNoReport(t *testing.T, turn time.Duration) {
	oldMax, oldTurn := maxAwaited, abandonedAfter
	maxAwaited = 0
	abandonedAfter = turn
	t.Cleanup(func() { maxAwaited, abandonedAfter = oldMax, oldTurn })
}
