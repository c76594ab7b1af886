package session

import (
	"testing"

	"autobuild/backlog"
	"autobuild/internal/config"
)

func TestTheSettingsModelGoesOnlyToTheirAgent(t *testing.T) {
	settings := config.Config{Agent: "claude", Model: "large", Provider: "cloud"}
	for _, c := range []struct {
		task backlog.Task
		want Choice
	}{
		{backlog.Task{}, Choice{"claude", "large", "cloud"}},
		{backlog.Task{Model: "small"}, Choice{"claude", "small", "cloud"}},
		{backlog.Task{Agent: "claude"}, Choice{"claude", "large", "cloud"}},
		{backlog.Task{Agent: "codex"}, Choice{Agent: "codex"}},
	} {
		if got := NextChoice(settings, &c.task); got != c.want {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
}
