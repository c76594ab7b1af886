package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

// What makes git in a worktree behave as the user's does: config, ignore rules, hooks and filters.

const (
	excludeFile    = "info/exclude"
	attributesFile = "info/attributes"
	// globalAttributesFile is a copy of the user's, which a sandbox does not show.
	globalAttributesFile = "info/global-attributes"
)

// withheldSettings are the prefixes of the repository's settings that hold a login, or describe the user's
// own checkout. With no sandbox a worktree gets all the others, and reads the global ones for itself.
var withheldSettings = []string{
	"http.", "credential.", "include.", "includeif.", "extensions.", "index.", "lfs.storage", "fetch.unpacklimit",
	"core.repositoryformatversion", "core.bare", "core.worktree", "core.sparse", "core.fsmonitor", "core.hookspath",
}

// gitSettings is the user's git configuration.
type gitSettings struct {
	confined, local string   // each as the text of a config file
	hooks           string   // the folder; a relative one is in each work tree
	ignores         string   // the global ignore file
	attributes      string   // the global attributes file
	filters         []string // their names
	all             []git.Setting

	sources     []string // the files of the checkout that git reads settings from, or would
	sourcesText string
	lastOrigin  string
}

// settingsRead holds a *gitSettings for each repository. Like autobuild's own, they are read once.
// Only a change to one of their sources in the checkout has them read again, so that its filters are confined too.
var settingsRead sync.Map

func (p *Pool) gitSettings(ctx context.Context) (*gitSettings, error) {
	repo := p.store.Repo
	cached, _ := settingsRead.Load(repo.GitDir)
	if known, ok := cached.(*gitSettings); ok && known.readSources(repo.Dir) == known.sourcesText {
		return known, nil
	}
	settings, err := readGitSettings(ctx, repo)
	if err != nil {
		return nil, err
	}
	if len(settings.sources) > 0 { // their text is taken first, so that a change meanwhile shows next time
		before := settings.readSources(repo.Dir)
		settings, err = readGitSettings(ctx, repo)
		if err != nil {
			return nil, err
		}
		settings.sourcesText = before
	}
	settingsRead.Store(repo.GitDir, settings)
	return settings, nil
}

func readGitSettings(ctx context.Context, repo *git.Repo) (*gitSettings, error) {
	list, err := repo.WithHooks().Run(ctx, "config", "--list", "--show-scope", "--show-origin", "-z")
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir() // with none, there are no files of the user's to find
	configHome := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	settings := &gitSettings{
		hooks:      repo.Path("hooks"),
		ignores:    filepath.Join(configHome, "git", "ignore"),
		attributes: filepath.Join(configHome, "git", "attributes"),
	}
	for fields := strings.Split(list, "\x00"); len(fields) >= 3; fields = fields[3:] {
		scope, origin, entry := fields[0], fields[1], fields[2]
		settings.add(scope, entry, home)
		settings.noteSources(repo.Dir, origin, settings.all[len(settings.all)-1], home)
	}
	if inGitDir, ok := strings.CutPrefix(filepath.Clean(settings.hooks), ".git/"); ok {
		settings.hooks = repo.Path(inGitDir)
	}
	return settings, nil
}

func (g *gitSettings) add(scope, entry, home string) {
	key, value, hasValue := strings.Cut(entry, "\n")
	if !hasValue {
		value = "true"
	}
	g.all = append(g.all, git.Setting{Key: key, Value: value})
	path := expandTilde(value, home)
	switch {
	case key == "core.hookspath":
		g.hooks = path
	case key == "core.excludesfile" && filepath.IsAbs(path):
		g.ignores = path
	case key == "core.attributesfile" && filepath.IsAbs(path):
		g.attributes = path
	case strings.HasPrefix(key, "filter.") && strings.HasSuffix(key, ".clean"):
		g.filters = append(g.filters, strings.TrimSuffix(strings.TrimPrefix(key, "filter."), ".clean"))
	}
	startsKey := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	if suitsSandbox(scope, git.Setting{Key: key, Value: value}) {
		g.confined += configEntry(key, value)
	}
	ofRepository := scope == "local" || scope == "worktree"
	if ofRepository && !slices.ContainsFunc(withheldSettings, startsKey) {
		g.local += configEntry(key, value)
	}
}

// configEntry is one setting as a config file has it.
func configEntry(key, value string) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	dot := strings.LastIndexByte(key, '.')
	section, sub, nested := strings.Cut(key[:dot], ".")
	if nested {
		section += ` "` + quote(sub) + `"`
	}
	return fmt.Sprintf("[%s]\n%s = \"%s\"\n", section, key[dot+1:], quote(value))
}

