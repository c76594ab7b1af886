package worktree

import (
	"slices"
	"strings"
	"testing"
)

func TestHowAFailureIsTold(t *testing.T) {
	t.Parallel()
	for want, failure := range map[string]Failure{
		"`make` failed (exit 2)":            {Code: 2},
		"`make` could not start (exit 126)": {Code: 126},
		"`make` could not start (exit 127)": {Code: 127},
		"`make` timed out":                  {Code: 127, TimedOut: true},
		"`make` ran out of memory":          {TimedOut: true, Output: "autobuild: out of memory: a process was killed"},
	} {
		failure.Command = "make"
		if failure.String() != want {
			t.Errorf("got %q, want %q", failure.String(), want)
		}
	}
}

func TestCommandsGetNoMeansToPush(t *testing.T) {
	withheld := strings.Fields("GH_TOKEN GITEA_TOKEN SSH_AUTH_SOCK GIT_CONFIG_KEY_0 GIT_CONFIG_VALUE_7 GIT_DIR")
	for _, name := range append(withheld, "EDITOR") {
		t.Setenv(name, "x")
	}
	env := Environ()
	for _, name := range withheld {
		if slices.Contains(env, name+"=x") {
			t.Errorf("%s is passed on", name)
		}
	}
	if !slices.Contains(env, "EDITOR=x") {
		t.Error("EDITOR is not passed on")
	}
}
