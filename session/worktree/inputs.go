package worktree

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"autobuild/internal/config"
	"autobuild/internal/git"
)

// Nothing says which files a setup command reads. In doubt it runs again, since stale output could pass broken work.

// manifests are the files that any setup command is taken to read.
var manifests = []string{
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock",
	"bun.lock", "bun.lockb", ".npmrc", ".yarnrc.yml", ".nvmrc",
	"go.mod", "go.sum", "go.work", "Cargo.toml", "Cargo.lock",
	"pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "uv.lock", "poetry.lock", "Pipfile*", "Gemfile*",
	"composer.json", "composer.lock", "mix.exs", "mix.lock", "pom.xml", "*.gradle*", "*.csproj", "Makefile",
	"GNUmakefile", "makefile", "justfile", "CMakeLists.txt", ".tool-versions", "mise.toml", "*.prisma", "*.patch",
}

var (
	// buildWords are the words of a command that runs the project's own code.
	buildWords = []string{"make", "just", "run", "build", "generate"}
	// folderWords come before the folder in which a command is to run.
	folderWords = []string{"cd", "-C", "--prefix", "--dir", "--directory", "--cwd", "--project"}
	// installScripts are the scripts of a package.json that an install runs.
	installScripts = []string{"preinstall", "install", "postinstall", "prepublish", "prepare"}
	// hookInstallers are the usual install scripts, which read no source.
	hookInstallers = []string{"", "husky", "husky install", "simple-git-hooks", "lefthook install"}
)

// inputsChanged reports whether anything that a step is taken to read has changed since it ran.
func (s *Slot) inputsChanged(step setupStep) bool {
	if len(step.commands) == 0 {
		return false
	}
	changes, err := s.repo().Diff(s.inventory.RanOn[step.number], s.start)
	if err != nil {
		return true
	}
	words := wordsOf(step.commands)
	made := s.inventory.filesOf(step.number)
	named := namedPaths(words, onlyInstalls(words, made))
	changes = slices.DeleteFunc(changes, func(c git.Change) bool {
		isShared := IsSharedManifest(s.pool.config.SetupPaths, step.paths, c.Path)
		return !isShared && !MatchesAny(step.paths, c.Path) && !MatchesAny(named, c.Path)
	})
	if slices.ContainsFunc(changes, func(c git.Change) bool { return isNamedInput(named, c) }) {
		return true
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return path.Ext(c.Path) == ".md" })
	if len(changes) == 0 {
		return false
	}
	runsInstallScript := slices.ContainsFunc(foldersOf(words), s.hasInstallScript)
	return runsInstallScript || generates(words, made) || s.setupCopied(changes, made)
}

func wordsOf(commands []string) []string {
	return strings.FieldsFunc(strings.Join(commands, " "), func(r rune) bool {
		return strings.ContainsRune(" \t\n;&|<>()'\"=", r)
	})
}

// foldersOf lists the folders in which commands may run: the top, and those that they change to.
func foldersOf(words []string) []string {
	folders := []string{"."}
	for i := 1; i < len(words); i++ {
		if slices.Contains(folderWords, words[i-1]) {
			folders = append(folders, path.Clean(words[i]), path.Join(folders[len(folders)-1], words[i]))
		}
	}
	return folders
}

// namedPaths lists the paths that commands may name. To install in a folder is not to read all of it.
func namedPaths(words []string, installs bool) (named []string) {
	folders := foldersOf(words)
	for i, word := range words {
		isFolder := i > 0 && slices.Contains(folderWords, words[i-1])
		if isFolder && installs || path.Clean(word) == "." {
			continue
		}
		for _, folder := range folders {
			named = append(named, path.Join(folder, word))
		}
	}
	return named
}

// isNamedInput reports whether a change is to a manifest, a submodule, or a path that a setup command names.
func isNamedInput(named []string, c git.Change) bool {
	return MatchesAny(named, c.Path) || isManifest(c.Path) || c.New.Mode == git.ModeSubmodule
}

func isManifest(file string) bool {
	return slices.ContainsFunc(manifests, func(pattern string) bool {
		ok, _ := path.Match(pattern, path.Base(file)) // the patterns are ours, and well formed
		return ok
	})
}

// IsSharedManifest reports whether a file is a manifest that no limited command claims, in a folder above
// one of some paths. Such is the lock file of a workspace.
func IsSharedManifest(limits config.Paths, paths []string, file string) bool {
	folder := path.Dir(file)
	isBelow := func(p string) bool { return folder == "." || strings.HasPrefix(p, folder+"/") }
	return isManifest(file) && slices.ContainsFunc(paths, isBelow) && !IsClaimed(limits, file)
}

// IsClaimed reports whether a file is among the paths of some limited command.
func IsClaimed(limits config.Paths, file string) bool {
	for _, paths := range limits {
		if MatchesAny(paths, file) {
			return true
		}
	}
	return false
}

// generates reports whether commands seem to have made something from the project's files, and
// not only to have installed packages.
func generates(words []string, made madeFiles) bool {
	runsProjectCode := slices.ContainsFunc(words, startsProjectCode)
	for name, state := range made {
		if !state.Mode.IsRegular() {
			continue
		}
		if looksBuilt(name) || (runsProjectCode && !belongsToTool(name)) {
			return true
		}
	}
	return false
}

// onlyInstalls reports whether commands run none of the project's code, and have made only tools' files.
func onlyInstalls(words []string, made madeFiles) bool {
	for name, state := range made {
		if state.Mode.IsRegular() && !belongsToTool(name) {
			return false
		}
	}
	return !slices.ContainsFunc(words, startsProjectCode)
}

func startsProjectCode(word string) bool {
	return slices.Contains(buildWords, word) || isCode(word) || strings.HasPrefix(word, "./")
}

func (s *Slot) hasInstallScript(folder string) bool {
	data, err := s.repo().ReadFile(s.start, path.Join(folder, "package.json"))
	if err != nil {
		return true
	}
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal(data, &manifest) // the install will say what is wrong with it
	return slices.ContainsFunc(installScripts, func(name string) bool {
		return !slices.Contains(hookInstallers, manifest.Scripts[name])
	})
}

// setupCopied reports whether setup seems to have installed a copy of a changed file, as `pip install .` does.
func (s *Slot) setupCopied(changes []git.Change, made madeFiles) bool {
	oldSizes := map[string][]int64{} // by the file's name
	for _, c := range changes {
		if !c.Old.IsFile() {
			continue
		}
		old, err := s.repo().Stat(c.Old.ID)
		if err != nil {
			return true
		}
		base := path.Base(c.Path)
		oldSizes[base] = append(oldSizes[base], int64(old.Size))
	}
	for name, state := range made {
		if state.Mode.IsRegular() && slices.Contains(oldSizes[path.Base(name)], state.Size) {
			return true
		}
	}
	return false
}
