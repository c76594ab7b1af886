package worktree

import (
	"reflect"
	"testing"

	"autobuild/internal/git"
)

func TestWhichFiltersRunOnTheHost(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]bool{
		"":                          true,
		"git-lfs filter-process":    true,
		"git lfs clean -- %f":       true,
		`"/usr/bin/git-crypt" diff`: true,
		`sed -E -e 's/(a)=.*$/\1=/g; /^#/d' -e "s|a/b||"`: true,
		"gzip -9n":                    true,
		"gzip %f":                     false,
		"sort --compress-program=./a": false,
		"sed -f strip.sed":            false,
		"sed s/a/b/e":                 false,
		"sed 's/a/b/;e ./a'":          false,
		"sed s/a/%f/":                 false,
		`sed "s/a/'$(./a)'/"`:         false,
		"./cat":                       false,
		"/repo/bin/git-crypt clean":   false,
		"cat | sh":                    false,
		"cat $(./a)":                  false,
		"git my-alias":                false,
		"python3 -m nbstripout":       false,
		"PATH=. cat":                  false,
	} {
		if got := isTrusted(command, "/repo"); got != want {
			t.Errorf("%q: got %v", command, got)
		}
	}
}

func TestLoginCommandsAreMovedToTheCheckout(t *testing.T) {
	t.Parallel()
	got := settingsFromCheckout("/repo", []git.Setting{
		{Key: "credential.helper", Value: "store"},
		{Key: "credential.https://a.example/b.helper", Value: "!./login"},
		{Key: "core.askpass", Value: "tools/ask"},
		{Key: "user.name", Value: "a/b"},
	})
	want := []git.Setting{
		{Key: "core.askpass", Value: "/repo/tools/ask"},
		{Key: "credential.helper"},
		{Key: "credential.helper", Value: "store"},
		{Key: "credential.https://a.example/b.helper", Value: "!" + commandFrom("/repo", "./login")},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
