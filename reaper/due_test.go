package reaper

import (
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/internal/config"
)

func TestSpared(t *testing.T) {
	for _, c := range []struct{ checks, changed, want string }{
		{"api web", "api/a.py", "web"},
		{"api web", "API/a.py README.md", "web"},
		{"api web", "api/a.py web/a.js", ""},
		{"api web", "schema/a.proto", "web"},
		{"api web", "api/a.py shared/a.js", ""},
		{"api web", "api2/a.py", ""},
		{"api web", "README.md", ""},
		{"api web", "", ""},
		{"lint api web", "README.md", "api web"},
		{"lint api web", "web/a.js shared/a.js", "api"},
	} {
		settings := config.Default()
		settings.Checks = strings.Fields(c.checks)
		settings.CheckPaths = config.Paths{"api": {"api", "**/*.proto"}, "web": {"web"}}
		got := strings.Join(Spared(settings, strings.Fields(c.changed)), " ")
		if got != c.want {
			t.Errorf("%+v: %q", c, got)
		}
	}
}

func TestSureToRun(t *testing.T) {
	settings := config.Default()
	settings.Checks = []string{"api", "web"}
	settings.CheckPaths = config.Paths{"api": {"api"}, "web": {"web"}}
	got := SureToRun(settings, []string{"web/a.js"}, &backlog.Task{Checks: []string{"own"}})
	if strings.Join(got, " ") != "web own" {
		t.Errorf("got %q", got)
	}
}
