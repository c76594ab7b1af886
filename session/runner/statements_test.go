package runner

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestStatementsAsAgentsWriteThem(t *testing.T) {
	for written, want := range map[string][]string{
		`null`:                                nil,
		`false`:                               nil,
		`0`:                                   nil,
		`{}`:                                  nil,
		`["", " ", null, "-", "[]"]`:          nil,
		`["none", "N/A", "(None)", "- none"]`: nil,
		`"None. All acceptance criteria are met."`: nil,
		`"No assumptions were made."`:              nil,
		`[{"criterion": "", "reason": "n/a"}]`:     nil,

		`true`:                            {"(the agent did not say what)"},
		`[2]`:                             {"2"},
		`"None of the tests exist"`:       {"None of the tests exist"},
		`"None, except the export"`:       {"None, except the export"},
		`"No tests"`:                      {"No tests"},
		`"导出未实现"`:                         {"导出未实现"},
		`"Export is\na stub"`:             {"Export is a stub"},
		`"- CSV\n- PDF\n"`:                {"CSV", "PDF"},
		`["CSV", "none", "CSV", "PDF"]`:   {"CSV", "PDF"},
		`["\u001b[31mred\u001b]0;title"]`: {"red␛]0;title"},
		`{"PDF export": "no library"}`:    {"PDF export: no library"},

		`[{"because": "no key", "criterion": "Pay"}]`: {"Pay; because: no key"},
	} {
		var value any
		if err := json.Unmarshal([]byte(written), &value); err != nil {
			t.Fatal(written, err)
		}
		if got := statements(value); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

func TestStatementsAreBounded(t *testing.T) {
	var many []any
	for i := range 2 * statementCount {
		many = append(many, strconv.Itoa(i)+strings.Repeat("x", 2*statementLimit))
	}
	got := statements(many)
	if len(got) != statementCount || len(got[0]) > statementLimit+len("…") {
		t.Errorf("got %d, the first of %d bytes", len(got), len(got[0]))
	}
}
