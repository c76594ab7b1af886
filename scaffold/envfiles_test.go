package scaffold

import "testing"

func TestAnEnvFileThatLogsInElsewhereIsNotCopied(t *testing.T) {
	for settings, copied := range map[string]bool{
		"DB=postgres://a:b@localhost/a":           true,
		"DB=postgres://a:b@127.0.0.1:5432/a":      true,
		"DB=postgres://a:b@db/a":                  true,
		"# DB=postgres://a:b@db.example.com/a":    true,
		"API=https://example.com/a":               true,
		"A=1\r\nDB='redis://:b@db.example.com/1'": false,
	} {
		why := objectionToCopy(tree{".env": settings}.create(t), ".env", []string{"."})
		if (why == "") != copied {
			t.Errorf("%q: got %q", settings, why)
		}
	}
}
