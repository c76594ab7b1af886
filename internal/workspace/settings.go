package workspace

import (
	"context"
	"errors"
	"path/filepath"

	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
)

// SettingsFor serves a command that needs no repository. It returns the top and
// the settings of the repository that holds dir, or else dir and the defaults.
func SettingsFor(ctx context.Context, dir string, overrides []string) (string, *config.Loaded, error) {
	if _, err := proc.LookPath("git"); err != nil {
		return defaultsFor(dir, overrides)
	}
	p, err := Open(ctx, dir, overrides)
	if err == nil {
		p.Close()
		return p.Repo.Dir, p.Settings, nil
	}
	if !errors.Is(err, git.ErrNoRepository) {
		return "", nil, err
	}
	// A repository that git cannot open may ask for a sandbox, so the defaults must not stand in for its settings.
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if git.Exists(filepath.Join(top, ".git")) && git.Exists(filepath.Join(top, config.Path)) {
			_, err := git.Locate(ctx, dir) // git's own words, without Open's advice
			return "", nil, Refuse("git cannot open the repository at %s: %w", top, err)
		}
	}
	return defaultsFor(dir, overrides)
}

func defaultsFor(dir string, overrides []string) (string, *config.Loaded, error) {
	settings, err := config.Load(config.Path, nil, overrides)
	if err != nil {
		return "", nil, Refusal{err}
	}
	return dir, settings, nil
}
