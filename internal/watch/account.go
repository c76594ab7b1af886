package watch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/gitea"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/event"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

// account is a personality, logged in to one repository.
type account struct {
	forge.Tracker
	Personality
	token string
	login string // "" until accountWithLogin has asked the forge
}

// readToken reads the personality's token for a repository, and has it masked in all output.
func (p Personality) readToken(remote string) (string, error) {
	token, err := p.readTokenSource(remote)
	token = strings.TrimSpace(token)
	if err == nil && !matches(`[[:graph:]]+`, token) {
		err = fmt.Errorf("put it, and nothing else, in %s", p.tokenSource())
	}
	if err != nil {
		return "", fmt.Errorf("%s has no token: %w", p.Name, err)
	}
	text.Hide([]string{"TOKEN=" + token})
	return token, nil
}

func (p Personality) readTokenSource(remote string) (string, error) {
	switch {
	case p.TeaConfig != "":
		return gitea.TeaToken(p.TeaConfig, p.TeaLogin, remote)
	case p.TokenFile != "":
		data, err := os.ReadFile(p.TokenFile)
		token, _ := keyval.Decode(data) // readToken refuses text that is no token
		return token, err
	}
	return os.Getenv(p.TokenEnv), nil
}

// tokenSource says where the token is kept, for a message.
func (p Personality) tokenSource() string { return cmp.Or(p.TokenFile, p.TeaConfig, "$"+p.TokenEnv) }

// reader is the account through which the repository is read.
func (r *repo) reader(ctx context.Context) (account, error) { return r.account(ctx, r.members[0]) }

// account logs a personality in, with no request to the forge.
func (r *repo) account(ctx context.Context, p Personality) (account, error) {
	r.accountsMu.Lock()
	defer r.accountsMu.Unlock()
	a, err := r.cachedAccount(ctx, p)
	if err != nil {
		return account{}, err
	}
	return *a, nil
}

// accountWithLogin is like account, and also asks the forge, once for each token, whose it is.
func (r *repo) accountWithLogin(ctx context.Context, p Personality) (account, error) {
	r.accountsMu.Lock()
	defer r.accountsMu.Unlock()
	a, err := r.cachedAccount(ctx, p)
	if err != nil {
		return account{}, err
	}
	if a.login != "" {
		return *a, nil
	}
	a.login, err = a.Whoami(ctx)
	if err != nil {
		return account{}, err
	}
	if containsLogin(r.Allow, a.login) {
		r.say(event.Warning, wholeRepo, "%s is %s's account, so it starts nothing although it is in allow; "+
			"give each personality an account of its own", a.login, p.Name)
	}
	return *a, nil
}

// cachedAccount reads the token each time, so a new one needs no restart. The caller holds accountsMu.
func (r *repo) cachedAccount(ctx context.Context, p Personality) (*account, error) {
	token, err := p.readToken(r.URL)
	if err != nil {
		return nil, err
	}
	if a := r.accounts[p.Name]; a != nil && a.token == token {
		return a, nil
	}
	fix := "put a valid one for " + p.Name + " in " + p.tokenSource()
	tracker, err := hosts.OpenTracker(ctx, r.URL, r.Forge, token, fix)
	if err != nil {
		return nil, err
	}
	a := &account{Tracker: tracker, Personality: p, token: token}
	r.accounts[p.Name] = a
	return a, nil
}

// rules needs the login of each of the repository's own personalities.
// Those of other repositories on its host are added if they can be had.
func (r *repo) rules(ctx context.Context) (rules, error) {
	logins := map[string]string{}
	for _, other := range r.w.repos {
		if other.host != r.host {
			continue
		}
		for _, p := range other.members {
			if logins[p.Name] != "" {
				continue
			}
			a, err := r.accountWithLogin(ctx, p)
			if err == nil {
				logins[p.Name] = a.login
			} else if other == r {
				return rules{}, err
			}
		}
	}
	return rules{r.Repository, logins}, nil
}
