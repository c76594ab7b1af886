package importer

import (
	"slices"
	"strings"
	"testing"
)

var scanned = []struct {
	markdown string
	want     string // a letter for each line: heading, fence, code, text, or - for a comment
}{
	{"# A\ntext\n```\n# no\n```", "htfcf"},
	{"````\n```\n````\n~~~ `a`\n~~~", "fcfff"},
	{"``` a ```\n#no", "tt"},
	{"a\n<!--\n# gone\n-->\nb", "t---t"},
	// CommonMark reads the rest otherwise.
	{"# A\n    - [ ] indented", "ht"},
	{"- [ ] a\n  ```\nmake\n  ```\n- [ ] b", "tfcft"},
	{"<details>\n## A\n- [ ] a", "tht"},
	{"```md\n```sh\nls\n```\n# no\n```\n# A", "fccccfh"},
	{"Tasks\n---", "tt"},
}

func TestScan(t *testing.T) {
	for _, c := range scanned {
		got := ""
		for _, l := range scan(c.markdown, namesTask) {
			switch {
			case l.isHeading:
				got += "h"
			case l.comment:
				got += "-"
			case l.fence:
				got += "f"
			case l.code:
				got += "c"
			default:
				got += "t"
			}
		}
		if got != c.want {
			t.Errorf("%q is %s, want %s", c.markdown, got, c.want)
		}
	}
}

func TestScanTracksHeadings(t *testing.T) {
	var got []string
	for _, l := range scan("# A\n### C\n## B\ntext\n# D", namesTask) {
		got = append(got, strings.Join(l.headings, ">"))
	}
	if want := []string{"A", "A>C", "A>B", "A>B", "D"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