// userFiles are the files that a private git directory gets from the user's, by name.
func (s *Slot) userFiles(ctx context.Context) (map[string]string, error) {
	settings, err := s.pool.gitSettings(ctx)
	if err != nil {
		return nil, err
	}
	rules, err := s.ignoreRules(ctx)
	if err != nil {
		return nil, err
	}
	files := map[string]string{
		excludeFile: rules,
		"config":    cmp.Or(s.inventory.GitConfig, s.privateConfig(settings)),
	}
	for _, name := range []string{"shallow", attributesFile} {
		if content := readText(s.repo().Path(name)); content != "" {
			files[name] = content
		}
	}
	if content := readText(settings.attributes); content != "" && s.sandboxed() {
		files[globalAttributesFile] = content
	}
	for _, dir := range s.filterFolders(settings) {
		eachFile(dir, func(name string, _ fs.DirEntry) {
			files[filepath.Join(filepath.Base(dir), name)] = readText(filepath.Join(dir, name))
		})
	}
	if filepath.IsAbs(settings.hooks) {
		s.addHooks(files, settings.hooks)
	}
	return files, nil
}

func (s *Slot) privateConfig(settings *gitSettings) string {
	config := configEntry("core.repositoryformatversion", "1")
	config += configEntry("fetch.unpacklimit", "1") // so that only what is made here is loose
	if s.repo().Location.SHA256 {
		config += configEntry("extensions.objectformat", "sha256")
	}
	if !filepath.IsAbs(settings.hooks) {
		config += configEntry("core.hookspath", settings.hooks)
	}
	if !s.sandboxed() {
		return config + settings.local
	}
	config += settings.confined + configEntry("core.attributesfile", ".git/"+globalAttributesFile)
	allFilters := filtersWhere(settings.all, func(string) bool { return true })
	for _, added := range requiring(allFilters, settings.all) {
		config += configEntry(added.Key, added.Value)
	}
	return config
}

// addHooks copies the user's hooks, so that nothing done to them in the worktree lasts.
func (s *Slot) addHooks(files map[string]string, dir string) {
	eachFile(dir, func(name string, d fs.DirEntry) {
		hook := filepath.Join(dir, name)
		info, err := os.Stat(hook)
		if err != nil || !info.Mode().IsRegular() || filepath.Ext(name) == ".sample" {
			return
		}
		// A file with a dot or a slash in its name is no hook, but something that hooks read.
		turnedOff := info.Mode()&0o111 == 0 && !strings.ContainsAny(name, "./")
		if turnedOff {
			return
		}
		if d.Type() == fs.ModeSymlink && !s.sandboxed() { // it may look for files beside its target
			files["hooks/"+name] = "#!/bin/sh\nexec " + text.Quote(hook) + ` "$@"` + "\n"
			return
		}
		files["hooks/"+name] = readText(hook)
	})
}

// ignoreRules are the user's own rules, and those that hide what setup made.
func (s *Slot) ignoreRules(ctx context.Context) (string, error) {
	settings, err := s.pool.gitSettings(ctx)
	if err != nil {
		return "", err
	}
	rules := []string{readText(settings.ignores), readText(s.repo().Path(excludeFile)), s.inventory.ignoreRules()}
	return strings.Join(rules, "\n"), nil
}

// filterFolders lists the folders of the user's git directory that are named after a filter.
// git-crypt keeps its keys in one, and looks for it in the git directory of whichever work tree it runs in.
func (s *Slot) filterFolders(settings *gitSettings) (dirs []string) {
	for _, parent := range slices.Compact([]string{s.repo().Location.Common, s.repo().GitDir}) {
		entries, _ := os.ReadDir(parent) // a filter that misses its folder will say so
		for _, e := range entries {
			isNamed := slices.ContainsFunc(settings.filters, func(filter string) bool {
				return strings.HasPrefix(filter+"-", e.Name()+"-")
			})
			if isNamed && e.Name() != "lfs" {
				dirs = append(dirs, filepath.Join(parent, e.Name()))
			}
		}
	}
	return dirs
}

// lendFilterFolders lets the filters work when our own git runs them.
func (s *Slot) lendFilterFolders(ctx context.Context) error {
	settings, err := s.pool.gitSettings(ctx)
	if err != nil {
		return err
	}
	for _, dir := range s.filterFolders(settings) {
		link := filepath.Join(s.Git.GitDir, filepath.Base(dir))
		if git.Exists(link) {
			continue
		}
		if err := os.Symlink(dir, link); err != nil {
			return err
		}
	}
	return nil
}
