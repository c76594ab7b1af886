package workspace

import (
	"errors"
	"os"
	"slices"
	"testing"

	"autobuild/backlog"
	"autobuild/internal/config"
)

func TestDeletedSettingsStillApply(t *testing.T) {
	p := newProject(t, map[string]string{config.Path: "integration: branch\nchecks: make\n"})
	if err := errors.Join(p.Configure(t.Context(), nil), p.KeepConfig(), os.Remove(p.Path(config.Path))); err != nil {
		t.Fatal(err)
	}
	if err := p.Configure(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	want := config.Path + " is gone, so the last run's settings apply; they are in " + p.keptConfig()
	if !slices.Equal(p.Config.Checks, []string{"make"}) || !slices.Equal(p.Warnings, []string{want}) {
		t.Errorf("the checks are %q, and the warnings %q", p.Config.Checks, p.Warnings)
	}
}

func TestFindTakesIDsAndFiles(t *testing.T) {
	s := Snapshot{Backlog: backlog.New([]*backlog.Task{{ID: "login"}, {ID: "search"}})}
	found, err := s.Find("SEARCH", "serch", "tasks/login.md")
	const want = `no committed task has the id "serch"; the nearest id is search`
	if !slices.Equal(found, []int{1, 0}) || !errors.As(err, &Refusal{}) || err.Error() != want {
		t.Errorf("got %v, %v", found, err)
	}
}
