package main_test

import (
	"strings"
	"syscall"
	"testing"
)

const yes = `cost=0.25; reply '{"asked": true, "quote": "Do a", "reason": "It does."}'`

func TestInquiryKilledAtEachStepIsPaidForOnceAndKeepsItsReceipt(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.Config("checks: [sh tests/run.sh]")
	n.Write("price", "old\n")
	n.Write("tests/run.sh", "grep old price\n")
	n.Write("../inquiry.sh", yes)
	n.Task("a", `write price new; write tests/run.sh "grep new price"`)
	n.Commit()
	for _, point := range []string{"verification-begun", "verifier-exited", "verifier-reply-kept", "base-moved"} {
		n.Write("../crash/"+point, "kill")
		n.Run(128+int(syscall.SIGKILL), "run")
	}
	n.Run(0, "run")
	asked := strings.Count(n.Read("../inquiry-starts"), "\n")
	if row := n.Tasks()["a"]; asked != 1 || row.CostUSD != 0.25 || row.State != "done" {
		t.Errorf("asked %d times: %+v", asked, row)
	}
	n.contains(n.Run(0, "status", "--json"), `"grade": "tested"`, `"allowed_by": "task"`, `"quote": "Do a"`)
}
