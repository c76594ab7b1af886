package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-playground/validator/v10"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

const maxBytes = 1 << 20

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
	Warnings []string

	origins map[string]origin
}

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
		value := s.value.Interface()
		if s.value.Kind() == reflect.Slice && s.value.Len() == 0 {
			value = []string{}
		}
		if !s.nested() {
			entries = append(entries, Entry{s.key, value, l.Origin(s.key)})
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
// overrides of the form KEY=VALUE. The error lists every problem, one on a line.
func Load(name string, data []byte, overrides []string) (*Loaded, error) {
	var c Config
	l := newLoader(&c)
	l.readFile(name, data)
	for _, override := range overrides {
		l.override(override)
	}
	if c.Version > version { // its other keys may mean something else
		return nil, fmt.Errorf("%s: version %d is newer than this autobuild reads (%d); upgrade autobuild", l.origins["version"], c.Version, version)
	}
	l.validate(&c)
	if err := l.err(); err != nil {
		return nil, err
	}
	c.resolve()
	return &Loaded{c, l.warnings, l.origins}, nil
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
		c.BaseBranch, c.TasksDir = read.BaseBranch, read.TasksDir
	}
	return c
}

type problem struct {
	at      origin
	message string
}

type loader struct {
	settings []setting
	origins  map[string]origin
	problems []problem
	warnings []string
}

func newLoader(target any) *loader {
	l := &loader{settings: settings(target), origins: map[string]origin{}}
	for _, s := range l.settings {
		s.reset()
	}
	return l
}

func (l *loader) fail(at origin, format string, args ...any) {
	l.problems = append(l.problems, problem{at, fmt.Sprintf(format, args...)})
}

func (l *loader) err() error {
	slices.SortStableFunc(l.problems, func(a, b problem) int { return a.at.line - b.at.line })
	var errs []error
	for _, p := range l.problems {
		errs = append(errs, errors.New(text.Line(p.at.String()+": "+p.message)))
	}
	return errors.Join(errs...)
}

func (l *loader) readFile(name string, data []byte) {
	fields, errs := l.split(name, data)
	l.readFields(name, "", fields, errs)
}

func (l *loader) split(name string, data []byte) ([]keyval.Field, []keyval.Error) {
	if len(data) > maxBytes {
		l.fail(origin{name, 1}, "the file is larger than the limit of 1 MiB; move long commands into scripts")
		return nil, nil
	}
	s, bad := keyval.Decode(data)
	if bad != nil {
		l.fail(origin{name, bad.Line}, "%s; %s", bad.Message, bad.Fix)
		return nil, nil
	}
	lines := strings.Split(keyval.Unix(s), "\n")
	for i, line := range lines {
		if line = strings.TrimRight(line, " \t"); line == "---" || line == "..." || strings.HasPrefix(line, "%YAML") {
			lines[i] = ""
		}
	}
	s = strings.Join(lines, "\n")
	split := keyval.Split
	if strings.HasPrefix(strings.TrimSpace(s), "{") {
		split = keyval.SplitFlow
	}
	return split(s, 1)
}

func (l *loader) readFields(name, prefix string, fields []keyval.Field, errs []keyval.Error) {
	for _, e := range errs {
		l.fail(origin{name, e.Line}, "%s; %s", e.Message, e.Fix)
	}
	for _, f := range fields {
		at := origin{name, f.Line}
		s, ok := l.find(prefix + f.Key)
		switch {
		case !ok:
			if len(l.warnings) < 100 {
				l.warnings = append(l.warnings, text.Line(fmt.Sprintf("%s: unknown key %s is ignored; %s", at, show(prefix+f.Key), l.nearest(prefix+f.Key))))
			}
		case f.Empty():
		case l.origins[s.key].line > 0:
			l.fail(at, "%s is also given on line %d; keep one", s.key, l.origins[s.key].line)
		case s.nested():
			nested, errs := f.Map()
			l.readFields(name, s.key+".", nested, errs)
		default:
			l.origins[s.key] = at
			if err := s.read(f); err != nil {
				l.fail(at, "%s %v", s.key, err)
			}
		}
	}
}

// override applies KEY=VALUE. The shell has already quoted it, so it is YAML only
// if it is a list. A mistyped key is refused, since whoever typed it is present.
func (l *loader) override(pair string) {
	at := origin{name: OriginSet}
	key, value, isPair := strings.Cut(pair, "=")
	s, ok := l.find(key)
	switch {
	case !isPair:
		l.fail(at, "%s has no value; write KEY=VALUE", show(pair))
		return
	case !ok:
		l.fail(at, "unknown key %s; %s", show(key), l.nearest(key))
		return
	}
	l.origins[s.key] = at
	var err error
	if s.value.Kind() == reflect.Slice {
		err = s.read(keyval.Field{Raw: value})
	} else {
		err = s.parse(strings.TrimSpace(value))
	}
	if err != nil {
		l.fail(at, "%s %v", s.key, err)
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

func (l *loader) nearest(key string) string {
	var keys []string
	for _, s := range l.settings {
		keys = append(keys, s.key)
	}
	nearest, _ := text.Nearest(key, keys)
	return "the nearest is " + nearest
}

// inside reports whether p stays in the working tree of a repository.
func inside(p string) bool {
	first, _, _ := strings.Cut(path.Clean(p), "/")
	return filepath.IsLocal(p) && first != "." && first != "~" && !strings.EqualFold(first, ".git")
}

func (l *loader) validate(target any) {
	v := validator.New()
	for tag, valid := range map[string]func(string) bool{
		"ref":    func(s string) bool { return text.ValidRef(s) && s != "HEAD" },
		"inside": inside,
		"host_port": func(s string) bool {
			_, port, err := net.SplitHostPort(s)
			_, portErr := strconv.ParseUint(port, 10, 16)
			return err == nil && portErr == nil && !strings.ContainsAny(s, "/@ ")
		},
		"folder": func(s string) bool { return inside(s) && text.Line(s) == s },
	} {
		if err := v.RegisterValidation(tag, func(f validator.FieldLevel) bool { return valid(f.Field().String()) }); err != nil {
			panic(err) // only for an empty or reserved tag
		}
	}
	failures, _ := errors.AsType[validator.ValidationErrors](v.Struct(target))
	for _, f := range failures {
		_, name, _ := strings.Cut(f.StructNamespace(), ".")
		name, _, _ = strings.Cut(name, "[")
		s := l.settings[slices.IndexFunc(l.settings, func(s setting) bool { return s.name == name })]
		l.fail(l.origins[s.key], "%s cannot be %s; %s", s.key, show(fmt.Sprint(f.Value())), fix(f))
	}
}

func fix(f validator.FieldError) string {
	switch f.Tag() {
	case "oneof":
		return "use one of " + strings.ReplaceAll(f.Param(), " ", ", ")
	case "min":
		return "use " + f.Param() + " or more"
	case "max":
		return "use " + f.Param() + " or less"
	case "host_port":
		return "write it as host:port, such as temporal.example.com:7233"
	case "ref":
		return "use a name that git accepts, with no spaces and no leading dash"
	case "inside", "folder":
		return "use a relative path to something inside the repository"
	}
	return "it must meet the rule " + strings.TrimSuffix(f.Tag()+"="+f.Param(), "=")
}
