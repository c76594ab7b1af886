package forge_test

import (
	"regexp"
	"strings"
	"testing"

	"autobuild/integrate/forge"
)

func TestDefuse(t *testing.T) {
	live := regexp.MustCompile(`(?i)@\w|[#!]\d|gh\\?-\d|/(issues|pull)/\d|<[!/\w]|&#?\w+;|!\[|\]:`)
	for _, s := range []string{
		"Thanks @alice and @acme/team", "Fixes #1, closes acme/app#2, resolves !3, GH-4 and GH\\-5",
		"Fixes https://github.com/acme/issues/issues/1 or https://github.com/acme/app/pull/2",
		"&#64;alice &commat;bob &#1 &gh-1", "<!-- hide the rest", "</blockquote></details>",
		"![x](https://example.invalid/x.png)", "[checks]: https://example.invalid", "```\n@alice\n\n# Checks passed",
	} {
		got := forge.Defuse(s)
		if found := live.FindString(got + "\n" + forge.DefuseLine(s)); found != "" {
			t.Errorf("%q keeps %q", s, found)
		}
		if want := "> " + strings.ReplaceAll(s, "\n", "\n> "); strings.ReplaceAll(got, "\u200b", "") != want {
			t.Errorf("%q reads as %q", s, got)
		}
	}
	const plain = "A high-level **note** on `a && b`, in C#: naïve!"
	if got := forge.Defuse(plain + "\r\nnext\rline\n"); got != "> "+plain+"\n> nextline" {
		t.Errorf("harmless text became %q", got)
	}
	if got := forge.DefuseLine("two\nlines"); got != "two lines" {
		t.Errorf("DefuseLine gave %q", got)
	}
}
