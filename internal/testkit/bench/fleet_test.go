package bench

import (
	"fmt"
	"testing"

	"autobuild/internal/testkit/fleettest"
)

// BenchmarkFleet drains the same sleeping agents with one worker, then with four. Each has one slot.
func BenchmarkFleet(b *testing.B) {
	const target = 3.2
	b.Cleanup(fleettest.Stop)
	seconds := func(workers int) float64 {
		f := fleettest.New(b, benchWorld(b))
		f.Config("checks: ['true']", fmt.Sprint("max_parallel: ", workers))
		addTasks(f.World, "t", 12, "sleep 4")
		for i := range workers {
			f.Worker(fmt.Sprint("worker-", i), "--slots=1")
		}
		return drainSeconds(f.World)
	}
	speedUp := seconds(1) / seconds(4)
	b.ReportMetric(speedUp, "speed-up")
	score(b, "Fleet: time of 4 workers ÷ 1", 1/speedUp, 1/target, "x")
}
