package gitea

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTeaTokenIsForItsOwnServer(t *testing.T) {
	const logins = `logins:
- {name: a, url: 'https://one.example/', token: A}
- {name: b, url: 'https://one.example', token: B}
- {name: c, url: 'https://two.example/git', token: C}
`
	path := filepath.Join(t.TempDir(), "config.yml")
	if err := os.WriteFile(path, []byte(logins), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, remote, token, refusal string }{
		{"b", "https://one.example/o/r.git", "B", ""},
		{"", "https://two.example/git/o/r", "C", ""},
		{"", "https://one.example/o/r", "", " has 2 such"},
		{"c", "https://one.example/o/r", "", " has 0 such"},
		{"a", "http://one.example/o/r", "", " has 0 such"},
	} {
		token, err := TeaToken(path, c.name, c.remote)
		if token != c.token || (err != nil) != (c.refusal != "") {
			t.Errorf("%+v: got %q, %v", c, token, err)
		}
		if err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
