package watch

import "testing"

func TestHiddenTextIsLeftOut(t *testing.T) {
	for body, want := range map[string]string{
		"a<!-- x\ny -->b":                   "ab",
		"a\n<!-- never closed\nx":           "a\n",
		"a\n[//]: # (x)\n[link]: /there":    "a\n\n[link]: /there",
		"a\U000E0078b":                      "ab",
		"`<!-- a -->` and <!-- shown":       "`<!-- a -->` and <!-- shown",
		"```html\n<!-- a -->\n```<!-- x-->": "```html\n<!-- a -->\n```",
	} {
		if got := visible(body); got != want {
			t.Errorf("%q shows %q, not %q", body, got, want)
		}
	}
}
