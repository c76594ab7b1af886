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

// File is a file of other settings than a project's. It refuses an unknown key,
// and takes a list with no value for an empty one. The tags of its struct are:
//
//	yaml      the key
//	default   the default, written as in the file
//	validate  rules of go-playground/validator, and ref, inside, folder and host_port
//	split     "commas" if `a, b` is a list of two
//
// Two more kinds of field are known, by their `section` tag:
//
//	[]T        named sections; the name goes into T's field Name
//	Overrides  settings of a project
type File struct {
	// Entries lists the settings, with dots in the keys of sections.
	Entries []Entry

	problems Problems
	origins  map[string]origin
	name     string
}

// Overrides are checked settings of a project, in the form that Load takes.
type Overrides []string

// ReadFile fills the struct that target points to. See Err for the outcome.
func ReadFile(name string, data []byte, target any) *File {
	f := &File{name: name, origins: map[string]origin{}}
	fields, errs := split(data)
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
	at := cmp.Or(f.origins[key], origin{f.name, 1})
	f.problems = append(f.problems, at.problem(fmt.Sprintf(format, args...), ""))
}

// Err lists every problem, one on a line.
func (f *File) Err() error { return f.problems.err() }

// read fills target from one mapping: first its own settings, then its sections.
func (f *File) read(prefix string, fields []keyval.Field, errs []keyval.Error, target any) {
	l := newLoader(target)
	keys, sections := keysOf(target)
	var own, nested []keyval.Field
	for _, field := range f.distinct(prefix, fields) {
		s, known := l.find(field.Key)
		switch {
		case sections[keyval.Fold(field.Key)].IsValid():
			nested = append(nested, field)
		case !known:
			nearest, _ := text.Nearest(field.Key, keys)
			l.fail(f.at(field), "unknown key "+show(field.Key), "the nearest is "+nearest)
		case field.Empty() && s.isList():
			l.origins[s.key] = f.at(field)
			s.value.SetZero()
		default:
			own = append(own, field)
		}
	}
	l.readFields(f.name, "", own, errs)
	l.validate()
	f.take(prefix, l, true)
	for _, field := range nested {
		key := keyval.Fold(field.Key)
		f.origins[prefix+key] = f.at(field)
		if overrides, ok := sections[key].Addr().Interface().(*Overrides); ok {
			*overrides = f.overrides(prefix+key+".", field)
		} else {
			f.named(prefix+key+".", field, sections[key])
		}
	}
}

// keysOf lists the keys of the struct that target points to, and finds the fields that are sections.
func keysOf(target any) (keys []string, sections map[string]reflect.Value) {
	sections = map[string]reflect.Value{}
	for field, value := range reflect.ValueOf(target).Elem().Fields() {
		section := field.Tag.Get("section")
		if section != "" {
			sections[section] = value
		}
		if key := cmp.Or(section, field.Tag.Get("yaml")); key != "" {
			keys = append(keys, key)
		}
	}
	return keys, sections
}

func (f *File) at(field keyval.Field) origin { return origin{f.name, field.Line} }

// distinct drops, as a problem, each field whose key came before.
func (f *File) distinct(prefix string, fields []keyval.Field) []keyval.Field {
	lines := map[string]int{}
	return slices.DeleteFunc(fields, func(field keyval.Field) bool {
		key := keyval.Fold(field.Key)
		earlier, again := lines[key]
		lines[key] = field.Line
		if again {
			f.problems = append(f.problems, f.at(field).duplicate(prefix+field.Key, earlier))
		}
		return again
	})
}

// take keeps what a loader found, and lists its settings: all, or those that were given.
func (f *File) take(prefix string, l *loader, all bool) {
	f.problems = append(f.problems, l.problems...)
	for _, s := range l.settings {
		at := l.origins[s.key]
		f.origins[prefix+s.key] = at
		if all || at.line > 0 {
			f.Entries = append(f.Entries, s.entry(prefix+s.key, at.String()))
		}
	}
}

// named appends each of the sections below field to list.
func (f *File) named(prefix string, field keyval.Field, list reflect.Value) {
	items, errs := field.Map()
	if len(errs) > 0 {
		const fix = "write its name and a colon, with no dash, and its keys indented below"
		at := origin{f.name, errs[0].Line}
		f.problems = append(f.problems, at.problem("cannot read this entry of "+field.Key, fix))
		return
	}
	for _, item := range f.distinct(prefix, items) {
		value := reflect.New(list.Type().Elem())
		value.Elem().FieldByName("Name").SetString(item.Key)
		f.origins[prefix+item.Key] = f.at(item)
		fields, errs := item.Map()
		f.read(prefix+item.Key+".", fields, errs, value.Interface())
		list.Set(reflect.Append(list, value.Elem()))
	}
}

// overrides reads the project settings below field.
func (f *File) overrides(prefix string, field keyval.Field) (pairs Overrides) {
	l := newLoader(&Config{})
	fields, errs := field.Map()
	var known []keyval.Field
	for _, field := range fields {
		if _, ok := l.find(field.Key); ok {
			known = append(known, field)
		} else {
			l.fail(f.at(field), "unknown key "+show(field.Key), l.nearest(field.Key))
		}
	}
	l.readFields(f.name, "", known, errs)
	l.validate()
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
	return e.Key + "=" + quoteList(list, e.Paths)
}
