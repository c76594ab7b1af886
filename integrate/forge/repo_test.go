package forge

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"
)

// fakeDriver answers from its fields. A method that it lacks panics.
type fakeDriver struct {
	Driver
	pr                PR
	styles            map[Style]bool
	checks            []Check
	reviews, comments []Feedback
	mergeErr          error
	mergedAs          Style
}

func (d *fakeDriver) PR(context.Context, int) (PR, error) { return d.pr, nil }

func (d *fakeDriver) Styles(context.Context) (map[Style]bool, error) { return d.styles, nil }

func (d *fakeDriver) Checks(context.Context, string) ([]Check, error) { return d.checks, nil }

func (d *fakeDriver) Reviews(context.Context, int) ([]Feedback, error) { return d.reviews, nil }

func (d *fakeDriver) Comments(context.Context, int) ([]Feedback, error) { return d.comments, nil }

func (d *fakeDriver) CanWrite(_ context.Context, login string) (bool, error) {
	if login == "ann" {
		return true, nil
	}
	return false, ErrNotFound
}

func (d *fakeDriver) Merge(_ context.Context, _ int, _ string, style Style) error {
	d.mergedAs = style
	return d.mergeErr
}

func TestMergeDecision(t *testing.T) {
	open := PR{State: StateOpen, HeadSHA: "tested"}
	for _, c := range []struct {
		name     string
		pr       PR
		wanted   Style
		mergeErr error
		sent     Style
		want     error
	}{
		{"allowed style", open, Rebase, nil, Rebase, nil},
		{"other style", open, Merge, nil, Squash, nil},
		{"refused for now", open, "", &StatusError{Code: 405}, Squash, ErrNotYet},
		{"lost a race", open, "", &StatusError{Code: 409}, Squash, ErrNotYet},
		{"merged by another", PR{State: StateMerged, HeadSHA: "tested"}, "", nil, "", ErrMerged},
		{"closed", PR{State: StateClosed, HeadSHA: "tested"}, "", nil, "", ErrClosed},
		{"pushed to", PR{State: StateOpen, HeadSHA: "other"}, "", nil, "", ErrHeadMoved},
		{"held", PR{State: StateOpen, HeadSHA: "tested", Held: "a draft"}, "", nil, "", ErrNotYet},
	} {
		d := &fakeDriver{pr: c.pr, styles: map[Style]bool{Squash: true, Rebase: true}, mergeErr: c.mergeErr}
		err := repo{driver: d}.Merge(t.Context(), 1, "tested", c.wanted)
		if !errors.Is(err, c.want) || d.mergedAs != c.sent {
			t.Errorf("%s: sent %q, got %v; want %q, %v", c.name, d.mergedAs, err, c.sent, c.want)
		}
	}
}

func TestCITakesTheWorstState(t *testing.T) {
	passed, pending := Check{State: CIPassed}, Check{State: CIPending}
	a, z := Check{Name: "a", State: CIFailed}, Check{Name: "z", State: CIFailed}
	for _, c := range []struct {
		checks []Check
		want   CI
	}{
		{nil, CI{State: CINone}},
		{[]Check{passed}, CI{State: CIPassed}},
		{[]Check{pending, passed}, CI{State: CIPending}},
		{[]Check{z, pending, a, passed}, CI{State: CIFailed, Failed: []Check{a, z}}},
	} {
		got, err := repo{driver: &fakeDriver{checks: c.checks}}.CI(t.Context(), "sha")
		if err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v: got %+v, %v", c.checks, got, err)
		}
	}
}

func TestOnlyTheLastVerdictAsksForChanges(t *testing.T) {
	d := &fakeDriver{
		reviews: []Feedback{
			{ID: "overruled", Author: "bob", Time: time.Unix(1, 0), Review: 1, Verdict: true, AsksChanges: true},
			{ID: "approval", Author: "bob", Time: time.Unix(2, 0), Review: 2, Verdict: true, Writer: true},
			{ID: "request", Author: "ann", Time: time.Unix(3, 0), Review: 3, Verdict: true, AsksChanges: true},
			{ID: "its line", Author: "ann", Time: time.Unix(3, 0), Review: 3},
			{ID: "remark", Author: "ann", Time: time.Unix(4, 0), Review: 4},
		},
		comments: []Feedback{{ID: "comment", Author: "eve", Time: time.Unix(0, 0)}},
	}
	all, err := repo{driver: d}.Feedback(t.Context(), 1)
	var got []string
	for _, f := range all {
		got = append(got, fmt.Sprintf("%s asks=%t writer=%t", f.ID, f.AsksChanges, f.Writer))
	}
	want := []string{
		"comment asks=false writer=false",
		"overruled asks=false writer=true",
		"approval asks=false writer=true",
		"request asks=true writer=true",
		"its line asks=true writer=true",
		"remark asks=false writer=true",
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefused(t *testing.T) {
	for _, c := range []struct {
		err  error
		want bool
	}{
		{fmt.Errorf("post: %w", &StatusError{Code: 422}), true},
		{&StatusError{Code: 429}, false},
		{&StatusError{Code: 500}, false},
		{&TemporaryError{Err: &StatusError{Code: 403}}, false},
		{errors.New("no route"), false},
	} {
		if got := Refused(c.err); got != c.want {
			t.Errorf("%v: got %t", c.err, got)
		}
	}
}
