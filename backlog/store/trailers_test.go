package store

import (
	"maps"
	"testing"
)

func TestATitleIsNoTrailer(t *testing.T) {
	got := ParseTrailers("Autobuild-Undo: other\n\nAutobuild-Task: a\nAutobuild-Grade: unchanged\n")
	if !maps.Equal(got, map[string]Trailers{"a": {Grade: Unchanged}}) {
		t.Error(got)
	}
}
