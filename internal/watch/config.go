package watch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"autobuild/integrate/forge/gitea"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/config"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/packaging"
)

const configVersion = 1

// The roles of a personality.
const (
	roleImplement = "implement"
	roleReview    = "review"
)

// Config is watch.yml. It holds no token, only where to find one.
type Config struct {
	Version        int      `yaml:"version" default:"1" validate:"min=1"`
	Allow          []string `yaml:"allow" split:"commas"`
	Sandbox        string   `yaml:"sandbox" default:"bubblewrap" validate:"oneof=none bubblewrap docker podman"`
	PollSeconds    int      `yaml:"poll_seconds" default:"60" validate:"min=1,max=86400"`
	MaxSessions    int      `yaml:"max_sessions" default:"2" validate:"min=1,max=1024"`
	JobBudgetUSD   float64  `yaml:"job_budget_usd" default:"10" validate:"min=0.01"`
	DailyBudgetUSD float64  `yaml:"daily_budget_usd" default:"50" validate:"min=0.01"`
	DailyJobs      int      `yaml:"daily_jobs" default:"50" validate:"min=1"`
	KeepDays       int      `yaml:"keep_days" default:"30" validate:"min=0,max=36500"`

	Settings      config.Overrides `section:"settings"`
	Personalities []Personality    `section:"personalities"`
	Repositories  []Repository     `section:"repositories"`

	// Entries lists the settings, for showing.
	Entries []config.Entry
}

// Personality is one account on a forge, and the agent behind it.
type Personality struct {
	Name      string
	Roles     []string `yaml:"roles" default:"implement, review" split:"commas" validate:"dive,oneof=implement review"`
	TokenEnv  string   `yaml:"token_env"`
	TokenFile string   `yaml:"token_file"`
	TeaConfig string   `yaml:"tea_config"`
	TeaLogin  string   `yaml:"tea_login"`
	GitName   string   `yaml:"git_name"`
	GitEmail  string   `yaml:"git_email"`
	Agent     string   `yaml:"agent" validate:"omitempty,oneof=claude codex gemini opencode aider openhands command replay"`
	Model     string   `yaml:"model"`
	Prompt    string   `yaml:"prompt"`
}

// Repository is one repository to watch.
type Repository struct {
	Name          string
	URL           string   `yaml:"url"`
	Forge         string   `yaml:"forge" validate:"omitempty,oneof=github gitea"`
	Personalities []string `yaml:"personalities" split:"commas"`
	Allow         []string `yaml:"allow" split:"commas"`
	NewIssues     bool     `yaml:"new_issues" default:"true"`
	Label         string   `yaml:"label" default:"autobuild"`
	Plan          bool     `yaml:"plan"`
	BaseBranch    string   `yaml:"base_branch" validate:"omitempty,ref"`

	Settings config.Overrides `section:"settings"`

	cast []Personality
	host string
}

// ConfigPath is where the config is, unless another is named.
func ConfigPath() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "autobuild", "watch.yml")
}

// Init writes the example as a config, and reports whether it did. It never overwrites.
func Init(path string) (written bool, err error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return true, writeFile(path, []byte(packaging.WatchExample))
}

// Load reads and checks a config. The error lists every problem, one on a line.
func Load(path string) (*Config, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s; write one with: autobuild watch init", path)
	} else if err != nil {
		return nil, err
	}
	c := &Config{}
	f := config.ReadFile(path, data, c)
	if c.Version > configVersion { // its other keys may mean something else
		return nil, fmt.Errorf("%s: version %d is newer than this autobuild reads (%d); upgrade autobuild", path, c.Version, configVersion)
	} else if err := f.Err(); err != nil {
		return nil, err
	}
	checkShared(f, "", c.Allow, c.Settings)
	for i := range c.Personalities {
		c.Personalities[i].check(f, filepath.Dir(path))
	}
	for i := range c.Repositories {
		c.checkRepository(f, i)
	}
	if len(c.Repositories) == 0 {
		f.Fail("repositories", "there is no repository to watch; add one under repositories")
	}
	c.Entries = f.Entries
	for i, e := range c.Entries {
		for _, r := range c.Repositories {
			if e.Key == "repositories."+r.Name+".allow" {
				c.Entries[i].Value = append([]string{}, r.Allow...)
			}
		}
		if list, ok := e.Value.([]string); ok && strings.HasSuffix(e.Key, ".sandbox_env") {
			c.Entries[i].Value = maskValues(list)
		}
	}
	return c, f.Err()
}

func maskValues(env []string) []string {
	env = slices.Clone(env)
	for i, entry := range env {
		if name, _, given := strings.Cut(entry, "="); given {
			env[i] = name + "=[secret]"
		}
	}
	return env
}

