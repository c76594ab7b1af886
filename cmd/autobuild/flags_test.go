package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"autobuild/internal/status"
)

func TestParseTimeout(t *testing.T) {
	t.Parallel()
	for written, want := range map[string]time.Duration{
		"90":   90 * time.Second,
		"0.5":  time.Second / 2,
		"10m":  10 * time.Minute,
		"0":    0,
		"-1h":  0,
		"soon": 0,
	} {
		got, err := parseTimeout(written)
		if got != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %v, %v", written, got, err)
		}
	}
}

func TestTheDetachedCommandDoesNotDetachAgain(t *testing.T) {
	t.Parallel()
	got := withoutDetach([]string{"run", "--detach", "a", "--detach=true", "--wait"})
	if !slices.Equal(got, []string{"run", "a", "--wait"}) {
		t.Errorf("got %q", got)
	}
}

func TestChooseAttempt(t *testing.T) {
	t.Parallel()
	d := &status.Detail{Sessions: []status.Attempt{{Number: 2}, {Number: 3}}}
	if got, err := chooseAttempt(d, nil); err != nil || got.Number != 3 {
		t.Errorf("by default: got %d, %v", got.Number, err)
	}
	if got, err := chooseAttempt(d, new(2)); err != nil || got.Number != 2 {
		t.Errorf("by number: got %d, %v", got.Number, err)
	}
	if _, err := chooseAttempt(d, new(1)); !isRefusal(err) || !strings.Contains(err.Error(), "from 2 to 3") {
		t.Errorf("out of range: got %v", err)
	}
}

func TestFirstArgumentNamesTheTask(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"show a":             "a",
		"retry --note n b c": "b",
		"retry --failed":     "",
		"answer a yes":       "a",
		"status":             "",
	} {
		k, err := newParser(&cli{})
		if err != nil {
			t.Fatal(err)
		}
		command, err := k.Parse(strings.Fields(line))
		if err != nil {
			t.Fatal(err)
		}
		if got := firstArgument(command.Selected()); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
