package config

import (
	"errors"
	"fmt"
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
	key   string // with dots, if nested
	name  string // the Go names, likewise
	tag   reflect.StructTag
	value reflect.Value
}

// settings lists the fields of the struct that v points to, each nested struct
// before its own fields.
func settings(v any) (list []setting) {
	var walk func(v reflect.Value, key, name string)
	walk = func(v reflect.Value, key, name string) {
		for field, value := range v.Fields() {
			own, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			if own == "" || own == "-" {
				continue
			}
			s := setting{key + own, name + field.Name, field.Tag, value}
			if list = append(list, s); s.nested() {
				walk(value, s.key+".", s.name+".")
			}
		}
	}
	walk(reflect.ValueOf(v).Elem(), "", "")
	return list
}

func (s setting) nested() bool { return s.value.Kind() == reflect.Struct }

// rule returns the parameter of one of the setting's validate rules.
func (s setting) rule(name string) string {
	for rule := range strings.SplitSeq(s.tag.Get("validate"), ",") {
		if param, ok := strings.CutPrefix(rule, name+"="); ok {
			return param
		}
	}
	return ""
}

// reset gives the setting its default.
func (s setting) reset() {
	s.value.SetZero()
	if raw := s.tag.Get("default"); raw != "" {
		if err := s.read(keyval.Field{Raw: raw}); err != nil {
			panic(fmt.Sprintf("the default of %s %v", s.key, err))
		}
	}
}

// read sets the value from an entry. Its error reads on from the key's name.
func (s setting) read(f keyval.Field) error {
	if s.value.Kind() == reflect.Slice {
		read := f.List
		if s.tag.Get("split") == "commas" {
			read = f.Names
		}
		values, err := read()
		if err != nil {
			return fmt.Errorf(`%w; write it as ["one", "two"]`, err)
		}
		s.value.Set(reflect.ValueOf(values))
		return nil
	}
	value, err := f.Text()
	if err != nil {
		return fmt.Errorf("%w; write it after the colon, in quotes", err)
	}
	return s.parse(value)
}

// parse sets a setting that is not a list from its text.
func (s setting) parse(value string) error {
	if value == "" {
		s.reset()
		return nil
	}
	wrong := func(want string) error { return fmt.Errorf("cannot be %s; use %s", show(value), want) }
	switch s.value.Kind() {
	case reflect.String:
		for choice := range strings.FieldsSeq(s.rule("oneof")) {
			if keyval.Fold(choice) == keyval.Fold(value) {
				value = choice
			}
		}
		if s.tag.Get("validate") == "folder" {
			value = path.Clean(strings.ReplaceAll(value, `\`, "/"))
		}
		s.value.SetString(value)
	case reflect.Bool:
		switch strings.ToLower(value) {
		case "true", "yes", "y", "on", "1":
			s.value.SetBool(true)
		case "false", "no", "n", "off", "0":
			s.value.SetBool(false)
		default:
			return wrong("true or false")
		}
	case reflect.Int:
		n, ok := number(value)
		if !ok || n != math.Trunc(n) {
			return wrong("a whole number, with no unit")
		}
		s.value.SetInt(int64(n))
	case reflect.Float64:
		n, ok := number(strings.TrimPrefix(value, "$"))
		if !ok {
			return wrong("a number, such as 12.50")
		}
		s.value.SetFloat(n)
	default:
		return errors.New("holds other settings; give one of them")
	}
	return nil
}

// number reads a decimal number, so 010 is ten.
func number(s string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	return n, err == nil && math.Abs(n) < 1e15
}

// show quotes a value for a message.
func show(s string) string { return strconv.Quote(text.Head(s, 80)) }
