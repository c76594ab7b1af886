package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"autobuild/internal/proc"
)

const (
	kindGitHub = "github"
	kindGitea  = "gitea"
	// helperTimeout bounds ssh and gh, which only read settings and the keyring.
	helperTimeout = 20 * time.Second
)

// Options says which repository to open.
type Options struct {
	RemoteURL  string              // after git's insteadOf
	Kind       string              // the forge setting: "github", "gitea", or "" to tell from the remote
	Getenv     func(string) string // nil is os.Getenv
	MaxRetries int                 // of each request, after a passing error
}

// site is a repository, the API that serves it and the token meant for that API.
type site struct {
	kind        string
	api         *url.URL
	owner, name string
	token       string
	login       LoginError
}

// Open finds the forge behind a remote and the user's token for it, with no
// request to the forge. It fails with ErrUnknownHost or a *LoginError.
func Open(ctx context.Context, o Options) (Forge, error) {
	s, err := locate(ctx, o)
	if err != nil {
		return nil, err
	}
	if s.token == "" {
		return nil, &s.login
	}
	t := &transport{origin: s.api, retries: o.MaxRetries, login: &LoginError{s.login.Host, "the token was refused; " + s.login.Fix}}
	if s.kind == kindGitea {
		return repo{newGitea(s, t), o.MaxRetries}, nil
	}
	d, err := newGitHub(s, t)
	if err != nil {
		return nil, err
	}
	return repo{d, o.MaxRetries}, nil
}

func locate(ctx context.Context, o Options) (site, error) {
	user := account{o.Getenv}
	if o.Getenv == nil {
		user.getenv = os.Getenv
	}
	if !slices.Contains([]string{"", kindGitHub, kindGitea}, o.Kind) {
		return site{}, fmt.Errorf("forge is %q: use github or gitea", o.Kind)
	}
	r, ok := parseRemote(o.RemoteURL)
	if !ok {
		return site{}, ErrUnknownHost
	}
	kind, err := user.kindOf(r)
	if kind == "" && r.scheme == "ssh" {
		r.host = user.sshHost(ctx, r.host)
		kind, err = user.kindOf(r)
	}
	if kind != "" && o.Kind != "" && kind != o.Kind {
		return site{}, fmt.Errorf("forge is %s, but %s is a %s host: change or remove the setting", o.Kind, r.host, kind)
	}
	switch cmp.Or(kind, o.Kind) {
	case kindGitHub:
		return user.githubSite(ctx, r), nil
	case kindGitea:
		return user.giteaSite(r, o.Kind == kindGitea)
	}
	return site{}, cmp.Or(err, fmt.Errorf("%w: if %s is one, set forge to github or gitea", ErrUnknownHost, r.host))
}

// remote is a remote's URL, less its credentials.
type remote struct {
	scheme      string // http, https or ssh
	host        string // with its port, except for ssh
	prefix      string // the path above the owner
	owner, name string
}

func parseRemote(raw string) (remote, bool) {
	if !strings.Contains(raw, "://") {
		host, path, ok := strings.Cut(raw, ":")
		if !ok || strings.Contains(host, "/") {
			return remote{}, false
		}
		raw = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || strings.HasPrefix(u.Host, "-") {
		return remote{}, false
	}
	r := remote{scheme: u.Scheme, host: webHost(u)}
	switch u.Scheme {
	case "http", "https":
	case "ssh", "git+ssh", "ssh+git":
		r.scheme, r.host = "ssh", u.Hostname()
	default:
		return remote{}, false
	}
	parts := strings.Split(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git"), "/")
	if len(parts) < 3 {
		return remote{}, false
	}
	r.prefix, r.owner, r.name = strings.Join(parts[:len(parts)-2], "/"), parts[len(parts)-2], parts[len(parts)-1]
	return r, true
}

// webHost is a URL's host in the one form that is compared.
func webHost(u *url.URL) string {
	return strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}

// sshHost asks the ssh that git would use which host an alias stands for.
func (a account) sshHost(ctx context.Context, alias string) string {
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	script := cmp.Or(a.getenv("GIT_SSH_COMMAND"), "ssh") + ` -G "$1"`
	out, _ := proc.Output(ctx, proc.Cmd{Argv: []string{"sh", "-c", script, "ssh", alias}})
	for line := range strings.Lines(string(out)) {
		if host, ok := strings.CutPrefix(line, "hostname "); ok {
			return strings.TrimSpace(host)
		}
	}
	return alias
}
