package git

import (
	"slices"
	"testing"
	"time"
)

func TestNextPackTakesTheNewestThatFit(t *testing.T) {
	objects := []looseObject{
		{"oldest", 4, time.Unix(1, 0)},
		{"newest", 4, time.Unix(4, 0)},
		{"huge", 100, time.Unix(3, 0)},
		{"older", 4, time.Unix(2, 0)},
	}
	got := nextPack(objects, 10)
	if !slices.Equal(got, []string{"newest", "older"}) {
		t.Errorf("it took %v", got)
	}
}
