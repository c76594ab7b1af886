package doctor

import (
	"os"
	"strings"
	"testing"

	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/projecttest"
)

// rehearseWith rehearses a commit in a project with this pre-commit hook.
func rehearseWith(t *testing.T, hook string) error {
	t.Helper()
	p := projecttest.New(t, nil)
	gittest.Must(t, os.MkdirAll(p.Repo.Path("hooks"), 0o777))
	gittest.Must(t, os.WriteFile(p.Repo.Path("hooks", "pre-commit"), []byte("#!/bin/sh\n"+hook), 0o777))
	base, err := p.Snapshot()
	gittest.Must(t, err)
	refused, err := newRehearsal(p, base, nil).tryCommit(t.Context(), false)
	if refused != nil {
		return refused.Err()
	}
	return err
}

func TestAHookMayRefuse(t *testing.T) {
	err := rehearseWith(t, "echo no ticket; exit 1")
	if err == nil || !strings.HasSuffix(err.Error(), "no ticket") {
		t.Errorf("got %v", err)
	}
}

func TestAHookThatLostItsWorktreeHasNotRefused(t *testing.T) {
	const failsOnce = `[ -e "$HOME/lost" ] && exit 0
touch "$HOME/lost"
case $PWD in "$HOME"/?*) rm -rf "$PWD" ;; esac
exit 1`
	if err := rehearseWith(t, failsOnce); err != nil {
		t.Error(err)
	}
}
