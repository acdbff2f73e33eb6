package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// This file alone sets the garbage collector: it does so again after each
// collection, which would undo a setting made anywhere else.
//
// Go lets the heap double between collections, which adds a third to the memory of a
// large analysis. So, unless GOGC is set, the heap may grow by a fixed headroom.

// A pace is a headroom in bytes, and the least and the most that it may be as a percentage of the heap.
type pace struct {
	headroom                uint64
	leastGrowth, mostGrowth int
}

var (
	usualPace = pace{headroom: 8 << 20, leastGrowth: 10, mostGrowth: 100}
	rarePace  = pace{headroom: 48 << 20, leastGrowth: 25, mostGrowth: 400}
)

// leastHeap is the heap that the runtime assumes while the real one is smaller.
const leastHeap = 4 << 20

var (
	// pacing guards currentPace, and keeps a setting that was worked out from the old
	// one from being applied last.
	pacing      sync.Mutex
	currentPace = usualPace
)

// paceCollector applies the rule now, and again after each collection.
func paceCollector() {
	setGrowth()
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// collectRarely suits a command that makes far more garbage than it keeps.
func collectRarely() {
	pacing.Lock()
	currentPace = rarePace
	pacing.Unlock()
	setGrowth()
}

// collectUnder has the collector aim to keep memory under a limit, unless the user
// has set it.
func collectUnder(limit int64) {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit)
	}
}

func setGrowth() {
	if os.Getenv("GOGC") != "" {
		return
	}
	pacing.Lock()
	defer pacing.Unlock()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := max(live[0].Value.Uint64(), leastHeap)
	growth := int(100 * currentPace.headroom / heap)
	debug.SetGCPercent(min(max(growth, currentPace.leastGrowth), currentPace.mostGrowth))
}
