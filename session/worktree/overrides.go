package worktree

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

// Our own git runs on the host, among files that an agent wrote, and starts the commands in the user's git settings.
// With a sandbox, those that work on files are confined. Those that need the user's keys run in the user's checkout,
// where their scripts are protected paths.

// overrides is a git.Overrider.
func (p *Pool) overrides(ctx context.Context, dir string) (git.Overrides, error) {
	if !p.Sandbox().On() {
		return git.Overrides{}, nil
	}
	settings, err := p.gitSettings(ctx)
	if err != nil {
		return git.Overrides{}, err
	}
	o, err := p.confining(settings.all)
	if root := p.Repo().Dir; dir != root {
		o.Settings = append(o.Settings, settingsFromCheckout(root, settings.all)...)
		o.Env = append(o.Env, variablesFromCheckout(root)...)
	}
	return o, err
}

// confining has git start our own program in place of each filter and merge driver. See ServeConfined.
func (p *Pool) confining(settings []git.Setting) (o git.Overrides, err error) {
	job := confinedJob{Repo: p.Repo().Location, Config: p.config, Commands: map[string]string{}}
	for _, s := range settings {
		if hasKey(s, contentCommands) {
			job.Commands[s.Key] = s.Value // the last one counts
		}
	}
	self, err := os.Executable()
	for key, command := range job.Commands {
		if isTrusted(command, p.Repo().Dir) {
			continue
		}
		words := []string{text.Quote(self), ConfinedCommand, text.Quote(key)}
		for _, letter := range placeholders(key) {
			words = append(words, letter+"=%"+letter)
		}
		o.Settings = append(o.Settings, git.Setting{Key: key, Value: strings.Join(words, " ")})
	}
	if len(o.Settings) == 0 {
		return o, nil
	}
	if err != nil {
		return o, err
	}
	o.Settings = append(o.Settings, requiring(p.confinedFilters(settings), settings)...)
	o.Explain = FilterFailure
	data, err := json.Marshal(job)
	o.Env = []string{confinedVariable + "=" + string(data)}
	return o, err
}

// placeholders are the letters for which git fills in a value, after a %, in the command of a setting.
func placeholders(key string) []string {
	switch {
	case strings.HasPrefix(key, "merge."):
		return strings.Fields("O A B L P S X Y")
	case strings.HasSuffix(key, ".process"):
		return nil
	}
	return []string{"f"}
}

// settingsFromCheckout make the loginCommands of a worktree's git mean what they mean in the user's checkout.
// Git LFS, submodules and partial clones start them during a checkout.
func settingsFromCheckout(root string, settings []git.Setting) []git.Setting {
	var moved []git.Setting
	helpers := []git.Setting{{Key: "credential.helper"}} // they form a list, which an empty one starts anew
	for _, s := range settings {
		switch {
		case s.Key == "core.sshcommand":
			moved = append(moved, git.Setting{Key: s.Key, Value: commandFrom(root, s.Value)})
		case hasKey(s, credentialHelpers):
			if command, isShell := strings.CutPrefix(s.Value, "!"); isShell {
				s.Value = "!" + commandFrom(root, command)
			}
			helpers = append(helpers, s)
		case hasKey(s, loginPrograms):
			moved = append(moved, git.Setting{Key: s.Key, Value: programFrom(root, s.Value)})
		}
	}
	return append(moved, helpers...)
}

// variablesFromCheckout is settingsFromCheckout for the environment.
func variablesFromCheckout(root string) []string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	for i, folder := range folders {
		if !filepath.IsAbs(folder) {
			folders[i] = filepath.Join(root, folder)
		}
	}
	env := []string{"PATH=" + strings.Join(folders, string(filepath.ListSeparator))}
	for _, name := range loginVariables {
		switch value := os.Getenv(name); {
		case value == "":
		case name == "GIT_SSH_COMMAND":
			env = append(env, name+"="+commandFrom(root, value))
		default:
			env = append(env, name+"="+programFrom(root, value))
		}
	}
	return env
}

// commandFrom is a shell command that runs in dir. Git can still add arguments at its end.
func commandFrom(dir, command string) string {
	return "cd " + text.Quote(dir) + " || exit; unset GIT_WORK_TREE; " + command
}

// programFrom is a program's path as it reads in dir.
func programFrom(dir, program string) string {
	if filepath.IsAbs(program) || !strings.Contains(program, "/") || strings.HasPrefix(program, "~") {
		return program
	}
	return filepath.Join(dir, program)
}

// placeFilterScripts fills a new worktree with its files as they are stored, if a confined filter is about to run.
// Git writes files in the order of their names, so the filter's own script might else not be there yet.
func (s *Slot) placeFilterScripts(ctx context.Context) error {
	if !s.sandboxed() {
		return nil
	}
	settings, err := s.pool.gitSettings(ctx)
	if err != nil {
		return err
	}
	unfiltered, isNeeded := s.Git, false
	for _, setting := range settings.all {
		if hasKey(setting, []string{"filter.*.smudge", "filter.*.process"}) {
			filter := strings.TrimSuffix(setting.Key, filepath.Ext(setting.Key))
			unfiltered = unfiltered.WithSetting(setting.Key, "").WithSetting(filter+".required", "false")
			isNeeded = isNeeded || !isTrusted(setting.Value, s.repo().Dir)
		}
	}
	if !isNeeded {
		return nil
	}
	_, err = unfiltered.Run(ctx, "-c", "core.sparseCheckout=false", "read-tree", "--reset", "-u", s.start)
	if err != nil {
		return err
	}
	return os.Remove(filepath.Join(s.Git.GitDir, "index")) // so that git writes them all again
}
