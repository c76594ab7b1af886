package text

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const mask = "[secret]"

var (
	ownSecrets = sync.OnceValue(func() []string { return secretsOf(nil, os.Environ()) })
	hidden     atomic.Pointer[[]string] // ownSecrets and what Hide has added
)

// secrets are the values to mask, longest first.
func secrets() []string {
	if all := hidden.Load(); all != nil {
		return *all
	}
	return ownSecrets()
}

// Hide has the secrets among these variables masked, like those of our own environment.
func Hide(env []string) {
	for {
		old := hidden.Load()
		all := secretsOf(slices.Clone(secrets()), env)
		if hidden.CompareAndSwap(old, &all) {
			return
		}
	}
}

// secretsOf adds the values of the variables that are named like a secret.
func secretsOf(values, env []string) []string {
	const shortest = 12 // a shorter value is too likely to be an ordinary word
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		isPath := strings.HasPrefix(value, "/")
		isSecret := IsSecretName(name) && len(value) >= shortest && !isPath
		if isSecret && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return values
}

// IsSecretName reports whether an environment variable of this name is likely to hold a secret.
func IsSecretName(name string) bool {
	for word := range strings.SplitSeq(strings.ToUpper(name), "_") {
		switch word {
		case "KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIALS":
			return !strings.HasPrefix(name, "GIT_CONFIG_")
		}
	}
	return false
}

// Redact masks the secrets of our environment in s.
func Redact(s string) string {
	for _, secret := range secrets() {
		s = strings.ReplaceAll(s, secret, mask)
	}
	return s
}

// Redactor is a writer that masks secrets, also those split between two writes.
type Redactor struct {
	To   io.Writer
	held []byte
}

func (r *Redactor) Write(p []byte) (int, error) {
	if len(secrets()) == 0 {
		return r.To.Write(p)
	}
	r.held = append(r.held, p...)
	data := r.held
	for _, secret := range secrets() {
		if bytes.Contains(data, []byte(secret)) {
			data = bytes.ReplaceAll(data, []byte(secret), []byte(mask))
		}
	}
	ready := len(data) - partialSecret(data)
	_, err := r.To.Write(data[:ready])
	r.held = append(r.held[:0], data[ready:]...)
	return len(p), err
}

// partialSecret is the length of the longest end of data that a secret starts with.
func partialSecret(data []byte) int {
	longest := 0
	for _, secret := range secrets() {
		for n := min(len(secret)-1, len(data)); n > longest; n-- {
			if string(data[len(data)-n:]) == secret[:n] {
				longest = n
			}
		}
	}
	return longest
}

// Close writes what was held back as the possible start of a secret.
func (r *Redactor) Close() error {
	_, err := r.To.Write(r.held)
	r.held = nil
	return err
}
