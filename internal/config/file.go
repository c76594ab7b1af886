package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

// File is a file of other settings than a project's, read by the same tags. It
// refuses an unknown key, and takes a list with no value for an empty one.
// Two more kinds of field are known, by their `section` tag:
//
//	[]T        named sections; the name goes into T's field Name
//	Overrides  settings of a project
type File struct {
	// Entries lists the settings, with dots in the keys of sections.
	Entries []Entry

	problems loader
	origins  map[string]origin
	name     string
}

// Overrides are checked settings of a project, in the form that Load takes.
type Overrides []string

// ReadFile fills the struct that target points to. See Err for the outcome.
func ReadFile(name string, data []byte, target any) *File {
	f := &File{name: name, origins: map[string]origin{}}
	fields, errs := f.problems.split(name, data)
	f.read("", fields, errs, target)
	return f
}

// Given reports whether the file has the key.
func (f *File) Given(key string) bool { return f.origins[key].line > 0 }

// Fail adds a problem on the line of a key or, if the file lacks it, of its section.
func (f *File) Fail(key, format string, args ...any) {
	for !f.Given(key) && strings.Contains(key, ".") {
		key = key[:strings.LastIndexByte(key, '.')]
	}
	f.problems.fail(cmp.Or(f.origins[key], origin{f.name, 1}), format, args...)
}

// Err lists every problem, one on a line.
func (f *File) Err() error { return f.problems.err() }

func (f *File) read(prefix string, fields []keyval.Field, errs []keyval.Error, target any) {
	l := newLoader(target)
	sections := map[string]reflect.Value{}
	var keys []string
	for field, value := range reflect.ValueOf(target).Elem().Fields() {
		keys = append(keys, cmp.Or(field.Tag.Get("section"), field.Tag.Get("yaml")))
		if key := field.Tag.Get("section"); key != "" {
			sections[key] = value
		}
	}
	var own, nested []keyval.Field
	for _, field := range f.distinct(prefix, fields) {
		switch s, known := l.find(field.Key); {
		case sections[keyval.Fold(field.Key)].IsValid():
			nested = append(nested, field)
		case !known:
			nearest, _ := text.Nearest(field.Key, slices.DeleteFunc(keys, func(key string) bool { return key == "" }))
			l.fail(origin{f.name, field.Line}, "unknown key %s; the nearest is %s", show(field.Key), nearest)
		case field.Empty() && s.value.Kind() == reflect.Slice:
			l.origins[s.key] = origin{f.name, field.Line}
			s.value.SetZero()
		default:
			own = append(own, field)
		}
	}
	l.readFields(f.name, "", own, errs)
	l.validate(target)
	f.take(prefix, l, true)
	for _, field := range nested {
		key := keyval.Fold(field.Key)
		f.origins[prefix+key] = origin{f.name, field.Line}
		if overrides, ok := sections[key].Addr().Interface().(*Overrides); ok {
			*overrides = f.overrides(prefix+key+".", field)
		} else {
			f.named(prefix+key+".", field, sections[key])
		}
	}
}

// distinct drops, as a problem, each field whose key came before.
func (f *File) distinct(prefix string, fields []keyval.Field) []keyval.Field {
	lines := map[string]int{}
	return slices.DeleteFunc(fields, func(field keyval.Field) bool {
		line, again := lines[keyval.Fold(field.Key)]
		if lines[keyval.Fold(field.Key)] = field.Line; again {
			f.problems.fail(origin{f.name, field.Line}, "%s is also given on line %d; keep one", prefix+field.Key, line)
		}
		return again
	})
}

// take keeps what a loader found, and lists its settings: all, or those that were given.
func (f *File) take(prefix string, l *loader, all bool) {
	f.problems.problems = append(f.problems.problems, l.problems...)
	for _, s := range l.settings {
		at := l.origins[s.key]
		value := s.value.Interface()
		if s.value.Kind() == reflect.Slice && s.value.Len() == 0 {
			value = []string{}
		}
		if f.origins[prefix+s.key] = at; all || at.line > 0 {
			f.Entries = append(f.Entries, Entry{prefix + s.key, value, at.String()})
		}
	}
}

func (f *File) named(prefix string, field keyval.Field, list reflect.Value) {
	items, errs := field.Map()
	if len(errs) > 0 {
		f.problems.fail(origin{f.name, errs[0].Line}, "cannot read this entry of %s; write its name and a colon, with no dash, and its keys indented below", field.Key)
		return
	}
	for _, item := range f.distinct(prefix, items) {
		value := reflect.New(list.Type().Elem())
		value.Elem().FieldByName("Name").SetString(item.Key)
		f.origins[prefix+item.Key] = origin{f.name, item.Line}
		fields, errs := item.Map()
		f.read(prefix+item.Key+".", fields, errs, value.Interface())
		list.Set(reflect.Append(list, value.Elem()))
	}
}

func (f *File) overrides(prefix string, field keyval.Field) (pairs Overrides) {
	var c Config
	l := newLoader(&c)
	fields, errs := field.Map()
	l.readFields(f.name, "", slices.DeleteFunc(fields, func(field keyval.Field) bool {
		_, known := l.find(field.Key)
		if !known {
			l.fail(origin{f.name, field.Line}, "unknown key %s; %s", show(field.Key), l.nearest(field.Key))
		}
		return !known
	}), errs)
	l.validate(&c)
	before := len(f.Entries)
	f.take(prefix, l, false)
	for _, e := range f.Entries[before:] {
		e.Key = strings.TrimPrefix(e.Key, prefix)
		pairs = append(pairs, e.Override())
	}
	return pairs
}

// Override writes the entry as KEY=VALUE.
func (e Entry) Override() string {
	list, ok := e.Value.([]string)
	if !ok {
		return fmt.Sprintf("%s=%v", e.Key, e.Value)
	}
	quoted := make([]string, len(list))
	for i, item := range list {
		quoted[i] = keyval.Quote(item)
	}
	return e.Key + "=[" + strings.Join(quoted, ", ") + "]"
}
