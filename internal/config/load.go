package config

import (
	"cmp"
	"fmt"

	"autobuild/internal/text"
)

const (
	maxBytes    = 1 << 20
	maxWarnings = 100
)

// Default returns the settings of a repository that has no settings file.
func Default() Config {
	var c Config
	for _, s := range settings(&c) {
		s.reset()
	}
	c.resolve()
	return c
}

// resolve fills in the settings whose default is another's value.
func (c *Config) resolve() {
	c.MaxParallelChecks = cmp.Or(c.MaxParallelChecks, c.MaxParallel)
}

// Loaded is a checked Config that knows where its values came from.
type Loaded struct {
	Config
	// Warnings are TypedWarnings as they are printed.
	Warnings []string

	warnings []Problem
	origins  map[string]origin
}

// TypedWarnings lists what is wrong in the settings and stops nothing.
func (l *Loaded) TypedWarnings() []Problem { return l.warnings }

// The origins of a value, other than "file:line".
const (
	OriginDefault = "default"
	OriginSet     = "--set"
)

// Entry is one setting, for listing.
type Entry struct {
	Key    string `json:"key"`
	Value  any    `json:"value"`
	Origin string `json:"origin"`
	Paths  Paths  `json:"paths,omitempty"` // of those commands in Value that are limited
}

// Entries lists every setting, in the order of Config's fields.
func (l *Loaded) Entries() (entries []Entry) {
	for _, s := range settings(&l.Config) {
		if !s.nested() {
			entries = append(entries, s.entry(s.key, l.Origin(s.key)))
		}
	}
	return entries
}

// Origin says where a key's value came from: OriginDefault, OriginSet or "file:line".
func (l *Loaded) Origin(key string) string { return l.origins[key].String() }

// ProblemWith makes a problem at the place where a key's value came from.
func (l *Loaded) ProblemWith(key, message, fix string) Problem {
	return l.origins[key].problem(message, fix)
}

// origin is a line of a file or, with no line, OriginSet.
type origin struct {
	name string
	line int
}

func (o origin) String() string {
	if o.line > 0 {
		return fmt.Sprintf("%s:%d", o.name, o.line)
	}
	return cmp.Or(o.name, OriginDefault)
}

// Load reads the settings file called name, which may be empty, and then applies
// overrides of the form KEY=VALUE. Its error is always Problems.
func Load(name string, data []byte, overrides []string) (*Loaded, error) {
	var c Config
	l := newLoader(&c)
	l.readFile(name, data)
	for _, override := range overrides {
		l.override(override)
	}
	if c.Version > version { // its other keys may mean something else
		message := fmt.Sprintf("version %d is newer than this autobuild reads (%d)", c.Version, version)
		return nil, Problems{l.origins["version"].problem(message, "upgrade autobuild")}
	}
	l.validate()
	if err := l.problems.err(); err != nil {
		return nil, err
	}
	c.resolve()
	loaded := &Loaded{Config: c, warnings: l.warnings, origins: l.origins}
	for _, warning := range l.warnings {
		loaded.Warnings = append(loaded.Warnings, warning.String())
	}
	return loaded, nil
}

// Locations is the defaults, with the branch and folder of the tasks as settings that Load refuses give them.
func Locations(data []byte, overrides []string) Config {
	var read Config
	l := newLoader(&read)
	l.readFile("", data)
	for _, override := range overrides {
		l.override(override)
	}
	c := Default()
	if text.ValidRef(read.BaseBranch) && inside(read.TasksDir) {
		c.BaseBranch = read.BaseBranch
		c.TasksDir = read.TasksDir
	}
	return c
}
