package mcp

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	const good = `"a": {"command": "x"}`
	cases := []struct{ file, names, problem string }{
		{"", "", ""},
		{"\ufeff{\r\n// ours\r\n\"mcpServers\": {" + good + ",}}\r\n", "a", ""},
		{`{"mcpServers": {` + good + `, "off": {"command": "x"}}}`, "a", ""},
		{"{\n\"mcpServers\": {\n" + good + " \"b\"", "", ".mcp.json:3 is not JSON"},
		{`[]`, "", "is not a JSON object"},
		{`{"servers": {` + good + `}}`, "", `has no "mcpServers" object`},
		{`{"mcpServers": {` + good + `, "b": {"url": "http://h"}}}`, "a", `"b" is left out: it needs "type"`},
		{`{"mcpServers": {"b": {"command": "x", "env": {"N": 1}}}}`, "", "cannot hold a number"},
		{`{"mcpServers": {"b": null}}`, "", "it has no command"},
	}
	for _, c := range cases {
		got := Parse([]byte(c.file), nil, []byte(`{"disabledMcpjsonServers": ["off"]}`))
		problems := strings.Join(got.Problems, "\n")
		hasProblem := strings.Contains(problems, c.problem) && (problems == "") == (c.problem == "")
		if strings.Join(got.Names(), " ") != c.names || !hasProblem {
			t.Errorf("%q gives %q, with the problems %q", c.file, got.Names(), problems)
		}
	}
}

func TestOnlyAVariableWithNoValueAndNoDefaultIsUnset(t *testing.T) {
	server := Server{Command: "${SET}", Args: []string{"${A:-}", "$B", "${D}"}, Headers: map[string]string{"k": "${C}"}}
	getenv := func(name string) string { return map[string]string{"SET": "x"}[name] }
	if got := strings.Join(server.Unset(getenv), " "); got != "C D" {
		t.Errorf("got %q", got)
	}
}
