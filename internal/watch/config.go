package watch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/config"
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
	Sandbox        string   `yaml:"sandbox" default:"auto" validate:"oneof=auto none bubblewrap srt docker podman"`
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
	Agent     string   `yaml:"agent"` // see checkChoices
	Model     string   `yaml:"model"`
	Prompt    string   `yaml:"prompt"`
}

// Repository is one repository to watch.
type Repository struct {
	Name          string
	URL           string   `yaml:"url"`
	Forge         string   `yaml:"forge"` // see checkChoices
	Personalities []string `yaml:"personalities" split:"commas"`
	Allow         []string `yaml:"allow" split:"commas"`
	NewIssues     bool     `yaml:"new_issues" default:"true"`
	Label         string   `yaml:"label" default:"autobuild"`
	Plan          bool     `yaml:"plan"`
	BaseBranch    string   `yaml:"base_branch" validate:"omitempty,ref"`

	Settings config.Overrides `section:"settings"`

	members []Personality // those that Personalities names, in its order
	host    string        // in lower case, with any port
}

// ConfigPath is where the config is, unless another is named.
func ConfigPath() string {
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))
	return filepath.Join(configHome, "autobuild", "watch.yml")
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
	}
	if err != nil {
		return nil, err
	}
	c := &Config{}
	f := config.ReadFile(path, data, c)
	if c.Version > configVersion { // its other keys may mean something else
		return nil, tooNew(path, c.Version, configVersion)
	}
	c.checkChoices(f)
	if err := f.Err(); err != nil {
		return nil, err
	}
	c.check(f, filepath.Dir(path))
	c.Entries = c.entriesToShow(f.Entries)
	return c, f.Err()
}

// tooNew is the error of a file that a later release wrote.
func tooNew(path string, version, known int) error {
	return fmt.Errorf("%s: version %d is newer than this autobuild reads (%d); upgrade autobuild", path, version, known)
}

// entriesToShow gives each repository the allow list that applies to it, and masks what may be secret.
func (c *Config) entriesToShow(entries []config.Entry) []config.Entry {
	for _, r := range c.Repositories {
		setEntry(entries, r.key()+".allow", append([]string{}, r.Allow...))
	}
	for i, e := range entries {
		if list, ok := e.Value.([]string); ok && strings.HasSuffix(e.Key, ".sandbox_env") {
			entries[i].Value = maskValues(list)
		}
	}
	return entries
}

func setEntry(entries []config.Entry, key string, value any) {
	for i := range entries {
		if entries[i].Key == key {
			entries[i].Value = value
		}
	}
}

// maskValues hides the value of each NAME=VALUE.
func maskValues(env []string) []string {
	env = slices.Clone(env)
	for i, entry := range env {
		if name, _, given := strings.Cut(entry, "="); given {
			env[i] = name + "=[secret]"
		}
	}
	return env
}

// key is the name of its section in the file.
func (p Personality) key() string { return "personalities." + p.Name }

// key is the name of its section in the file.
func (r *Repository) key() string { return "repositories." + r.Name }

// member finds one of the repository's personalities by name.
func (r *Repository) member(name string) (Personality, bool) {
	return findPersonality(r.members, name)
}

func findPersonality(list []Personality, name string) (Personality, bool) {
	for _, p := range list {
		if p.Name == name {
			return p, true
		}
	}
	return Personality{}, false
}
