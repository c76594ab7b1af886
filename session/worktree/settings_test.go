package worktree

import (
	"reflect"
	"strings"
	"testing"

	"autobuild/internal/git"
)

func TestWhichGitSettingsAWorktreeGets(t *testing.T) {
	t.Parallel()
	const name = "[user]\nname = \"A \\\"B\\\"\"\n"
	const rerere = "[rerere]\nenabled = \"true\"\n"
	for _, tt := range []struct {
		scope, entry string
		want         gitSettings
	}{
		{"global", "user.name\nA \"B\"", gitSettings{confined: name}},
		{"local", "user.name\nA \"B\"", gitSettings{confined: name, local: name}},
		{"worktree", "rerere.enabled", gitSettings{confined: rerere, local: rerere}},
		{"local", "remote.a.b.url\nx", gitSettings{local: "[remote \"a.b\"]\nurl = \"x\"\n"}},
		{"local", "http.extraheader\nAuthorization: x", gitSettings{}},
		{"local", "core.hookspath\n~/hooks", gitSettings{hooks: "/home/u/hooks"}},
		{"global", "core.excludesfile\n~/ignore", gitSettings{ignores: "/home/u/ignore"}},
		{"global", "core.excludesfile\nrelative", gitSettings{}},
		{
			"global", "filter.crypt.clean\nx",
			gitSettings{confined: "[filter \"crypt\"]\nclean = \"x\"\n", filters: []string{"crypt"}},
		},
	} {
		var got gitSettings
		got.add(tt.scope, tt.entry, "/home/u")
		got.all = nil
		if !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s %q: got %+v, want %+v", tt.scope, tt.entry, got, tt.want)
		}
	}
}

func TestASandboxGetsNoSecretAddressOrCommandAmongGitsSettings(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]bool{
		`secrets.patterns https://internal\.corp`: true,
		"hooks.allowsecret false":                 true,
		"core.whitespace tab-in-indent":           true,
		"github.oauthtoken abc":                   false,
		"jira.password abc":                       false,
		"user.signingkey abc":                     false,
		"review.target https://u:p@a.example/b":   false,
		"review.target git@a.example:b":           false,
		"tool.https://u@a.example.mode fast":      false,
		"commit.gpgsign true":                     false,
		"diff.a.textconv show":                    false,
		"alias.up !deploy":                        false,
		"merge.a.name A":                          false,
		"merge.conflictstyle diff3":               true,
		"core.editor vi":                          false,
	} {
		key, value, _ := strings.Cut(entry, " ")
		if got := suitsSandbox("global", git.Setting{Key: key, Value: value}); got != want {
			t.Errorf("%s: got %v", entry, got)
		}
	}
}
