package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// Go lets the heap double between garbage collections. That collects a run's
// small heap too often, and nearly doubles the memory of a large analysis. So,
// unless GOGC is set, the heap may grow by 10% or by a fixed headroom,
// whichever is more.
const (
	usualHeadroom = 8 << 20
	largeHeadroom = 48 << 20
	// leastHeap is the heap that the runtime assumes while the real one is smaller.
	leastHeap = 4 << 20
)

var headroom atomic.Uint64

// paceCollector applies the rule now, and again after each collection.
func paceCollector() {
	setGrowth()
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// collectRarely suits a command that makes far more garbage than it keeps.
func collectRarely() {
	headroom.Store(largeHeadroom)
	setGrowth()
}

func setGrowth() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(10, int(100*max(headroom.Load(), usualHeadroom)/max(live[0].Value.Uint64(), leastHeap))))
}
