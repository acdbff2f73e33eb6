package web

import (
	"testing"
	"time"
)

// TreatAsLarge has every campaign checked as a large one is, until the test ends.
func TreatAsLarge(t *testing.T, interval time.Duration) {
	oldMax, oldInterval, oldTick := maxSwept, sweepInterval, clockTick
	maxSwept = 0
	sweepInterval = interval
	clockTick = 50 * time.Millisecond
	t.Cleanup(func() { maxSwept, sweepInterval, clockTick = oldMax, oldInterval, oldTick })
}

// AllowLag sets how old a large campaign's figures may be during a run, until the test ends.
func AllowLag(t *testing.T, lag time.Duration) {
	old := maxLag
	maxLag = lag
	t.Cleanup(func() { maxLag = old })
}

// Settle waits until the changes so far are old enough for an outline.
func Settle() { time.Sleep(2 * clockTick) }

// AwaitNoReport has every campaign's first report made in the background, until the test ends.
// One that nobody asks for keeps its turn for the given time.
func AwaitNoReport(t *testing.T, turn time.Duration) {
	oldMax, oldTurn := maxAwaited, abandonedAfter
	maxAwaited = 0
	abandonedAfter = turn
	t.Cleanup(func() { maxAwaited, abandonedAfter = oldMax, oldTurn })
}
