// Package hosts lists the forges that autobuild knows, and opens the one behind a remote.
//
// To add a forge, write a package that implements forge.Host, and add it to the list here.
//
// It is not part of autobuild's library: its names may change in any release.
package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/gitea"
	"autobuild/integrate/forge/github"
	"autobuild/internal/proc"
)

// all is the list of forges. If the user has logins of two kinds for one server, the later kind wins.
var all = []forge.Host{
	github.Host{},
	gitea.Host{},
}

// Kinds returns the values that the forge setting can have.
func Kinds() []string {
	var kinds []string
	for _, host := range all {
		kinds = append(kinds, host.Kind())
	}
	return kinds
}

// byKind returns nil for an unknown kind.
func byKind(kind string) forge.Host {
	for _, host := range all {
		if host.Kind() == kind {
			return host
		}
	}
	return nil
}

// Open finds the forge behind a remote and the user's token for it, with no
// request to the forge. It fails with forge.ErrUnknownHost or a *forge.LoginError.
func Open(ctx context.Context, o forge.Options) (forge.Forge, error) {
	host, site, err := locate(ctx, o)
	if err != nil {
		return nil, err
	}
	return forge.New(host, site, o.MaxRetries)
}

// OpenAsUser is Open for the repository's issues too.
func OpenAsUser(ctx context.Context, o forge.Options) (forge.Tracker, error) {
	host, site, err := locate(ctx, o)
	if err != nil {
		return nil, err
	}
	if site.Token == "" {
		return nil, &site.Login
	}
	return forge.NewTracker(host, site)
}

// OpenTracker opens the repository at an HTTP remote with this token and no other login.
// fix says what to do if the token is refused.
func OpenTracker(ctx context.Context, remoteURL, kind, token, fix string) (forge.Tracker, error) {
	if token == "" {
		return nil, errors.New("the token is empty")
	}
	host, site, err := locate(ctx, forge.Options{RemoteURL: remoteURL, Kind: kind, Getenv: onlyToken(token)})
	if err != nil {
		return nil, err
	}
	site.Login.Fix = fix
	return forge.NewTracker(host, site)
}

// onlyToken is the environment of a user who has this token, and no files of logins.
func onlyToken(token string) forge.Env {
	vars := map[string]string{"HOME": os.DevNull}
	for _, host := range all {
		for _, name := range host.TokenVars() {
			vars[name] = token
		}
	}
	return func(name string) string { return vars[name] }
}

// KindOf tells the forge behind an HTTP remote from its host and the user's logins, or is "".
func KindOf(remoteURL string) string {
	remote, ok := forge.ParseRemote(remoteURL)
	if !ok {
		return ""
	}
	host, _ := recognize(os.Getenv, remote) // a login that cannot be read tells nothing
	if host == nil {
		return ""
	}
	return host.Kind()
}

// GuessesEditors reports whether a kind of forge names all who could have edited a post, and not who did.
func GuessesEditors(kind string) bool {
	host := byKind(kind)
	return host != nil && host.GuessesEditors()
}

// locate picks the forge for a remote, and has it find the API and the token.
func locate(ctx context.Context, o forge.Options) (forge.Host, forge.Site, error) {
	env := o.Getenv
	if env == nil {
		env = os.Getenv
	}
	choices := strings.Join(Kinds(), " or ")
	declared := byKind(o.Kind)
	if o.Kind != "" && declared == nil {
		return nil, forge.Site{}, fmt.Errorf("forge is %q: use %s", o.Kind, choices)
	}
	remote, ok := forge.ParseRemote(o.RemoteURL)
	if !ok {
		return nil, forge.Site{}, forge.ErrUnknownHost
	}

	host, err := recognize(env, remote)
	if host == nil && remote.Scheme == "ssh" {
		remote.Host = resolveAlias(ctx, env, remote.Host)
		host, err = recognize(env, remote)
	}
	switch {
	case host == nil && declared == nil:
		unknown := fmt.Errorf("%w: if %s is one, set forge to %s", forge.ErrUnknownHost, remote.Host, choices)
		return nil, forge.Site{}, cmp.Or(err, unknown)
	case host == nil:
		host = declared
	case declared != nil && host.Kind() != o.Kind:
		return nil, forge.Site{}, fmt.Errorf("forge is %s, but %s is a %s host: change or remove the setting",
			o.Kind, remote.Host, host.Kind())
	}
	site, err := host.Locate(ctx, env, remote, declared != nil)
	return host, site, err
}

// recognize returns the forge that a remote's server is known to run. If there is
// none it returns nil, with the error of a login that could not be read.
func recognize(env forge.Env, remote forge.Remote) (forge.Host, error) {
	var found forge.Host
	var unreadable error
	for _, host := range all {
		match, err := host.Recognize(env, remote)
		if match == forge.PublicHost {
			return host, nil
		}
		if match == forge.HasLogin {
			found = host
		}
		unreadable = cmp.Or(unreadable, err)
	}
	if found == nil {
		return nil, unreadable
	}
	return found, nil
}

// resolveAlias asks the ssh that git would use which host an alias stands for.
func resolveAlias(ctx context.Context, env forge.Env, alias string) string {
	ctx, cancel := context.WithTimeout(ctx, forge.HelperTimeout)
	defer cancel()
	script := cmp.Or(env("GIT_SSH_COMMAND"), "ssh") + ` -G "$1"`
	// If ssh fails it names no host, and the alias stands.
	out, _ := proc.Output(ctx, proc.Cmd{Argv: []string{"sh", "-c", script, "ssh", alias}})
	for line := range strings.Lines(string(out)) {
		if host, ok := strings.CutPrefix(line, "hostname "); ok {
			return strings.TrimSpace(host)
		}
	}
	return alias
}
