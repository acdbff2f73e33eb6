package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// minHeadroom is how far a small heap may grow between garbage collections.
const minHeadroom = 8 << 20

// paceCollector lets the heap grow by a quarter between collections, or by
// minHeadroom if that is more. Go's default of doubling collects a run's small
// heap too often, and nearly doubles the memory of a large analysis.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var pace func(struct{})
	pace = func(struct{}) {
		metrics.Read(live)
		debug.SetGCPercent(max(25, int(100*minHeadroom/max(live[0].Value.Uint64(), minHeadroom/2))))
		runtime.AddCleanup(new(*byte), pace, struct{}{}) // which runs after the next collection
	}
	debug.SetGCPercent(200)
	runtime.AddCleanup(new(*byte), pace, struct{}{})
}
