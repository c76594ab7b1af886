package worktree

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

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
	// installScripts are the scripts of a package.json that an install runs.
	installScripts = []string{"preinstall", "install", "postinstall", "prepublish", "prepare"}
	// hookInstallers are the usual install scripts, which read no source.
	hookInstallers = []string{"", "husky", "husky install", "simple-git-hooks", "lefthook install"}
)

// setupInputsChanged reports whether anything that setup is taken to read has changed since it ran.
func (s *Slot) setupInputsChanged() bool {
	if len(s.pool.config.Setup) == 0 {
		return false
	}
	changes, err := s.repo().Diff(s.inventory.Commit, s.start)
	if err != nil {
		return true
	}
	words := s.setupWords()
	if slices.ContainsFunc(changes, func(c git.Change) bool { return isNamedInput(words, c) }) {
		return true
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return path.Ext(c.Path) == ".md" })
	return len(changes) > 0 && (s.setupGenerates(words) || s.setupCopied(changes))
}

func (s *Slot) setupWords() []string {
	return strings.FieldsFunc(strings.Join(s.pool.config.Setup, " "), func(r rune) bool {
		return strings.ContainsRune(" \t\n;&|<>()'\"=", r)
	})
}

// isNamedInput reports whether a change is to a manifest, a submodule, or a path that a setup command names.
func isNamedInput(setupWords []string, c git.Change) bool {
	isNamed := MatchesAny(setupWords, c.Path)
	isManifest := slices.ContainsFunc(manifests, func(pattern string) bool {
		ok, _ := path.Match(pattern, path.Base(c.Path)) // the patterns are ours, and well formed
		return ok
	})
	return isNamed || isManifest || c.New.Mode == git.ModeSubmodule
}

// setupGenerates reports whether setup seems to make something from the project's files, and
// not only to install packages.
func (s *Slot) setupGenerates(words []string) bool {
	runsProjectCode := slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(buildWords, word) || isCode(word) || strings.HasPrefix(word, "./")
	})
	for name, state := range s.inventory.Files {
		if !state.Mode.IsRegular() {
			continue
		}
		if looksBuilt(name) || (runsProjectCode && !belongsToTool(name)) {
			return true
		}
	}
	return s.hasInstallScript()
}

func (s *Slot) hasInstallScript() bool {
	data, err := s.repo().ReadFile(s.start, "package.json")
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
func (s *Slot) setupCopied(changes []git.Change) bool {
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
	for name, state := range s.inventory.Files {
		if state.Mode.IsRegular() && slices.Contains(oldSizes[path.Base(name)], state.Size) {
			return true
		}
	}
	return false
}
