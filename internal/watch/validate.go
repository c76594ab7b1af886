package watch

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"autobuild/integrate/forge/hosts"
	"autobuild/internal/config"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/session/agent"
)

// matches reports whether all of s fits a pattern. Patterns are compiled on use, so other commands do not pay for them.
func matches(pattern, s string) bool {
	return regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString(s)
}

// checkChoices checks the agents and forges against the lists that their own packages keep.
func (c *Config) checkChoices(f *config.File) {
	agents := append(agent.Names(), agent.Replay)
	for i, p := range c.Personalities {
		c.Personalities[i].Agent = choose(f, p.key(), "agent", p.Agent, agents)
	}
	for i, r := range c.Repositories {
		c.Repositories[i].Forge = choose(f, r.key(), "forge", r.Forge, hosts.Kinds())
	}
}

// choose is the rule oneof for a list that no struct tag can hold. It returns the usual spelling of a value.
func choose(f *config.File, section, key, value string, choices []string) string {
	if value == "" {
		return ""
	}
	for _, choice := range choices {
		if keyval.Fold(choice) == keyval.Fold(value) {
			setEntry(f.Entries, section+"."+key, choice)
			return choice
		}
	}
	f.Fail(section+"."+key, "%s cannot be %q; use one of %s", key, text.Head(value, 80), strings.Join(choices, ", "))
	return value
}

// check adds to f the other problems that struct tags cannot describe, and fills in what follows
// from other settings. A relative path starts at dir.
func (c *Config) check(f *config.File, dir string) {
	checkAllow(f, "allow", c.Allow)
	checkSettings(f, "settings", c.Settings)
	for i := range c.Personalities {
		c.Personalities[i].check(f, dir)
	}
	for i := range c.Repositories {
		c.checkRepository(f, &c.Repositories[i], c.Repositories[:i])
	}
	if len(c.Repositories) == 0 {
		f.Fail("repositories", "there is no repository to watch; add one under repositories")
	}
}

func checkName(f *config.File, key, name string) {
	if !matches(`[A-Za-z0-9][\w.-]{0,63}`, name) {
		f.Fail(key, "%q cannot be a name; use up to 64 letters, digits, dashes, dots and underscores", name)
	}
}

// checkAllow also takes the @ off each login.
func checkAllow(f *config.File, key string, allow []string) {
	for i, given := range allow {
		allow[i] = strings.TrimPrefix(strings.TrimSpace(given), "@")
		if !matches(`\w[\w.-]*(\[bot\])?`, allow[i]) {
			f.Fail(key, "%q is not a login; name each person, with commas between, "+
				"since there are no wildcards or teams", given)
		}
	}
}

// checkSettings refuses the project settings that watch decides.
func checkSettings(f *config.File, section string, settings config.Overrides) {
	for _, pair := range settings {
		key, _, _ := strings.Cut(pair, "=")
		instead, own := ownSettings[key]
		switch {
		case own && instead != "":
			f.Fail(section+"."+key, "%s cannot be set here; use %s", key, instead)
		case own:
			f.Fail(section+"."+key, "%s does not apply to watch; remove it", key)
		}
	}
}

func (p *Personality) check(f *config.File, dir string) {
	key := p.key()
	checkName(f, key, p.Name)
	p.TokenFile = absolute(p.TokenFile, dir)
	p.TeaConfig = absolute(p.TeaConfig, dir)

	sources := 0
	for _, source := range []string{p.TokenEnv, p.TokenFile, p.TeaConfig} {
		if source != "" {
			sources++
		}
	}
	if sources != 1 {
		f.Fail(key, "%s needs one of token_env, token_file and tea_config, and has %d", p.Name, sources)
	}
	if p.TokenEnv != "" && !matches(`[A-Z_][A-Z0-9_]*`, p.TokenEnv) { // it may be the token, so it is not quoted
		f.Fail(key+".token_env", "token_env is the name of a variable, in capitals, and not the token itself")
	}
	if p.TeaLogin != "" && p.TeaConfig == "" {
		f.Fail(key+".tea_login", "tea_login needs tea_config, such as ~/.config/tea/config.yml")
	}
	if strings.ContainsAny(p.GitName+p.GitEmail, "<>\n") {
		f.Fail(key, "git_name and git_email are one line each, with no < or >")
	}
}

// absolute expands ~/, and starts a relative path at dir. An empty path stays empty.
func absolute(path, dir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (c *Config) checkRepository(f *config.File, r *Repository, earlier []Repository) {
	key := r.key()
	checkName(f, key, r.Name)
	checkAllow(f, key+".allow", r.Allow)
	checkSettings(f, key+".settings", r.Settings)
	if !f.Given(key + ".allow") {
		r.Allow = c.Allow
	}

	r.URL = strings.TrimSuffix(strings.TrimRight(r.URL, "/"), ".git")
	r.host = repositoryHost(r.URL)
	if r.host == "" {
		f.Fail(key+".url", "%s needs a url such as https://github.com/OWNER/NAME, with no password in it", r.Name)
		return
	}
	r.Forge = cmp.Or(r.Forge, hosts.KindOf(r.URL))
	if r.Forge == "" {
		choices := strings.Join(hosts.Kinds(), "` or `forge: ")
		f.Fail(key+".url", "cannot tell which forge %s is; add `forge: %s`", r.host, choices)
	}

	c.findMembers(f, r)
	for _, other := range earlier {
		r.checkAgainst(f, other)
	}
}

// repositoryHost is the host of a repository's web address, or "" if the address is not one or holds a login.
func repositoryHost(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	web := u.Scheme == "https" || u.Scheme == "http"
	bare := u.User == nil && !strings.ContainsAny(address, "?#")
	hasOwnerAndName := strings.Count(u.Path, "/") >= 2
	if !web || !bare || !hasOwnerAndName {
		return ""
	}
	return strings.ToLower(u.Host)
}

// findMembers looks up the personalities that a repository names.
func (c *Config) findMembers(f *config.File, r *Repository) {
	var names []string
	for _, p := range c.Personalities {
		names = append(names, p.Name)
	}
	for _, name := range r.Personalities {
		p, found := findPersonality(c.Personalities, name)
		if !found {
			f.Fail(r.key()+".personalities", "there is no personality %q; name one of those under personalities: %s",
				name, strings.Join(names, ", "))
			continue
		}
		r.members = append(r.members, p)
	}
	if len(r.Personalities) == 0 {
		f.Fail(r.key(), "%s has no personalities; list those that work on it", r.Name)
	}
}

// checkAgainst refuses a repository that is listed twice, and a token that would go to two hosts.
func (r *Repository) checkAgainst(f *config.File, other Repository) {
	if strings.EqualFold(other.URL, r.URL) {
		f.Fail(r.key()+".url", "%s is the same repository as %s; keep one", r.Name, other.Name)
	}
	if other.host == r.host {
		return
	}
	for _, p := range r.members {
		oneToken := p.TeaConfig == "" // tea keeps one for each host
		if oneToken && slices.Contains(other.Personalities, p.Name) {
			f.Fail(r.key()+".personalities",
				"%s's token would go to both %s and %s; give each forge its own personality",
				p.Name, other.host, r.host)
		}
	}
}
