package worktree

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
)

// What a path is, judged by its name. Git says only whether a file is ignored, not why.

var (
	// dependencyFolders hold what a package manager installs.
	dependencyFolders = strings.Fields(`node_modules bower_components jspm_packages venv site-packages __pycache__
		__pypackages__ vendor deps third_party Pods`)
	// outputFolders are where builds and tests usually write.
	outputFolders = strings.Fields(`dist build _build out output target bin obj coverage htmlcov site _site public
		tmp temp log logs gen generated`)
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
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".egg-info") || slices.Contains(dependencyFolders, name)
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
	return slices.ContainsFunc([]string{"secret", "credential", "password", "local"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}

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
