package config_test

import (
	"slices"
	"strings"
	"testing"

	"autobuild/internal/config"
)

func TestHoldForReviewAsPeopleTypeIt(t *testing.T) {
	c, err := config.Load("c.yml", []byte("hold_for_review: Sensitive, UNMET\r\n"), nil)
	if err != nil || !slices.Equal(c.HoldForReview, []string{"sensitive", "unmet"}) {
		t.Errorf("got %v, %v", c, err)
	}
	for value, want := range map[string]string{
		"dependencies": `c.yml:2: hold_for_review cannot be "dependencies"; did you mean dependency? Use any of`,
		"true":         `c.yml:2: hold_for_review cannot be "true"; use any of unmet, `,
	} {
		_, err := config.Load("c.yml", []byte("\nhold_for_review: [size, "+value+"]"), nil)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", value, err)
		}
	}
}
