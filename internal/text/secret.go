package text

import "autobuild/internal/secret"

// Hide has the secrets among these variables masked, like those of our own environment.
func Hide(env []string) { secret.Learn(env) }

// IsSecretName reports whether an environment variable of this name is likely to hold a secret.
func IsSecretName(name string) bool { return secret.IsName(name) }

// Redact masks the secrets in s.
func Redact(s string) string { return secret.Mask(s) }
