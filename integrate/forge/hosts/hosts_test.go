package hosts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autobuild/integrate/forge"
	"autobuild/internal/testkit/tools"
)

// home makes a user with logins in gh, its keyring and tea, and two ssh aliases.
func home(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		".config/gh/hosts.yml": "ghe.example:\n  oauth_token: from-gh\nkeyring.example:\n  user: me\n",
		".config/tea/config.yml": `logins:
- {name: old, url: "https://tea.example", token: not-default}
- {name: work, url: "https://tea.example/", token: from-tea, ssh_host: "ssh.tea.example:2222", default: true}
- {name: lan, url: "http://lan.example:3000/git", token: from-lan}
`,
		"broken/tea/config.yml": "logins: secret",
		"gh":                    "#!/bin/sh\n[ \"$5\" = keyring.example ] && echo from-keyring\n",
		"ssh_config":            "Host work\n  HostName ssh.github.com\nHost brew\n  HostName tea.example\n",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func options(dir, remote, kind, env string) forge.Options {
	vars := map[string]string{
		"HOME": dir, "GH_PATH": filepath.Join(dir, "gh"), "GIT_SSH_COMMAND": `ssh -F "` + dir + `/ssh_config"`,
	}
	for entry := range strings.FieldsSeq(env) {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = strings.ReplaceAll(value, "~", dir)
	}
	return forge.Options{RemoteURL: remote, Kind: kind, Getenv: func(name string) string { return vars[name] }}
}

const everyToken = "GH_TOKEN=dotcom GH_ENTERPRISE_TOKEN=enterprise GITEA_TOKEN=gitea "

type lookup struct{ remote, kind, env, want string }

func expectSites(t *testing.T, lookups []lookup) {
	t.Helper()
	dir := home(t)
	for _, c := range lookups {
		host, site, err := locate(t.Context(), options(dir, c.remote, c.kind, c.env))
		if err != nil {
			t.Errorf("%s with %q: %v", c.remote, c.env, err)
			continue
		}
		got := fmt.Sprint(host.Kind(), " ", site.API, " ", site.Token)
		if got != c.want || site.Owner != "o" || site.Name != "r" {
			t.Errorf("%s with %q: got %q for %s/%s; want %q", c.remote, c.env, got, site.Owner, site.Name, c.want)
		}
	}
}

func TestEachHostGetsItsOwnToken(t *testing.T) {
	const (
		dotcom    = "github https://api.github.com dotcom"
		otherHost = everyToken + "GH_HOST=other.example"
		teaServer = everyToken + "GITEA_SERVER_URL=https://tea.example"
		codeberg  = everyToken + "GITEA_INSTANCE_URL=https://codeberg.org"
	)
	expectSites(t, []lookup{
		{"https://github.com/o/r.git", "", everyToken, dotcom},
		{"http://me:secret@WWW.GitHub.com/o/r/", "", everyToken, dotcom},
		{"git@github.com:o/r.git", "", everyToken, dotcom},
		{"ssh://git@ssh.github.com:443/o/r.git", "", everyToken, dotcom},
		{"https://github.com:443/o/r", "", "GITHUB_TOKEN=dotcom", dotcom},
		{"https://github.com/o/r", "", "GH_ENTERPRISE_TOKEN=enterprise", "github https://api.github.com "},
		{"https://acme.ghe.com/o/r", "", everyToken, "github https://api.acme.ghe.com dotcom"},
		{"git@ghe.example:o/r", "", "GH_TOKEN=dotcom", "github https://ghe.example/api/v3 from-gh"},
		{"http://ghe.example/o/r", "", everyToken, "github https://ghe.example/api/v3 enterprise"},
		{"https://ghe.example/o/r", "", otherHost, "github https://ghe.example/api/v3 from-gh"},
		{"https://other.example/o/r", "", otherHost, "github https://other.example/api/v3 enterprise"},
		{"https://keyring.example/o/r", "", "", "github https://keyring.example/api/v3 from-keyring"},
		{"http://127.0.0.1:81/o/r.git", "github", everyToken, "github http://127.0.0.1:81/api/v3 enterprise"},
		{"https://new.example/o/r", "github", "GH_TOKEN=dotcom", "github https://new.example/api/v3 "},

		{"https://tea.example/o/r", "", everyToken, "gitea https://tea.example from-tea"},
		{"http://tea.example/o/r", "gitea", everyToken, "gitea https://tea.example from-tea"},
		{"ssh://git@ssh.tea.example:2222/o/r.git", "", "", "gitea https://tea.example from-tea"},
		{"http://lan.example:3000/git/o/r", "", "", "gitea http://lan.example:3000/git from-lan"},
		{"git@lan.example:o/r", "", "", "gitea http://lan.example:3000/git from-lan"},
		{"https://tea.example/o/r", "", teaServer + "/", "gitea https://tea.example gitea"},
		{"https://codeberg.org/o/r", "", everyToken, "gitea https://codeberg.org "},
		{"https://codeberg.org/o/r", "", codeberg, "gitea https://codeberg.org gitea"},
		{"https://new.example/o/r", "gitea", teaServer, "gitea https://new.example "},

		// With logins of both kinds, Gitea's wins, except at GitHub's own address.
		{"https://tea.example/o/r", "", "GH_HOST=tea.example", "gitea https://tea.example from-tea"},
		{"https://github.com/o/r", "", everyToken + "GITEA_SERVER_URL=https://github.com", dotcom},
		// A broken config of tea does not hide a login of gh.
		{
			"https://other.example/o/r", "", otherHost + " XDG_CONFIG_HOME=~/broken",
			"github https://other.example/api/v3 enterprise",
		},
	})
}

func TestUnknownSSHHostsAreLookedUpAsAliases(t *testing.T) {
	tools.Path(t, "ssh")
	expectSites(t, []lookup{
		{"work:o/r", "", everyToken, "github https://api.github.com dotcom"},
		{"git@brew:o/r.git", "", "", "gitea https://tea.example from-tea"},
		{"git@new.example:o/r", "gitea", everyToken, "gitea https://new.example gitea"},
	})
}

func TestOpenRefuses(t *testing.T) {
	dir := home(t)
	for _, remote := range []string{
		"", "/srv/o/r.git", "../o/r", "./a:o/r", "file:///srv/o/r",
		"https://github.com/r", "ssh://-oProxyCommand=x/o/r",
		"https://me:secret@gitlab.example/o/r", "git@gitlab.example:o/r", "https://github.com.example/o/r",
		"https://github.com@elsewhere.example/o/r", "https://tea.example:8443/o/r",
	} {
		_, err := Open(t.Context(), options(dir, remote, "", everyToken))
		if !errors.Is(err, forge.ErrUnknownHost) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want ErrUnknownHost", remote, err)
		}
	}
	for _, c := range []struct {
		remote, kind, env, want string
		login                   bool
	}{
		{"https://github.com/o/r", "", "", "gh auth login --hostname github.com", true},
		{"https://codeberg.org/o/r", "", everyToken, "GITEA_SERVER_URL=https://codeberg.org and GITEA_TOKEN", true},
		{"https://github.com/o/r", "gitea", everyToken, "github.com is a github host", false},
		{"https://github.com/o/r", "gitlab", everyToken, "use github or gitea", false},
		{"https://tea.example/o/r", "", "XDG_CONFIG_HOME=~/broken", "config.yml is not a valid tea config", false},
	} {
		_, err := Open(t.Context(), options(dir, c.remote, c.kind, c.env))
		_, login := errors.AsType[*forge.LoginError](err)
		if err == nil || login != c.login || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.remote, err, c.want)
		}
	}
}