func matches(pattern, s string) bool {
	return regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString(s)
}

func checkName(f *config.File, key, name string) {
	if !matches(`[A-Za-z0-9][\w.-]{0,63}`, name) {
		f.Fail(key, "%q cannot be a name; use up to 64 letters, digits, dashes, dots and underscores", name)
	}
}

func checkShared(f *config.File, prefix string, allow []string, settings config.Overrides) {
	for i, login := range allow {
		if allow[i] = strings.TrimPrefix(strings.TrimSpace(login), "@"); !matches(`\w[\w.-]*(\[bot\])?`, allow[i]) {
			f.Fail(prefix+"allow", "%q is not a login; name each person, with commas between, since there are no wildcards or teams", login)
		}
	}
	for _, pair := range settings {
		key, _, _ := strings.Cut(pair, "=")
		if instead, own := ownSettings[key]; own && instead != "" {
			f.Fail(prefix+"settings."+key, "%s cannot be set here; use %s", key, instead)
		} else if own {
			f.Fail(prefix+"settings."+key, "%s does not apply to watch; remove it", key)
		}
	}
}

func (p *Personality) check(f *config.File, dir string) {
	key := "personalities." + p.Name
	checkName(f, key, p.Name)
	sources := 0
	for _, path := range []*string{&p.TokenFile, &p.TeaConfig} {
		if *path == "" {
			continue
		}
		if sources++; strings.HasPrefix(*path, "~/") {
			*path = filepath.Join(os.Getenv("HOME"), (*path)[2:])
		} else if !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
	if p.TokenEnv != "" {
		sources++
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

func (c *Config) checkRepository(f *config.File, i int) {
	r := &c.Repositories[i]
	key := "repositories." + r.Name
	checkName(f, key, r.Name)
	checkShared(f, key+".", r.Allow, r.Settings)
	if !f.Given(key + ".allow") {
		r.Allow = c.Allow
	}
	r.URL = strings.TrimSuffix(strings.TrimRight(r.URL, "/"), ".git")
	u, err := url.Parse(r.URL)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || strings.ContainsAny(r.URL, "?#") || strings.Count(u.Path, "/") < 2 {
		f.Fail(key+".url", "%s needs a url such as https://github.com/OWNER/NAME, with no password in it", r.Name)
		return
	}
	if r.host, r.Forge = strings.ToLower(u.Host), cmp.Or(r.Forge, hosts.KindOf(r.URL)); r.Forge == "" {
		f.Fail(key+".url", "cannot tell which forge %s is; add `forge: github` or `forge: gitea`", r.host)
	}
	var names []string
	for _, p := range c.Personalities {
		names = append(names, p.Name)
	}
	for _, name := range r.Personalities {
		if at := slices.Index(names, name); at >= 0 {
			r.cast = append(r.cast, c.Personalities[at])
		} else {
			f.Fail(key+".personalities", "there is no personality %q; name one of those under personalities: %s", name, strings.Join(names, ", "))
		}
	}
	if len(r.Personalities) == 0 {
		f.Fail(key, "%s has no personalities; list those that work on it", r.Name)
	}
	for _, other := range c.Repositories[:i] {
		if strings.EqualFold(other.URL, r.URL) {
			f.Fail(key+".url", "%s is the same repository as %s; keep one", r.Name, other.Name)
		}
		for _, p := range r.cast {
			if other.host != r.host && p.TeaConfig == "" && slices.Contains(other.Personalities, p.Name) {
				f.Fail(key+".personalities", "%s's token would go to both %s and %s; give each forge its own personality", p.Name, other.host, r.host)
			}
		}
	}
}

// token reads the personality's token for a repository, and has it masked in all output.
func (p Personality) token(remote string) (token string, err error) {
	switch {
	case p.TeaConfig != "":
		token, err = gitea.TeaToken(p.TeaConfig, p.TeaLogin, remote)
	case p.TokenFile != "":
		var data []byte
		data, err = os.ReadFile(p.TokenFile)
		token, _ = keyval.Decode(data)
	default:
		token = os.Getenv(p.TokenEnv)
	}
	if token = strings.TrimSpace(token); err == nil && !matches(`[[:graph:]]+`, token) {
		err = fmt.Errorf("put it, and nothing else, in %s", p.tokenSource())
	}
	if err != nil {
		return "", fmt.Errorf("%s has no token: %w", p.Name, err)
	}
	text.Hide([]string{"TOKEN=" + token})
	return token, nil
}

func (p Personality) tokenSource() string { return cmp.Or(p.TokenFile, p.TeaConfig, "$"+p.TokenEnv) }
