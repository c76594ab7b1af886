package keyval

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// first returns the first entry of text.
func first(t *testing.T, text string) Field {
	t.Helper()
	fields, errs := Split(text, 1)
	if len(fields) == 0 || len(errs) > 0 {
		t.Fatalf("%q gives %v, %v", text, fields, errs)
	}
	return fields[0]
}

func TestSplit(t *testing.T) {
	fields, errs := Split("# top\na: 1\n  b: 2\nc:\n- x\nprose\r\nd:\n  e: 3\n", 10)
	var got []string
	for _, f := range fields {
		got = append(got, fmt.Sprintf("%d %s:%s", f.Line, f.Key, f.Raw))
	}
	if want := []string{"11 a: 1", "12 b: 2", "13 c:\n- x", "16 d:\n  e: 3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(errs) != 1 || errs[0].Line != 15 {
		t.Errorf("the errors are %v", errs)
	}
}

func TestText(t *testing.T) {
	for _, c := range []struct {
		text, want string
		err        error
	}{
		{"k: 007", "007", nil},
		{"k: Fix: login # why", "Fix: login", nil},
		{"k: a#b", "a#b", nil},
		{"k: NULL", "", nil},
		{"k: 'it''s'", "it's", nil},
		{`k: "grep \d"`, `grep \d`, nil},
		{"k: one\n  two", "one two", nil},
		{"k: |\n  one\n  two", "one\ntwo", nil},
		{"k: &a x", "x", nil},
		{"k: [a]", "", errNotOne},
		{"k:\n  a: b", "", errNotOne},
		{`k: "open`, "", errQuote},
	} {
		if got, err := first(t, c.text).Text(); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%q gives %q, %v; want %q, %v", c.text, got, err, c.want, c.err)
		}
	}
}

func TestListAndNames(t *testing.T) {
	for _, c := range []struct {
		text, list, names string // with | between values
		err               error
	}{
		{"k: none", "", "", nil},
		{"k: a, b", "a, b", "a|b", nil},
		{`k: [a, "b, c", *.{d,e}]`, "a|b, c|*.{d,e}", "a|b, c|*.{d,e}", nil},
		{"k:\n- a\n- ~\n  - b # why", "a|b", "a|b", nil},
		{"k: [ -f a ] && [ -f b ]", "[ -f a ] && [ -f b ]", "[ -f a ] && [ -f b ]", nil},
		{"k: [a", "", "", errOpen},
		{"k:\n  a\n  b", "", "", errDashes},
		{"k:\n- a: b", "", "", errNotList},
	} {
		f := first(t, c.text)
		if got, err := f.List(); strings.Join(got, "|") != c.list || !errors.Is(err, c.err) {
			t.Errorf("List of %q is %q, %v", c.text, got, err)
		}
		if got, err := f.Names(); strings.Join(got, "|") != c.names || !errors.Is(err, c.err) {
			t.Errorf("Names of %q is %q, %v", c.text, got, err)
		}
	}
}

func TestQuote(t *testing.T) {
	for s, want := range map[string]string{
		"task-1 (a/b)": "task-1 (a/b)",
		"":             `""`,
		"007":          `"007"`,
		"No":           `"No"`,
		"a ":           `"a "`,
		"a: b":         `"a: b"`,
		"café":         `"café"`,
	} {
		if got := Quote(s); got != want {
			t.Errorf("Quote(%q) is %s, want %s", s, got, want)
		}
	}
}

func TestDecode(t *testing.T) {
	if s, bad := Decode([]byte("\xff\xfea\x00")); s != "a" || bad != nil {
		t.Errorf("UTF-16 gives %q, %v", s, bad)
	}
	if s, bad := Decode([]byte("a\r\nb\xe9")); s != "a\r\nb\uFFFD" || bad == nil || bad.Line != 2 {
		t.Errorf("Latin-1 gives %q, %v", s, bad)
	}
}
