package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// The git settings whose values are commands, as patterns of their keys.
var (
	// contentCommands work on the files of a work tree.
	contentCommands = []string{
		"filter.*.clean", "filter.*.smudge", "filter.*.process", "merge.*.driver",
		"lfs.extension.*.clean", "lfs.extension.*.smudge",
	}
	// unusedCommands are run by the user's own git, and never by ours.
	unusedCommands = []string{"diff.*.textconv", "diff.*.command", "diff.external", "core.fsmonitor"}

	// loginCommands need the user's keys or the network, so they cannot be confined.
	loginCommands = slices.Concat(credentialHelpers, loginPrograms, []string{
		"core.sshcommand", "core.gitproxy", "gpg.program", "gpg.*.program", "gpg.ssh.defaultkeycommand",
	})
	credentialHelpers = []string{"credential.helper", "credential.*.helper"}
	loginPrograms     = []string{"core.askpass", "lfs.customtransfer.*.path"}
)

// loginVariables are the loginCommands that the environment sets.
var loginVariables = []string{"GIT_SSH_COMMAND", "GIT_SSH", "GIT_ASKPASS", "SSH_ASKPASS", "GIT_PROXY_COMMAND"}

// hasKey reports whether a setting's key fits one of the patterns, in which * stands for any name.
func hasKey(s git.Setting, patterns []string) bool {
	key := strings.ReplaceAll(s.Key, "/", "_") // a name may be an address
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, key) // the patterns are ours
		return matched
	})
}

// UserGit is what the user's git configuration runs.
type UserGit struct {
	Hooks      string   // the folder; a relative one is in each work tree
	Sources    []string // the files of the checkout that git reads settings from, or would
	Confined   []string // commands that autobuild runs in the sandbox, or not at all
	Unconfined []string // commands that it runs on the host
}

// UserGit lists what the user's git configuration runs.
func (p *Pool) UserGit(ctx context.Context) (UserGit, error) {
	settings, err := p.gitSettings(ctx)
	if err != nil {
		return UserGit{}, err
	}
	user := UserGit{Hooks: settings.hooks, Sources: settings.sources}
	for _, s := range settings.all {
		switch {
		case hasKey(s, contentCommands) || hasKey(s, unusedCommands):
			user.Confined = append(user.Confined, s.Value)
		case hasKey(s, loginCommands):
			user.Unconfined = append(user.Unconfined, strings.TrimPrefix(s.Value, "!"))
		}
	}
	for _, name := range loginVariables {
		user.Unconfined = append(user.Unconfined, os.Getenv(name))
	}
	return user, nil
}

// Hooks picks, of the named hooks, those that the user has.
func (p *Pool) Hooks(ctx context.Context, names ...string) (hooks []string, err error) {
	dir, err := p.hooksInCheckout(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		info, err := os.Stat(filepath.Join(dir, name))
		if err == nil && info.Mode()&0o111 != 0 {
			hooks = append(hooks, name)
		}
	}
	return hooks, nil
}

// hooksInCheckout is the folder in which the user's own git finds hooks.
func (p *Pool) hooksInCheckout(ctx context.Context) (string, error) {
	settings, err := p.gitSettings(ctx)
	if err != nil {
		return "", err
	}
	if filepath.IsAbs(settings.hooks) {
		return settings.hooks, nil
	}
	return filepath.Join(p.Repo().Dir, settings.hooks), nil
}
