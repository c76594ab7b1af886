package store

import "testing"

func TestWhatAnAnswerAllows(t *testing.T) {
	asked := TestFinding{Kind: TestBroken, Test: "TestA", Version: "1"}
	rewritten := TestFinding{Kind: TestBroken, Test: "TestA", Version: "2"}
	other := TestFinding{Kind: TestMissing, Test: "TestB"}
	approve := func(r *Record) { r.Inquiry.Outcome, r.Inquiry.Approved = Rejected, true }
	for name, c := range map[string]struct {
		then func(*Record)
		want [3]Consent // for those three
	}{
		"a yes":                {func(*Record) {}, [3]Consent{ByTask, ByTask, ByTask}},
		"an approval":          {approve, [3]Consent{ByPerson, ByPerson, ByPerson}},
		"a no":                 {func(r *Record) { r.Inquiry.Outcome = Rejected }, [3]Consent{}},
		"a later session":      {func(r *Record) { r.Sessions++ }, [3]Consent{ByTask}},
		"a later question":     {func(r *Record) { r.OpenInquiry([]TestFinding{other}, "") }, [3]Consent{ByTask}},
		"the task has changed": {func(r *Record) { r.Hash = "new" }, [3]Consent{}},
		"a fresh start":        {(*Record).SetAside, [3]Consent{}},
	} {
		r := &Record{}
		r.OpenInquiry([]TestFinding{asked}, "")
		r.Inquiry.Outcome = Accepted
		c.then(r)
		found := []TestFinding{asked, rewritten, other}
		r.ApplyConsent(found)
		if got := [3]Consent{found[0].AllowedBy, found[1].AllowedBy, found[2].AllowedBy}; got != c.want {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestHowLongANoStands(t *testing.T) {
	asked := TestFinding{Kind: TestBroken, Test: "TestA", Version: "1"}
	rewritten := TestFinding{Kind: TestBroken, Test: "TestA", Version: "2"}
	for name, c := range map[string]struct {
		then   func(*Record)
		found  TestFinding
		stands bool
	}{
		"the same work":        {func(*Record) {}, asked, true},
		"on a newer base":      {func(r *Record) { r.Work, r.Sessions = "new", 2 }, asked, true},
		"another version":      {func(*Record) {}, rewritten, false},
		"the task has changed": {func(r *Record) { r.Hash = "new" }, asked, false},
		"a new note":           {func(r *Record) { r.Notes = []string{"Change it."} }, asked, false},
		"a review asks for it": {func(r *Record) { r.Session.For.Cause = ChangesAsked }, asked, false},
		"nobody was asked":     {func(r *Record) { r.Inquiry.Outcome = Inconclusive }, asked, false},
	} {
		r := &Record{}
		r.OpenInquiry([]TestFinding{asked}, "")
		r.Inquiry.Outcome = Rejected
		c.then(r)
		if got := r.WasRefused([]TestFinding{c.found}); got != c.stands {
			t.Errorf("%s: the no stands: %v", name, got)
		}
	}
}
