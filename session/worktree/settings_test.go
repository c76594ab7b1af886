package worktree

import (
	"reflect"
	"testing"
)

func TestWhichGitSettingsAWorktreeGets(t *testing.T) {
	t.Parallel()
	const name = "[user]\nname = \"A \\\"B\\\"\"\n"
	for _, tt := range []struct {
		scope, entry string
		want         gitSettings
	}{
		{"global", "user.name\nA \"B\"", gitSettings{confined: name}},
		{"local", "user.name\nA \"B\"", gitSettings{confined: name, local: name}},
		{"worktree", "rerere.enabled", gitSettings{local: "[rerere]\nenabled = \"true\"\n"}},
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
