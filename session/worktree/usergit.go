package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The git settings whose values are commands, as patterns of their keys.
var (
	// contentCommands work on the files of a work tree.
	contentCommands = []string{"filter.*.clean", "filter.*.smudge", "filter.*.process", "merge.*.driver"}
	// unusedCommands are run by the user's own git, and never by ours.
	unusedCommands = []string{"diff.*.textconv", "diff.*.command", "diff.external", "core.fsmonitor"}
	// loginCommands need the user's keys or the network, so they cannot be confined.
	loginCommands = []string{
		"core.sshcommand", "core.askpass", "core.gitproxy", "credential.helper", "credential.*.helper",
		"gpg.program", "gpg.*.program", "gpg.ssh.defaultkeycommand", "lfs.customtransfer.*.path",
	}
	// loginVariables are loginCommands that the environment sets.
	loginVariables = []string{"GIT_SSH_COMMAND", "GIT_SSH", "GIT_ASKPASS", "SSH_ASKPASS", "GIT_PROXY_COMMAND"}
)

// gitSetting is one line of the user's git configuration.
type gitSetting struct{ key, value string }

// isOneOf reports whether the setting's key fits one of the patterns, in which * stands for any name.
func (s gitSetting) isOneOf(patterns []string) bool {
	key := strings.ReplaceAll(s.key, "/", "_") // a name may be an address
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, key) // the patterns are ours
		return matched
	})
}

// UserGit is what the user's git configuration runs.
type UserGit struct {
	Hooks      string   // the folder; a relative one is in each work tree
	Confined   []string // commands that autobuild runs in the sandbox, or not at all
	Unconfined []string // commands that it runs on the host
}

// UserGit lists what the user's git configuration runs.
func (p *Pool) UserGit(ctx context.Context) (UserGit, error) {
	settings, err := p.gitSettings(ctx)
	if err != nil {
		return UserGit{}, err
	}
	user := UserGit{Hooks: settings.hooks}
	for _, s := range settings.all {
		switch {
		case s.isOneOf(contentCommands) || s.isOneOf(unusedCommands):
			user.Confined = append(user.Confined, s.value)
		case s.isOneOf(loginCommands):
			user.Unconfined = append(user.Unconfined, strings.TrimPrefix(s.value, "!"))
		}
	}
	for _, name := range loginVariables {
		user.Unconfined = append(user.Unconfined, os.Getenv(name))
	}
	return user, nil
}

// Hooks picks, of the named hooks, those that the user has.
func (p *Pool) Hooks(ctx context.Context, names ...string) (hooks []string, err error) {
	settings, err := p.gitSettings(ctx)
	if err != nil {
		return nil, err
	}
	dir := settings.hooks
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(p.store.Repo.Dir, dir)
	}
	for _, name := range names {
		info, err := os.Stat(filepath.Join(dir, name))
		if err == nil && info.Mode()&0o111 != 0 {
			hooks = append(hooks, name)
		}
	}
	return hooks, nil
}
