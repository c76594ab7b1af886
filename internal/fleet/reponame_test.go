package fleet

import (
	"testing"
)

func TestRepoName(t *testing.T) {
	for want, addresses := range map[string][]string{
		"example.com/team/app": {
			"https://example.com/team/app",
			"https://user:secret@Example.com/team/app.git/",
			"git@example.com:team/app.git",
			"ssh://git@example.com:2222/team/app.git",
		},
		"/srv/app":    {"/srv/app.git", "file:///srv/app.git", "../app", "/srv/app/.git"},
		"/srv/a:b/up": {"/srv/a:b/up"},
	} {
		for _, address := range addresses {
			if got := RepoName(address, "/srv/clone"); got != want {
				t.Errorf("RepoName(%q) = %q, want %q", address, got, want)
			}
		}
	}
}
