package git

import "testing"

func TestTooOld(t *testing.T) {
	for version, want := range map[string]bool{
		"git version 1.40.0":                 true,
		"git version 2.9.5":                  true,
		"git version 2.38.5":                 true,
		"git version 2.39.0":                 false,
		"git version 2.39.3 (Apple Git-146)": false,
		"git version 3.0.0-rc0":              false,
		"something else":                     false,
	} {
		if tooOld(version) != want {
			t.Errorf("tooOld(%q) is not %v", version, want)
		}
	}
}
