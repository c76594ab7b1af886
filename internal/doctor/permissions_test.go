package doctor

import (
	"strings"
	"testing"

	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/projecttest"
)

func TestRootIsWarnedOnlyOfAnAgentThatRefusesRoot(t *testing.T) {
	const (
		refuses    = "Claude Code refuses"
		unconfined = "it can do whatever you can"
	)
	for name, c := range map[string]struct {
		agent, task string
		root        bool
		want        string
	}{
		"claude as root":         {agent: "claude", root: true, want: refuses},
		"claude as a user":       {agent: "claude", want: unconfined},
		"a command as root":      {agent: "command", root: true, want: unconfined},
		"an open task's claude":  {agent: "codex", task: "agent: claude", root: true, want: refuses},
		"a landed task's claude": {agent: "codex", task: "agent: claude\nstatus: done", root: true, want: unconfined},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"tasks/a.md": projecttest.Task("a", c.task)}
			p := projecttest.New(t, files, "agent="+c.agent)
			base, err := p.Snapshot()
			gittest.Must(t, err)
			e := &exam{p: p, base: base, root: c.root}
			e.permissions(t.Context())
			if len(e.findings) != 1 || !strings.Contains(e.findings[0].Message, c.want) {
				t.Errorf("got %v, want %q", e.findings, c.want)
			}
		})
	}
}
