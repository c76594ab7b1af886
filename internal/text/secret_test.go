package text

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestSecretsOf(t *testing.T) {
	got := secretsOf(nil, []string{
		"API_KEY=twelve-bytes",
		"my_token=a-much-longer-secret",
		"SAME_SECRET=twelve-bytes",
		"SHORT_KEY=eleven-byte",
		"KEY_FILE=/home/someone/key",
		"MONKEY=no-secret-at-all",
		"GIT_CONFIG_KEY_0=core.hooksPath",
	})
	if want := []string{"a-much-longer-secret", "twelve-bytes"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRedactorMasksASecretHoweverItIsSplit(t *testing.T) {
	t.Cleanup(func() { hidden.Store(nil) })
	Hide([]string{"TEST_TOKEN=made-up-for-this-test"})
	const input, want = "a made-up-for-this-test b made-up", "a [secret] b made-up"
	if got := Redact(input); got != want {
		t.Errorf("Redact: got %q, want %q", got, want)
	}
	for split := range len(input) {
		var out strings.Builder
		r := &Redactor{To: &out}
		_, firstErr := io.WriteString(r, input[:split])
		_, secondErr := io.WriteString(r, input[split:])
		err := errors.Join(firstErr, secondErr, r.Close())
		if err != nil || out.String() != want {
			t.Errorf("split at %d: got %q, %v; want %q", split, out.String(), err, want)
		}
	}
}
