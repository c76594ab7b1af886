package main

import (
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"autobuild/backlog/store"
	"autobuild/internal/testkit/world"
)

// expectReceipt asserts on a task's receipt. Lists are joined by commas, and a finding is "TEST KIND ALLOWED-BY".
func expectReceipt(ts *testscript.TestScript, w *world.World, args []string) {
	var shown struct{ Receipt store.Receipt }
	w.JSON(&shown, "show", args[0])
	r := shown.Receipt
	var findings []string
	for _, f := range r.Findings {
		findings = append(findings, f.Test+" "+string(f.Kind)+" "+string(f.AllowedBy))
	}
	fields := map[string][]string{
		"grade": {string(r.Grade)}, "shown_by": {r.ShownBy}, "note": {r.Note}, "runners": r.Runners,
		"passed": {strconv.Itoa(r.Passed)}, "skipped": {strconv.Itoa(r.Skipped)}, "findings": findings,
		"added": r.Added.First, "edited": r.Edited.First, "removed": r.Removed.First, "files": r.Files.First,
	}
	for _, arg := range args[1:] {
		key, want, _ := strings.Cut(arg, "=")
		got, known := fields[key]
		if r.Grade == "" || !known || strings.Join(got, ",") != want {
			ts.Fatalf("%s is not so: %+v", arg, r)
		}
	}
}
