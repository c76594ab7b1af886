package agent

import (
	"slices"
	"strings"
	"testing"
)

// A new agent that leaves one of these out would fail only later, in doctor, a sandbox or a review.
func TestEveryAgentIsFullyDeclared(t *testing.T) {
	for _, a := range All() {
		if a.Name == Shell {
			continue
		}
		required := map[string]string{
			"Title":           a.Title,
			"install":         a.install,
			"Profile.Install": a.Profile.Install,
			"Profile.KeyVars": a.Profile.KeyVars,
		}
		for field, value := range required {
			if value == "" {
				t.Errorf("%s has no %s", a.Name, field)
			}
		}
		if a.Profile.access == nil {
			t.Errorf("%s has no Profile.access, so it cannot reach its model from a sandbox", a.Name)
		}
		if a.Profile.HasLogin() != (a.Profile.File != "") {
			t.Errorf("%s needs both Profile.Folder and Profile.File, or neither", a.Name)
		}
		moves := a.Profile.FolderVar
		isItsOwn := moves != "" && !strings.HasPrefix(moves, "XDG_")
		if isItsOwn && !slices.Contains(a.PathVars, moves) {
			t.Errorf("%s: %s is not among its PathVars", a.Name, moves)
		}
		for _, name := range a.ProjectFiles {
			if name != strings.ToLower(name) {
				t.Errorf("%s: the project file %s is not in lower case", a.Name, name)
			}
		}
	}
}

func TestCanAnswer(t *testing.T) {
	for name, want := range map[string]bool{"claude": true, Shell: true, "openhands": false, Replay: false} {
		if got := mustGet(t, name).CanAnswer(); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestChoices(t *testing.T) {
	for names, want := range map[string]string{"": "", "a": "a", "a b": "a or b", "a b c": "a, b or c"} {
		if got := Choices(strings.Fields(names)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
