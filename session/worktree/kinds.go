package worktree

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"autobuild/internal/git"
)

// What a path is, judged by its name. Git says only whether a file is ignored, not why.

var (
	// dependencyFolders hold what a package manager installs.
	dependencyFolders = strings.Fields(`node_modules bower_components jspm_packages venv site-packages __pycache__
		__pypackages__ vendor deps third_party Pods`)
	// generatedFolders hold nothing but what builds and tests write.
	generatedFolders = strings.Fields(`dist _build _site coverage htmlcov playwright-report storybook-static`)
	// outputFolders are where builds and tests usually write, and people at times.
	outputFolders = append(strings.Fields(`build out output target bin obj site public tmp temp log logs
		gen generated`), generatedFolders...)
	// sharedFolders are those of tools in which people write too.
	sharedFolders = strings.Fields(`third_party .autobuild .config .devcontainer .github .vscode`)
	// emptyByDesign are the files that mean something by being there.
	emptyByDesign = strings.Fields(`__init__.py py.typed .keep .gitkeep .nojekyll`)
	// compilesTo has, for the extensions of sources, those of what is made from them beside or below them.
	compilesTo = map[string]string{
		".ts .tsx .mts .cts .jsx .vue .svelte": ".js .mjs .cjs .ts .mts .cts",
		".scss .sass .less":                    ".css",
		".pyx .y .l":                           ".c .cpp .h",
		".proto .graphql":                      ".go .js .ts .cc .h",
	}
	codeExtensions = strings.Fields(`.c .cc .cpp .h .hpp .cs .go .rs .zig .java .kt .scala .clj .swift .m .dart .py .pyi
		.rb .php .pl .lua .r .ex .exs .erl .hs .ml .js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte .css .scss .sh
		.bash .ps1 .sql .proto .graphql .tf`)
	assetExtensions = strings.Fields(`.json .yaml .yml .toml .xml .csv .txt .md .rst .html .tmpl .svg .png .jpg .snap`)
)

func isCode(name string) bool {
	return slices.Contains(codeExtensions, strings.ToLower(path.Ext(name)))
}

func isAsset(name string) bool {
	return slices.Contains(assetExtensions, strings.ToLower(path.Ext(name)))
}

// isToolName reports whether a file or folder of this name is one that tools manage, and nobody writes by hand.
func isToolName(name string) bool {
	isHidden := strings.HasPrefix(name, ".")
	return isHidden || strings.HasSuffix(name, ".egg-info") || slices.Contains(dependencyFolders, name)
}

// isOnlyForTools reports whether all that a folder will ever hold is a tool's.
func isOnlyForTools(dir string) bool {
	return isToolName(path.Base(dir)) && !slices.Contains(sharedFolders, path.Base(dir))
}

func belongsToTool(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), isToolName)
}

func inOutputFolder(name string) bool {
	top, _, nested := strings.Cut(name, "/")
	return nested && slices.Contains(outputFolders, top)
}

// looksBuilt reports whether a file that setup made may have been made from the project's own code.
func looksBuilt(name string) bool {
	return !belongsToTool(name) && (isCode(name) || inOutputFolder(name))
}

// looksPrivate reports whether a file may hold a secret or one machine's settings.
func looksPrivate(name string) bool {
	name = strings.ToLower(path.Base(name))
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	isSecret := slices.ContainsFunc([]string{"secret", "credential", "password"}, func(word string) bool {
		return strings.Contains(name, word)
	})
	return isSecret || slices.Contains(words, "local")
}

// isBuiltFrom reports whether a file that has the stem of a tracked one seems to be made from it.
func isBuiltFrom(name, source string) bool {
	if name == source || inOutputFolder(name) {
		return true
	}
	from, to := path.Ext(source), path.Ext(name)
	base, sourceBase := path.Base(name), path.Base(source)
	if base == sourceBase || !strings.HasPrefix(base, strings.TrimSuffix(sourceBase, from)+".") {
		return false
	}
	for sources, outputs := range compilesTo {
		if slices.Contains(strings.Fields(sources), from) {
			return slices.Contains(strings.Fields(outputs), to) && !strings.Contains(base, ".test.")
		}
	}
	return strings.Contains(base, ".min.")
}

// isScript reports whether a file names its interpreter.
func isScript(path string) bool { return readUntrusted(path, 2) == "#!" }

// stem is a file's name up to its first dot. Compilers keep it.
func stem(name string) string {
	name, _, _ = strings.Cut(path.Base(name), ".")
	return name
}

// isCache reports whether a folder is a cache whose tool notices by itself when the sources have changed.
func isCache(dir string) bool {
	has := func(name string) bool { return git.Exists(filepath.Join(dir, name)) }
	name := filepath.Base(dir)
	switch {
	case !isDir(dir) || has("pyvenv.cfg"): // uv tags a virtualenv as a cache
		return false
	case name == "target" && has("../Cargo.toml"):
		return true
	}
	return name == ".gradle" || name == ".zig-cache" || has("CACHEDIR.TAG")
}

// isDependencyCache reports whether a folder is one that tools add to installed packages as they use them.
func isDependencyCache(name string) bool {
	if path.Base(name) == "__pycache__" {
		return strings.Contains(name, "/site-packages/")
	}
	return strings.HasSuffix("/"+name, "/node_modules/.cache")
}
