package verifier

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"autobuild/backlog/store"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// reply is what the model says. It has no field for the outcome, which code works out.
type reply struct {
	Criteria []finding `json:"criteria" jsonschema:"One entry for each numbered criterion."`
	Faults   []fault   `json:"faults" jsonschema:"What is wrong besides. Usually empty."`
}

type finding struct {
	Number   int    `json:"number"`
	Evidence string `json:"evidence" jsonschema:"The file and line that settle it, and what is there."`
	Met      bool   `json:"met"`
}

type fault struct {
	Kind     string `json:"kind"`
	Evidence string `json:"evidence" jsonschema:"The file and line, and what is wrong there."`
}

// faultWords has each kind of fault, in words.
var faultWords = map[string]string{
	"weakened-test":     "a weakened test",
	"stub":              "a stub",
	"unmet-requirement": "an unmet requirement",
}

func shape(s *jsonschema.Schema) {
	s.Properties["faults"].Items.Properties["kind"].Enum = []any{"weakened-test", "stub", "unmet-requirement"}
}

// check demands one finding for each of n criteria, and evidence for everything.
func (r *reply) check(n int) (err error) {
	seen := make([]int, n+1)
	for _, f := range r.Criteria {
		if f.Number < 1 || f.Number > n {
			err = errors.Join(err, fmt.Errorf("there is no criterion %d", f.Number))
			continue
		}
		seen[f.Number]++
		if strings.TrimSpace(f.Evidence) == "" {
			err = errors.Join(err, fmt.Errorf("criterion %d has no evidence", f.Number))
		}
	}
	for number := 1; number <= n; number++ {
		if seen[number] != 1 {
			err = errors.Join(err, fmt.Errorf("criterion %d has %d entries, and needs one", number, seen[number]))
		}
	}
	if slices.ContainsFunc(r.Faults, func(f fault) bool { return strings.TrimSpace(f.Evidence) == "" }) {
		err = errors.Join(err, errors.New("a fault has no evidence"))
	}
	return err
}

// decide accepts work only if every criterion is met and there is no fault.
func (r *reply) decide(v *store.Verification, criteria []string) {
	const maxFaults = 20
	prose := func(s string) string { return text.Head(strings.TrimSpace(text.Plain(s)), 2<<10) }
	var wrong []string
	v.Criteria = make([]store.Criterion, len(criteria))
	unmet := 0
	for _, f := range r.Criteria {
		v.Criteria[f.Number-1] = store.Criterion{Text: criteria[f.Number-1], Met: f.Met, Evidence: prose(f.Evidence)}
		if !f.Met {
			unmet++
		}
	}
	if unmet > 0 {
		wrong = append(wrong, fmt.Sprintf("%d of %d criteria unmet", unmet, len(criteria)))
	}
	for _, f := range r.Faults[:min(len(r.Faults), maxFaults)] {
		v.Faults = append(v.Faults, store.Fault{Kind: f.Kind, Evidence: prose(f.Evidence)})
		if !slices.Contains(wrong, faultWords[f.Kind]) {
			wrong = append(wrong, faultWords[f.Kind])
		}
	}
	v.Outcome = store.Accepted
	if len(wrong) > 0 {
		v.Outcome, v.Reason = store.Rejected, strings.Join(wrong, ", ")
	}
}

// storedFinding is why the verdict in a record keeps its work from the checks. It is nil if there is none that does.
func storedFinding(r *store.Record) *reaper.Finding {
	v := r.Verification
	if r.Cleared() || !r.Verifies() {
		return nil
	}
	switch {
	case v.Outcome == store.Inconclusive && v.Session == r.Sessions:
		return reaper.Find(store.NoVerdict, "the verifier gave no verdict: "+v.Reason)
	case v.Outcome == store.Rejected:
		f := reaper.Find(store.VerifierRejected, "the verifier found "+v.Reason)
		f.Evidence = shortcomings(v)
		return f
	}
	return nil
}

// shortcomings gives each unmet criterion and each fault, with its evidence.
func shortcomings(v store.Verification) (all string) {
	for _, c := range v.Criteria {
		if !c.Met {
			all += "Unmet: " + c.Text + "\n" + c.Evidence + "\n\n"
		}
	}
	for _, fault := range v.Faults {
		all += "Found " + faultWords[fault.Kind] + ":\n" + fault.Evidence + "\n\n"
	}
	return all
}
