package forge

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"path/filepath"
	"time"
)

// Host is a kind of forge: how to tell its servers, find the user's token for one, and talk to it.
// Each is a package below this one, and a line in the list of package hosts.
type Host interface {
	// Kind is its name in the forge setting.
	Kind() string
	// Recognize says, without asking the server, whether a remote is on this kind of forge.
	// An error says why a login could not be read. It is shown only if no host recognizes the remote.
	Recognize(env Env, r Remote) (Match, error)
	// Locate finds a remote's API and the user's token for it, which may be "".
	// declared says that the forge setting names this kind.
	Locate(ctx context.Context, env Env, r Remote, declared bool) (Site, error)
	// TokenVars names the variables that, with the kind declared, make Locate use a token for any remote.
	TokenVars() []string
	// NewDriver makes a driver that sends every request through transport.
	NewDriver(site Site, transport http.RoundTripper) (Driver, error)
	// GuessesEditors reports whether Post.Editors names all who could have edited a post, and not who did.
	GuessesEditors() bool
}

// Match is how sure a Host is that a remote is on its kind of forge. A greater one is surer.
type Match int

// The degrees of Match.
const (
	NoMatch    Match = iota
	HasLogin         // the user has a login for that server
	PublicHost       // it is a well-known address, such as github.com
)

// HelperTimeout bounds ssh and gh, which only read settings and the keyring.
const HelperTimeout = 20 * time.Second

// Env reads a variable of the user's environment.
type Env func(name string) string

// ConfigHome is the folder that the user's programs keep their settings in.
func (env Env) ConfigHome() string {
	return cmp.Or(env("XDG_CONFIG_HOME"), filepath.Join(env("HOME"), ".config"))
}

// Options says which repository to open.
type Options struct {
	RemoteURL  string // after git's insteadOf
	Kind       string // the forge setting: a Host's Kind, or "" to tell from the remote
	Getenv     Env    // nil is os.Getenv
	MaxRetries int    // of each request, after a passing error
}

// Site is a repository, the API that serves it and the token meant for that API.
type Site struct {
	API         *url.URL
	Owner, Name string
	Token       string
	// Login tells the user how to get a token.
	Login LoginError
}

// New opens a site, with no request to it. Without a token it fails with a *LoginError.
func New(host Host, site Site, retries int) (Forge, error) {
	if site.Token == "" {
		return nil, &site.Login
	}
	driver, err := host.NewDriver(site, newTransport(site, retries))
	if err != nil {
		return nil, err
	}
	return repo{driver, retries}, nil
}

// NewTracker opens a site's issues and pull requests, with no request to it.
func NewTracker(host Host, site Site) (Tracker, error) {
	const retries = 2
	transport := newTransport(site, retries)
	transport.noRedirects = true
	driver, err := host.NewDriver(site, transport)
	if err != nil {
		return nil, err
	}
	return tracker{repo{driver, retries}}, nil
}
