package config

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"autobuild/internal/keyval"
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
	if inside(c.SandboxDockerfile) { // it is built outside any sandbox
		c.ProtectedPaths = append(c.ProtectedPaths, path.Clean(c.SandboxDockerfile))
	}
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
}

// Entries lists every setting, in the order of Config's fields.
func (l *Loaded) Entries() (entries []Entry) {
	for _, s := range settings(&l.Config) {
		if !s.nested() {
			entries = append(entries, Entry{s.key, s.listed(), l.Origin(s.key)})
		}
	}
	return entries
}

// Origin says where a key's value came from: OriginDefault, OriginSet or "file:line".
func (l *Loaded) Origin(key string) string { return l.origins[key].String() }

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

// loader fills the settings of one struct, and collects all that is wrong.
type loader struct {
	settings []setting
	origins  map[string]origin
	problems Problems
	warnings []Problem
}

func newLoader(target any) *loader {
	l := &loader{settings: settings(target), origins: map[string]origin{}}
	for _, s := range l.settings {
		s.reset()
	}
	return l
}

func (l *loader) fail(at origin, message, fix string) {
	l.problems = append(l.problems, at.problem(message, fix))
}

func (l *loader) readFile(name string, data []byte) {
	fields, errs := split(data)
	l.readFields(name, "", fields, errs)
}

// split cuts a settings file into its entries.
func split(data []byte) ([]keyval.Field, []keyval.Error) {
	if len(data) > maxBytes {
		return nil, []keyval.Error{{
			Line:    1,
			Message: "the file is larger than the limit of 1 MiB",
			Fix:     "move long commands into scripts",
		}}
	}
	s, bad := keyval.Decode(data)
	if bad != nil {
		return nil, []keyval.Error{*bad}
	}
	lines := strings.Split(keyval.Unix(s), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, " \t")
		if line == "---" || line == "..." || strings.HasPrefix(line, "%YAML") {
			lines[i] = "" // blanked, so that the other lines keep their numbers
		}
	}
	s = strings.Join(lines, "\n")
	if strings.HasPrefix(strings.TrimSpace(s), "{") {
		return keyval.SplitFlow(s, 1)
	}
	return keyval.Split(s, 1)
}

func (l *loader) readFields(name, prefix string, fields []keyval.Field, errs []keyval.Error) {
	for _, e := range errs {
		l.fail(origin{name, e.Line}, e.Message, e.Fix)
	}
	for _, f := range fields {
		l.readField(origin{name, f.Line}, prefix+f.Key, f)
	}
}

func (l *loader) readField(at origin, key string, f keyval.Field) {
	s, known := l.find(key)
	if !known {
		if len(l.warnings) < maxWarnings {
			l.warnings = append(l.warnings, at.problem("unknown key "+show(key)+" is ignored", l.nearest(key)))
		}
		return
	}
	if f.Empty() {
		return
	}
	if earlier := l.origins[s.key].line; earlier > 0 {
		l.problems = append(l.problems, at.duplicate(s.key, earlier))
		return
	}
	if s.nested() {
		nested, errs := f.Map()
		l.readFields(at.name, s.key+".", nested, errs)
		return
	}
	l.origins[s.key] = at
	if bad := s.read(f); bad != nil {
		l.fail(at, bad.Message, bad.Fix)
	}
}

// override applies KEY=VALUE. The shell has already quoted it, so it is YAML only
// if it is a list. A mistyped key is refused, since whoever typed it is present.
func (l *loader) override(pair string) {
	at := origin{name: OriginSet}
	key, value, isPair := strings.Cut(pair, "=")
	if !isPair {
		l.fail(at, show(pair)+" has no value", "write KEY=VALUE")
		return
	}
	s, known := l.find(key)
	if !known {
		l.fail(at, "unknown key "+show(key), l.nearest(key))
		return
	}
	l.origins[s.key] = at
	var bad *Problem
	if s.isList() {
		bad = s.read(keyval.Field{Raw: value})
	} else {
		bad = s.parse(strings.TrimSpace(value))
	}
	if bad != nil {
		l.fail(at, bad.Message, bad.Fix)
	}
}

func (l *loader) find(key string) (setting, bool) {
	key = keyval.Fold(key)
	for _, s := range l.settings {
		if strings.ReplaceAll(s.key, "_", "") == key {
			return s, true
		}
	}
	return setting{}, false
}

// nearest is the fix for an unknown key.
func (l *loader) nearest(key string) string {
	var keys []string
	for _, s := range l.settings {
		keys = append(keys, s.key)
	}
	nearest, _ := text.Nearest(key, keys)
	return "the nearest is " + nearest
}
