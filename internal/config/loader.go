package config

import (
	"strings"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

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
		at.line = max(at.line, bad.Line)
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
