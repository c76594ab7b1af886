package reasons

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/reaper/testfiles"
	"autobuild/session/worktree"
)

// role is what a file is to its project.
type role int

const (
	code role = iota // and settings, and anything else that the product is made of
	test
	prose
	asset
	lock
)

const (
	proseEndings = ".md .mdx .markdown .rst .adoc .org .po .pot .1"
	proseNames   = "readme license licence copying notice authors contributors changelog changes news history notes"
	assetEndings = ".png .jpg .jpeg .gif .webp .ico .svg .woff .woff2 .ttf .otf .eot .pdf .mp3 .mp4 .mo .css .scss"
	lockNames    = "go.sum go.work.sum package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json"
	// sourceEndings are those of programs, as opposed to settings, data and templates.
	sourceEndings = `.go .py .js .jsx .mjs .cjs .ts .tsx .rs .rb .java .kt .scala .c .h .cc .cpp .hpp .cs .php .pl
		.swift .lua .ex .exs .dart .vue .svelte .zig .sh .bash .ps1 .sql`
)

// file is the whole change to one path.
type file struct {
	path     string
	oldPath  string
	role     role
	old, new git.Entry
	isSource bool
	isBinary bool
	edits    []*edit

	added, removed []*line        // of all the edits
	names          map[string]int // see changedNames
}

func (f *file) isNew() bool     { return f.old.Mode == "" }
func (f *file) isDeleted() bool { return f.new.Mode == "" }
func (f *file) isEdited() bool  { return !f.isNew() && !f.isDeleted() }

// readFiles joins each file's patches, and leaves out what an amendment has put back.
func readFiles(patches []git.FilePatch, testPaths []string) []*file {
	var files []*file
	byPath := map[string]*file{}
	for _, p := range patches {
		f := byPath[cmp.Or(p.OldPath, p.Path)]
		if f == nil {
			f = &file{old: p.Old, oldPath: cmp.Or(p.OldPath, p.Path)}
			files = append(files, f)
		}
		byPath[p.Path] = f
		f.path, f.new, f.isBinary = p.Path, p.New, p.Binary
		f.isSource = isOneOf(sourceEndings, strings.ToLower(path.Ext(p.Path)))
		f.role = roleOf(f, testPaths)
		if f.role != lock {
			f.edits = amended(f.edits, readEdits(p.Hunks))
			f.added, f.removed = linesOf(f.edits)
		}
	}
	return slices.DeleteFunc(files, func(f *file) bool {
		return f.old == f.new && f.oldPath == f.path && len(f.edits) == 0
	})
}

// IsLockFile reports whether a file is a package manager's list of exact versions.
func IsLockFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	return isOneOf(lockNames, name) || isOneOf(".lock .lockb .lockfile", path.Ext(name))
}

func roleOf(f *file, testPaths []string) role {
	name := strings.ToLower(path.Base(f.path))
	ending := path.Ext(name)
	isText := ending == "" || ending == ".txt"
	inDocs := strings.Contains("/"+f.path, "/docs/") || strings.HasPrefix(f.path, "doc/")
	switch {
	case IsLockFile(f.path):
		return lock
	case isOneOf(proseEndings, ending), isText && isOneOf(proseNames, strings.TrimSuffix(name, ending)):
		return prose
	case testfiles.IsTestByName(f.path), worktree.MatchesAny(testPaths, f.path):
		return test
	case isOneOf(assetEndings, ending):
		return asset
	case inDocs && (!f.isSource || name == "conf.py") && manifestOf(f.path) == nil:
		return prose
	}
	return code
}

// withRole lists the files that have a role.
func (s *search) withRole(r role) []*file {
	return slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return f.role != r })
}

// changesLogic is false if only comments, messages, layout or the spelling of names changed.
func (f *file) changesLogic() bool {
	return f.isBinary || slices.ContainsFunc(f.edits, (*edit).changesLogic)
}

var generatedWords = lazyWords("vendor vendored generated gen dist min pb snapshot locale")

// isGenerated is for what is merely counted. Since anyone can claim it, it never excuses what a file does.
func (f *file) isGenerated() bool {
	saysSo := func(l *line) bool {
		return l.isComment && strings.Contains(strings.ToLower(l.text), "generated")
	}
	isCopied := strings.Contains(f.path, "node_modules/") || strings.Contains(f.path, "third_party/")
	return isCopied || generatedWords().isIn(f.path) || slices.ContainsFunc(f.added[:min(len(f.added), 5)], saysSo)
}
