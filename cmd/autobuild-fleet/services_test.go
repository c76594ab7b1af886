package main

import (
	"testing"

	"autobuild/internal/testkit/tools"
)

func TestAWorkerStartsServicesForSessionsAndChecks(t *testing.T) {
	tools.Path(t, "busybox")
	const ask = `busybox wget -Y off -qO- "http://127.0.0.1:$SERVICE_PORT/a.txt"`
	f := newFleet(t, `services: ['busybox httpd -f -p "$HOST:$PORT"']`, `checks: ['test -n "$WORKER" && `+ask+`']`)
	f.Task("a", "write a.txt; "+ask+" || report BLOCKED")
	f.Commit()
	f.Worker("w1")
	f.Run(0, "run")
	f.landed("a")
}
