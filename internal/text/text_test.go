package text

import (
	"strings"
	"testing"
	"time"
)

func TestStrings(t *testing.T) {
	for _, tc := range []struct{ name, got, want string }{
		{"Plain drops colours", Plain("\x1b[31mred\x1b[m\x1b[K"), "red"},
		{"Plain shows other escapes", Plain("\x1b]0;title\a"), "␛]0;title␇"},
		{"Plain keeps layout", Plain("a\r\n\té"), "a\n\té"},
		{"Plain replaces hidden controls", Plain("a\u202eb\x7f\u009b"), "a\ufffdb\ufffd\ufffd"},
		{"Line", Line("  a \n\t b  c "), "a b c"},
		{"Head that fits", Head("abc", 3), "abc"},
		{"Head splits no character", Head("aéb", 2), "a…"},
		{"Tail splits no character", Tail("aéb", 2), "…b"},
		{"LastLines", strings.Join(LastLines("a\nb\nc\n \n", 2), "|"), "b|c"},
		{"Quote, plain", Quote("a/b-c.d=é"), "a/b-c.d=é"},
		{"Quote, empty", Quote(""), "''"},
		{"Quote, special", Quote("it's $x"), `'it'\''s $x'`},
		{"Count of one", Count(1, "task"), "1 task"},
		{"Count of none", Count(0, "task"), "0 tasks"},
		{"List", List(strings.Fields("a b c d e f")), "a, b, c, d, e and 1 other"},
		{"ListOf", ListOf([]string{"a"}, 3), "a and 2 others"},
		{"Slug", Slug("Fix: the ../login_page!", 40), "Fix-the-login_page"},
		{"Slug, cut", Slug("ab éd", 4), "ab"},
	} {
		if tc.got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, tc.got, tc.want)
		}
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Minute:                  "0s",
		42 * time.Second:              "42s",
		59500 * time.Millisecond:      "1m00s",
		3*time.Minute + 7*time.Second: "3m07s",
		26*time.Hour + 5*time.Minute:  "26h05m",
	} {
		if got := Duration(d); got != want {
			t.Errorf("Duration(%v) = %q, want %q", d, got, want)
		}
	}
}

func TestSpendNeverCallsAnUnknownCostZero(t *testing.T) {
	for _, tc := range []struct {
		usd      float64
		estimate bool
		tokens   int64
		want     string
	}{
		{want: "no cost reported"},
		{usd: 1.25, want: "$1.25"},
		{usd: 1.25, estimate: true, want: "about $1.25"},
		{tokens: 999, want: "999 tokens"},
		{tokens: 1000, want: "1.0k tokens"},
		{usd: 2, tokens: 2_500_000, want: "$2.00 and 2.5M tokens"},
	} {
		if got := Spend(tc.usd, tc.estimate, tc.tokens); got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

func TestValidRef(t *testing.T) {
	for _, name := range []string{"main", "autobuild/task-1", "a.b", "a@b", "é"} {
		if !ValidRef(name) {
			t.Errorf("%q is refused", name)
		}
	}
	for _, name := range []string{
		"", "@", "-a", "a.", "a..b", "a@{1}", "a b", "a~", `a\b`, "\xff", "a//b", "a/", "a/.b", "a.lock/b", "a\tb",
	} {
		if ValidRef(name) {
			t.Errorf("%q is accepted", name)
		}
	}
}

func TestNearestTakesTheFirstOfEquals(t *testing.T) {
	if got, edits := Nearest("STOB", []string{"status", "stop", "stub"}); got != "stop" || edits != 1 {
		t.Errorf("got %q at %d edits, want stop at 1", got, edits)
	}
}
