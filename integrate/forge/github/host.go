// Package github is the forge.Host for github.com and GitHub Enterprise. It finds logins where gh keeps them.
//
// It is not part of autobuild's library: its names may change in any release.
package github

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/cli/go-gh/v2/pkg/config"

	"autobuild/integrate/forge"
	"autobuild/internal/proc"
)

// Host implements forge.Host.
type Host struct{}

// Kind is "github".
func (Host) Kind() string { return "github" }

// GuessesEditors is false: GitHub records who made each edit.
func (Host) GuessesEditors() bool { return false }

// TokenVars names the variables for github.com and for a server of one's own.
func (Host) TokenVars() []string { return []string{"GH_TOKEN", "GH_ENTERPRISE_TOKEN"} }

// Recognize knows GitHub's own addresses, and the servers that gh is set up for.
func (Host) Recognize(env forge.Env, r forge.Remote) (forge.Match, error) {
	host := auth.NormalizeHostname(r.Host)
	if !auth.IsEnterprise(host) {
		return forge.PublicHost, nil
	}
	_, err := ghHosts(env).Keys([]string{host})
	listed := err == nil
	if listed || strings.EqualFold(env("GH_HOST"), host) {
		return forge.HasLogin, nil
	}
	return forge.NoMatch, nil
}

// Locate looks for a token where gh does, and in the same order.
func (Host) Locate(ctx context.Context, env forge.Env, r forge.Remote, _ bool) (forge.Site, error) {
	host := auth.NormalizeHostname(r.Host)
	variables := "GH_TOKEN"
	if auth.IsEnterprise(host) {
		variables = "GH_HOST=" + host + " and GH_ENTERPRISE_TOKEN"
	}
	return forge.Site{
		API:   apiURL(r.Scheme, host),
		Owner: r.Owner,
		Name:  r.Name,
		Token: strings.TrimSpace(findToken(ctx, env, host)),
		Login: forge.LoginError{Host: host, Fix: "run `gh auth login --hostname " + host + "`, or set " + variables},
	}, nil
}

// apiURL uses HTTPS whatever the remote does, unless the token would not leave this machine.
func apiURL(remoteScheme, host string) *url.URL {
	if !auth.IsEnterprise(host) {
		return &url.URL{Scheme: "https", Host: "api." + host}
	}
	api := &url.URL{Scheme: "https", Host: host, Path: "/api/v3"}
	if remoteScheme == "http" && isLoopback(api.Hostname()) {
		api.Scheme = "http"
	}
	return api
}

func isLoopback(hostname string) bool {
	if ip, err := netip.ParseAddr(hostname); err == nil {
		return ip.IsLoopback()
	}
	return hostname == "localhost"
}

func findToken(ctx context.Context, env forge.Env, host string) string {
	if token := envToken(env, host); token != "" {
		return token
	}
	if token, err := ghHosts(env).Get([]string{host, "oauth_token"}); err == nil && token != "" {
		return token
	}
	return keyringToken(ctx, env, host)
}

func envToken(env forge.Env, host string) string {
	if !auth.IsEnterprise(host) {
		return cmp.Or(env("GH_TOKEN"), env("GITHUB_TOKEN"))
	}
	if meantFor := env("GH_HOST"); meantFor != "" && !strings.EqualFold(meantFor, host) {
		return ""
	}
	return cmp.Or(env("GH_ENTERPRISE_TOKEN"), env("GITHUB_ENTERPRISE_TOKEN"))
}

// ghHosts reads gh's file of logins.
func ghHosts(env forge.Env) *config.Config {
	dir := cmp.Or(env("GH_CONFIG_DIR"), filepath.Join(env.ConfigHome(), "gh"))
	// Without the file there are no logins.
	data, _ := os.ReadFile(filepath.Join(dir, "hosts.yml"))
	return config.ReadFromString(cmp.Or(string(data), "{}"))
}

// keyringToken asks gh, here and not through go-gh, so that internal/proc owns and bounds the process.
func keyringToken(ctx context.Context, env forge.Env, host string) string {
	ctx, cancel := context.WithTimeout(ctx, forge.HelperTimeout)
	defer cancel()
	gh := cmp.Or(env("GH_PATH"), "gh")
	out, err := proc.Output(ctx, proc.Cmd{Argv: []string{gh, "auth", "token", "--secure-storage", "--hostname", host}})
	if err != nil { // gh is not installed, or has no token
		return ""
	}
	return string(out)
}
