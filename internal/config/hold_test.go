package config_test

import (
	"slices"
	"strings"
	"testing"

	"autobuild/internal/config"
	"autobuild/reaper/reasons"
)

func TestHoldForReviewTakesEachKindOfReason(t *testing.T) {
	isHold := func(k config.Key) bool { return k.Name == "hold_for_review" }
	keys := config.Keys()
	if got := keys[slices.IndexFunc(keys, isHold)].Choices; !slices.Equal(got, reasons.Kinds()) {
		t.Errorf("specs.go lists %v, and the kinds are %v", got, reasons.Kinds())
	}
}

func TestHoldForReviewAsPeopleTypeIt(t *testing.T) {
	c, err := config.Load("c.yml", []byte("hold_for_review: Sensitive, UNMET\r\n"), nil)
	if err != nil || !slices.Equal(c.HoldForReview, []string{"sensitive", "unmet"}) {
		t.Errorf("got %v, %v", c, err)
	}
	for value, want := range map[string]string{
		"dependencies": `c.yml:2: hold_for_review cannot be "dependencies"; did you mean dependency? Use any of unmet, `,
		"true":         `c.yml:2: hold_for_review cannot be "true"; use any of unmet, `,
	} {
		_, err := config.Load("c.yml", []byte("\nhold_for_review: [size, "+value+"]"), nil)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", value, err)
		}
	}
}
