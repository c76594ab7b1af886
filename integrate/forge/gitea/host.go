// Package gitea is the forge.Host for Gitea and Forgejo. It finds logins where tea keeps them.
//
// It is not part of autobuild's library: its names may change in any release.
package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"

	"autobuild/integrate/forge"
)

// Host implements forge.Host.
type Host struct{}

// Kind is "gitea".
func (Host) Kind() string { return "gitea" }

// GuessesEditors is true: Gitea shows that a text has changed, but not who changed it.
func (Host) GuessesEditors() bool { return true }

// TokenVars names the one variable that holds a token.
func (Host) TokenVars() []string { return []string{"GITEA_TOKEN"} }

// Recognize knows the public servers, and those that the user has a login for.
func (Host) Recognize(env forge.Env, r forge.Remote) (forge.Match, error) {
	if host := strings.ToLower(r.Host); host == "codeberg.org" || host == "gitea.com" {
		return forge.PublicHost, nil
	}
	logins, err := loginsFor(env, r)
	if len(logins) > 0 {
		return forge.HasLogin, nil
	}
	return forge.NoMatch, err
}

// Locate picks the token for a remote. A GITEA_TOKEN that names no server
// is sent only where the forge setting declares the remote to be Gitea.
func (Host) Locate(_ context.Context, env forge.Env, r forge.Remote, declared bool) (forge.Site, error) {
	site := forge.Site{API: guessAPI(r), Owner: r.Owner, Name: r.Name}
	logins, teaErr := loginsFor(env, r)
	for _, login := range logins {
		site.API, site.Token = login.api, login.token
		if site.Token != "" {
			break
		}
	}
	fromEnv := envLogin(env)
	if site.Token == "" && declared && fromEnv.URL == "" {
		site.Token = fromEnv.Token
	}
	if site.Token == "" && teaErr != nil {
		return forge.Site{}, teaErr
	}
	site.Login = forge.LoginError{
		Host: site.API.Host,
		Fix:  fmt.Sprintf("run `tea login add`, or set GITEA_SERVER_URL=%s and GITEA_TOKEN", site.API),
	}
	return site, nil
}

// guessAPI is the address of a remote's server, where no login gives it.
func guessAPI(r forge.Remote) *url.URL {
	if r.Scheme == "ssh" {
		return &url.URL{Scheme: "https", Host: r.Host}
	}
	return &url.URL{Scheme: r.Scheme, Host: r.Host, Path: r.Prefix}
}

type login struct {
	api   *url.URL
	token string
}

// loginsFor returns the logins that are for a remote's server, the best first.
// If tea's config cannot be read, the error comes with what the environment holds.
func loginsFor(env forge.Env, r forge.Remote) ([]login, error) {
	fromTea, teaErr := teaLogins(env)
	var found []login
	for _, candidate := range append([]teaLogin{envLogin(env)}, fromTea...) {
		api, err := url.Parse(strings.TrimRight(candidate.URL, "/"))
		if err != nil || api.Host == "" {
			continue
		}
		api.User = nil
		if serves(api, candidate.SSHHost, r) {
			found = append(found, login{api, candidate.Token})
		}
	}
	return found, teaErr
}

// serves reports whether a remote is on the server that has this API and this address for ssh.
func serves(api *url.URL, sshHost string, r forge.Remote) bool {
	if r.Scheme != "ssh" {
		return forge.WebHost(api) == r.Host && api.Path == r.Prefix
	}
	ssh := url.URL{Host: sshHost}
	return strings.EqualFold(api.Hostname(), r.Host) || strings.EqualFold(ssh.Hostname(), r.Host)
}

func envLogin(env forge.Env) teaLogin {
	return teaLogin{
		URL:   cmp.Or(env("GITEA_SERVER_URL"), env("GITEA_INSTANCE_URL")),
		Token: strings.TrimSpace(env("GITEA_TOKEN")),
	}
}

// teaLogins reads the first of tea's config files that exists.
func teaLogins(env forge.Env) ([]teaLogin, error) {
	paths := []string{filepath.Join(env.ConfigHome(), "tea", "config.yml")}
	if runtime.GOOS == "darwin" {
		paths = append(paths, filepath.Join(env("HOME"), "Library", "Application Support", "tea", "config.yml"))
	}
	paths = append(paths, filepath.Join(env("HOME"), ".tea", "tea.yml"))
	for _, path := range paths {
		if logins, err := readTeaLogins(path); !errors.Is(err, fs.ErrNotExist) {
			return logins, err
		}
	}
	return nil, nil
}
