package groom

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/request/plan"
)

func TestFindingsThatEndATaskComeFirst(t *testing.T) {
	r := review{
		Checks:      []string{" go test ./store "},
		Questions:   []string{"Which\nformat?"},
		TooBig:      "It has three parts.",
		DuplicateOf: &link{ID: " b "},
		AlreadyDone: "store.go has it.",
	}
	var got []string
	for _, f := range r.findings() {
		got = append(got, string(f.Kind)+":"+f.Question+strings.Join(f.Values, ","))
	}
	want := []string{
		"already-done:", "duplicate:b", "too-big:" + scopeQuestion, "unclear:Which format?", "check:go test ./store",
	}
	if !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestAWordForNothingIsNoFinding(t *testing.T) {
	r := review{AlreadyDone: "No.", TooBig: "false", Questions: []string{"N/A", " "}, DuplicateOf: &link{}}
	if found := r.findings(); len(found) > 0 {
		t.Errorf("%+v", found)
	}
}

func TestAProposedCheckCanBeReadWhole(t *testing.T) {
	fault := func(check string) error {
		return listFault([]string{check}, []string{"make"}, plan.ValidCheck, "shell")
	}
	if err := fault("make test"); err != nil {
		t.Error(err)
	}
	if err := fault("make"); !errors.Is(err, errMoot) {
		t.Errorf("a check that it has already: %v", err)
	}
	for _, check := range []string{"a\nb", "a\rb", "a \x1b[8mb", "a \u202eb", strings.Repeat("a", longestValue+1)} {
		if err := fault(check); err == nil || errors.Is(err, errMoot) {
			t.Errorf("%.20q: %v", check, err)
		}
	}
}
