package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/cli/go-gh/v2/pkg/config"
	"gopkg.in/yaml.v3"

	"autobuild/internal/proc"
)

// account reads the user's logins: the environment, and the files of gh and tea.
type account struct{ getenv func(string) string }

// kindOf names the forge that a host is known to run, if any.
func (a account) kindOf(r remote) (string, error) {
	host := auth.NormalizeHostname(r.host)
	if !auth.IsEnterprise(host) {
		return kindGitHub, nil
	}
	logins, err := a.giteaLogins(r)
	if len(logins) > 0 || host == "codeberg.org" || host == "gitea.com" {
		return kindGitea, nil
	}
	if _, unknown := a.ghHosts().Keys([]string{host}); unknown == nil || strings.EqualFold(a.getenv("GH_HOST"), host) {
		return kindGitHub, nil
	}
	return "", err
}

func (a account) configHome() string {
	return cmp.Or(a.getenv("XDG_CONFIG_HOME"), filepath.Join(a.getenv("HOME"), ".config"))
}

func (a account) ghHosts() *config.Config {
	// Without the file there are no logins.
	data, _ := os.ReadFile(filepath.Join(cmp.Or(a.getenv("GH_CONFIG_DIR"), filepath.Join(a.configHome(), "gh")), "hosts.yml"))
	return config.ReadFromString(cmp.Or(string(data), "{}"))
}

// githubSite looks for a token where gh does, and in the same order.
func (a account) githubSite(ctx context.Context, r remote) site {
	host := auth.NormalizeHostname(r.host)
	s := site{kind: kindGitHub, owner: r.owner, name: r.name, api: &url.URL{Scheme: "https", Host: "api." + host}}
	s.login = LoginError{host, "run `gh auth login --hostname " + host + "`, or set "}
	if auth.IsEnterprise(host) {
		s.api.Host, s.api.Path = host, "/api/v3"
		if ip, _ := netip.ParseAddr(s.api.Hostname()); r.scheme == "http" && (ip.IsLoopback() || s.api.Hostname() == "localhost") {
			s.api.Scheme = "http"
		}
		s.login.Fix += "GH_HOST=" + host + " and GH_ENTERPRISE_TOKEN"
		if meantFor := a.getenv("GH_HOST"); meantFor == "" || strings.EqualFold(meantFor, host) {
			s.token = cmp.Or(a.getenv("GH_ENTERPRISE_TOKEN"), a.getenv("GITHUB_ENTERPRISE_TOKEN"))
		}
	} else {
		s.login.Fix += "GH_TOKEN"
		s.token = cmp.Or(a.getenv("GH_TOKEN"), a.getenv("GITHUB_TOKEN"))
	}
	if s.token == "" {
		s.token, _ = a.ghHosts().Get([]string{host, "oauth_token"})
	}
	if s.token == "" {
		s.token = a.keyringToken(ctx, host)
	}
	s.token = strings.TrimSpace(s.token)
	return s
}

// keyringToken asks gh, here and not through go-gh, so that internal/proc owns and bounds the process.
func (a account) keyringToken(ctx context.Context, host string) string {
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	out, err := proc.Output(ctx, proc.Cmd{
		Argv: []string{cmp.Or(a.getenv("GH_PATH"), "gh"), "auth", "token", "--secure-storage", "--hostname", host},
	})
	if err != nil {
		return ""
	}
	return string(out)
}

type teaLogin struct {
	Name, URL, Token string
	SSHHost          string `yaml:"ssh_host"`
	Default          bool

	api *url.URL
}

// giteaLogins returns the logins that are for a remote's server, the best first.
func (a account) giteaLogins(r remote) ([]teaLogin, error) {
	fromTea, err := a.teaLogins()
	fromEnv := teaLogin{URL: a.giteaURL(), Token: a.giteaToken()}
	var found []teaLogin
	for _, login := range append([]teaLogin{fromEnv}, fromTea...) {
		api, err := url.Parse(strings.TrimRight(login.URL, "/"))
		if err != nil || api.Host == "" {
			continue
		}
		api.User = nil
		matches := webHost(api) == r.host && api.Path == r.prefix
		if r.scheme == "ssh" {
			sshHost := url.URL{Host: login.SSHHost}
			matches = strings.EqualFold(api.Hostname(), r.host) || strings.EqualFold(sshHost.Hostname(), r.host)
		}
		if matches {
			login.api = api
			found = append(found, login)
		}
	}
	return found, err
}

func (a account) giteaURL() string {
	return cmp.Or(a.getenv("GITEA_SERVER_URL"), a.getenv("GITEA_INSTANCE_URL"))
}

func (a account) giteaToken() string { return strings.TrimSpace(a.getenv("GITEA_TOKEN")) }

// teaLogins reads tea's config, with its default login first.
func (a account) teaLogins() ([]teaLogin, error) {
	paths := []string{filepath.Join(a.configHome(), "tea", "config.yml"), filepath.Join(a.getenv("HOME"), ".tea", "tea.yml")}
	if runtime.GOOS == "darwin" {
		paths = slices.Insert(paths, 1, filepath.Join(a.getenv("HOME"), "Library", "Application Support", "tea", "config.yml"))
	}
	for _, path := range paths {
		if logins, err := readTeaLogins(path); !errors.Is(err, fs.ErrNotExist) {
			return logins, err
		}
	}
	return nil, nil
}

func readTeaLogins(path string) ([]teaLogin, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct{ Logins []teaLogin }
	if yaml.Unmarshal(data, &file) != nil { // the parser's message could quote a token
		return nil, fmt.Errorf("%s is not a valid tea config: fix it, or remove it and run `tea login add`", path)
	}
	if i := slices.IndexFunc(file.Logins, func(l teaLogin) bool { return l.Default }); i > 0 {
		file.Logins[0], file.Logins[i] = file.Logins[i], file.Logins[0]
	}
	return file.Logins, nil
}

// giteaSite picks the token for a remote. A GITEA_TOKEN that names no server
// is sent only where the forge setting declares the remote to be Gitea.
func (a account) giteaSite(r remote, declared bool) (site, error) {
	s := site{kind: kindGitea, owner: r.owner, name: r.name, api: &url.URL{Scheme: r.scheme, Host: r.host, Path: r.prefix}}
	if r.scheme == "ssh" {
		s.api.Scheme, s.api.Path = "https", ""
	}
	logins, err := a.giteaLogins(r)
	for _, login := range logins {
		if s.api, s.token = login.api, login.Token; s.token != "" {
			break
		}
	}
	if s.token == "" && declared && a.giteaURL() == "" {
		s.token = a.giteaToken()
	}
	s.login = LoginError{s.api.Host, fmt.Sprintf("run `tea login add`, or set GITEA_SERVER_URL=%s and GITEA_TOKEN", s.api)}
	if s.token == "" {
		return s, err
	}
	return s, nil
}
