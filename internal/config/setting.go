package config

import (
	"math"
	"path"
	"reflect"
	"strconv"
	"strings"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

// setting is one field of a Config, or of a struct nested in it.
type setting struct {
	spec
	value reflect.Value
	paths *Paths // nil unless it is a list of commands that can be limited
}

// settings lists the fields of the struct that v points to, each nested struct
// before its own fields.
func settings(v any) []setting {
	specOf := specFromTags
	c, isConfig := v.(*Config)
	if isConfig {
		specOf = specFromTable
	}
	var list []setting
	var walk func(v reflect.Value, prefix string)
	walk = func(v reflect.Value, prefix string) {
		for field, value := range v.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if key == "" || key == "-" {
				continue
			}
			s := setting{spec: specOf(prefix+key, field.Tag), value: value}
			if isConfig {
				s.paths = c.pathsOf(s.key)
			}
			list = append(list, s)
			if s.nested() {
				walk(value, s.key+".")
			}
		}
	}
	walk(reflect.ValueOf(v).Elem(), "")
	return list
}

// specFromTable describes a field of Config.
func specFromTable(key string, _ reflect.StructTag) spec {
	for i := range specs {
		if specs[i].key == key {
			return specs[i]
		}
	}
	return spec{key: key}
}

// specFromTags describes a field of a struct that is given to ReadFile.
func specFromTags(key string, tag reflect.StructTag) spec {
	return spec{key: key, preset: tag.Get("default"), rules: tag.Get("validate"), commas: tag.Get("split") == "commas"}
}

func (s setting) nested() bool { return s.value.Kind() == reflect.Struct }

func (s setting) isList() bool { return s.value.Kind() == reflect.Slice }

// entry is the setting for a listing, in which an empty list is never null.
func (s setting) entry(key, origin string) Entry {
	e := Entry{Key: key, Value: s.value.Interface(), Origin: origin}
	if s.isList() && s.value.Len() == 0 {
		e.Value = []string{}
	}
	if s.paths != nil {
		e.Paths = *s.paths
	}
	return e
}

// choices lists the values that the setting may have, if its rules name them.
func (s setting) choices() []string { return strings.Fields(s.rule("oneof")) }

// rule returns the parameter of one of the setting's validate rules.
func (s setting) rule(name string) string {
	for rule := range strings.SplitSeq(s.rules, ",") {
		if param, ok := strings.CutPrefix(rule, name+"="); ok {
			return param
		}
	}
	return ""
}

// reset gives the setting its default.
func (s setting) reset() {
	s.value.SetZero()
	if s.preset == "" {
		return
	}
	if bad := s.read(keyval.Field{Raw: s.preset}); bad != nil {
		panic("bad default: " + bad.Message)
	}
}

// read sets the value from an entry. The problem, if there is one, has no file yet, and may have no line.
func (s setting) read(f keyval.Field) *Problem {
	if !s.isList() {
		value, err := f.Text()
		if err != nil {
			return s.problem(err.Error(), "write it after the colon, in quotes")
		}
		return s.parse(value)
	}
	if s.paths != nil {
		return s.readCommands(f)
	}
	read := f.List
	if s.commas {
		read = f.Names
	}
	values, err := read()
	if err != nil {
		return s.problem(err.Error(), `write it as ["one", "two"]`)
	}
	for i, value := range values {
		values[i] = s.normalize(value)
	}
	s.value.Set(reflect.ValueOf(values))
	return nil
}

// problem makes a Problem whose message reads on from the setting's key.
func (s setting) problem(message, fix string) *Problem {
	return &Problem{Message: s.key + " " + message, Fix: fix}
}

func (s setting) badValue(value, fix string) *Problem {
	return s.problem("cannot be "+show(value), fix)
}

// parse sets a setting that is not a list from its text.
func (s setting) parse(value string) *Problem {
	if value == "" {
		s.reset()
		return nil
	}
	switch s.value.Kind() {
	case reflect.String:
		s.value.SetString(s.normalize(value))
	case reflect.Bool:
		switch strings.ToLower(value) {
		case "true", "yes", "y", "on", "1":
			s.value.SetBool(true)
		case "false", "no", "n", "off", "0":
			s.value.SetBool(false)
		default:
			return s.badValue(value, "use true or false")
		}
	case reflect.Int:
		n, ok := number(value)
		if !ok || n != math.Trunc(n) {
			return s.badValue(value, "use a whole number, with no unit")
		}
		s.value.SetInt(int64(n))
	case reflect.Float64:
		n, ok := number(strings.TrimPrefix(value, "$"))
		if !ok {
			return s.badValue(value, "use a number, such as 12.50")
		}
		s.value.SetFloat(n)
	default:
		return s.problem("holds other settings", "give one of them")
	}
	return nil
}

// normalize gives a choice or a folder its usual spelling.
func (s setting) normalize(value string) string {
	for _, choice := range s.choices() {
		if keyval.Fold(choice) == keyval.Fold(value) {
			return choice
		}
	}
	if s.rules == "folder" {
		return path.Clean(strings.ReplaceAll(value, `\`, "/"))
	}
	return value
}

// number reads a decimal number, so 010 is ten.
func number(s string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	return n, err == nil && math.Abs(n) < 1e15
}

// show quotes a value for a message.
func show(s string) string { return strconv.Quote(text.Head(s, 80)) }