func TestGuessesEditors(t *testing.T) {
	for kind, want := range map[string]bool{"github": false, "gitea": true, "": false} {
		if got := GuessesEditors(kind); got != want {
			t.Errorf("%q: got %t, want %t", kind, got, want)
		}
	}
}

func TestATrackersTokenIsUsedOnEveryKindOfHost(t *testing.T) {
	for _, kind := range Kinds() {
		o := forge.Options{RemoteURL: "https://new.example/o/r", Kind: kind, Getenv: onlyToken("given")}
		if _, site, err := locate(t.Context(), o); err != nil || site.Token != "given" {
			t.Errorf("%s: got token %q, %v", kind, site.Token, err)
		}
	}
}

func TestKindOf(t *testing.T) {
	t.Setenv("HOME", home(t))
	unset := []string{"XDG_CONFIG_HOME", "GH_CONFIG_DIR", "GH_HOST", "GITEA_SERVER_URL", "GITEA_INSTANCE_URL"}
	for _, name := range unset {
		t.Setenv(name, "")
	}
	for remote, want := range map[string]string{
		"https://github.com/o/r":   "github",
		"https://ghe.example/o/r":  "github",
		"https://codeberg.org/o/r": "gitea",
		"https://tea.example/o/r":  "gitea",
		"https://new.example/o/r":  "",
		"https://-bad.example/o/r": "",
	} {
		if got := KindOf(remote); got != want {
			t.Errorf("%s: got %q, want %q", remote, got, want)
		}
	}
}
