package store

import "testing"

func TestWhatAnAnswerAllows(t *testing.T) {
	named := TestFinding{Kind: TestMissing, Test: "TestA"}
	broad := TestFinding{Kind: CheckBroken, Test: "make test"}
	for name, c := range map[string]struct {
		then func(*Record)
		want [3]Consent // for those two, and for a finding that nobody was asked about
	}{
		"a yes":                {func(*Record) {}, [3]Consent{ByTask, ByTask}},
		"a no":                 {func(r *Record) { r.Inquiry.Outcome = Rejected }, [3]Consent{}},
		"a later session":      {func(r *Record) { r.Sessions++ }, [3]Consent{ByTask}},
		"the task has changed": {func(r *Record) { r.Hash = "new" }, [3]Consent{}},
		"a fresh start":        {(*Record).SetAside, [3]Consent{}},
		"an approval": {
			func(r *Record) { r.Inquiry.Outcome, r.Inquiry.Approved = Rejected, true },
			[3]Consent{ByPerson, ByPerson},
		},
	} {
		r := &Record{}
		r.OpenInquiry([]TestFinding{named, broad}, "")
		r.Inquiry.Outcome = Accepted
		c.then(r)
		found := []TestFinding{named, broad, {Kind: TestMissing, Test: "TestB"}}
		r.ApplyConsent(found)
		if got := [3]Consent{found[0].AllowedBy, found[1].AllowedBy, found[2].AllowedBy}; got != c.want {
			t.Errorf("%s: %q", name, got)
		}
	}
}
