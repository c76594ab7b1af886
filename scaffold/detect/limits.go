package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// A check that is wrongly skipped lets base turn red, so a folder is taken to depend on whatever it names.

// A folder with more than this is not read, and its checks get no limit.
const (
	maxFiles     = 5000
	maxFileBytes = 1 << 20
)

// limits works out which paths can change the result of a folder's checks.
type limits struct {
	*finder
	// folders are those of the parts, less the top.
	folders []string
	// named has the other folders that each one names, and the top if it may depend on anything.
	named map[string][]string
}

func (f *finder) limits() limits {
	return limits{finder: f, folders: f.parts.folders()[1:], named: map[string][]string{}}
}

// of lists the paths for a check, or is nil if it must always run.
func (l limits) of(c check) []string {
	dir := l.folderOf(c)
	if dir == "" || len(l.parts) < 2 {
		return nil
	}
	if c.does(builds) && l.isUsedByAnother(dir) {
		return nil // its output may be what the other's checks read
	}
	paths := addNew([]string{dir}, l.namedIn(c.line, dir)...)
	for i := 0; i < len(paths); i++ {
		if paths[i] == "." {
			return nil
		}
		paths = addNew(paths, l.dependencies(paths[i])...)
	}
	for _, part := range slices.Clone(paths) {
		for _, above := range foldersAbove(part) {
			paths = addNew(paths, l.shared(above)...)
		}
	}
	sparesNothing := !slices.ContainsFunc(l.folders, func(folder string) bool {
		return !slices.ContainsFunc(paths, func(covered string) bool { return within(folder, covered) })
	})
	if sparesNothing || strings.ContainsAny(strings.Join(paths, ""), `*?[]{}\!`) {
		return nil
	}
	return paths
}

// folderOf is the part's folder in which all of a check's programs run, or "".
func (l limits) folderOf(c check) string {
	for _, dir := range slices.Backward(l.folders) {
		leaves := slices.ContainsFunc(c.calls, func(c call) bool { return c.role != plumbing && !within(c.dir, dir) })
		if !leaves {
			return dir
		}
	}
	return ""
}

func (l limits) isUsedByAnother(dir string) bool {
	return slices.ContainsFunc(l.parts, func(p *part) bool {
		if p.dir == "." {
			return l.isProduct(p)
		}
		return slices.Contains(l.dependencies(p.dir), dir) || slices.Contains(l.dependencies(p.dir), ".")
	})
}

// isProduct is false for a part that only holds a workspace together.
func (l limits) isProduct(p *part) bool {
	return len(l.parts.members(p)) == 0 || p.has("src", "lib", "app")
}

// shared lists what lies in a folder above a part and belongs to no other: manifests, settings, scripts and data.
func (l limits) shared(dir string) (paths []string) {
	entries, _ := fs.ReadDir(l.top.repo, dir) // it has been read before
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		holdsPart := slices.ContainsFunc(l.folders, func(folder string) bool { return within(folder, name) })
		switch {
		case holdsPart || isProse(entry.Name()) || l.top.ignores(name):
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
		default:
			paths = append(paths, name)
		}
	}
	return paths
}

func isProse(name string) bool {
	return path.Ext(name) == ".md" || oneOf(name, "LICENSE doc docs tasks backlog")
}

// innermost is the folder of the part that holds a file, or "" for the top.
func (l limits) innermost(name string) string {
	for _, folder := range slices.Backward(l.folders) {
		if within(name, folder) {
			return folder
		}
	}
	return ""
}

// dependencies lists the folders that the files in dir name.
func (l limits) dependencies(dir string) []string {
	if named, ok := l.named[dir]; ok {
		return named
	}
	var named []string
	files := 0
	err := fs.WalkDir(l.top.repo, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != dir && !l.top.isSourceFolder(name) {
			return fs.SkipDir
		}
		files++
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case files > maxFiles || entry.Type() == fs.ModeSymlink:
			return fs.ErrInvalid
		case entry.Type().IsRegular() && info.Size() < maxFileBytes && path.Ext(name) != ".md":
			named = addNew(named, l.namedIn(l.top.read(name), path.Dir(name))...)
		}
		return nil
	})
	if err != nil {
		named = []string{"."}
	}
	l.named[dir] = slices.DeleteFunc(named, func(other string) bool { return within(other, dir) })
	return l.named[dir]
}

var upwardPath = text.Pattern(`(\.\./)+[\w.@/-]*`)

// namedIn lists the parts that a text in dir names, as a package or in a path, and what else it reaches with "../".
func (l limits) namedIn(text, dir string) (named []string) {
	for _, p := range l.parts {
		isLibraryAtTop := p.dir == "." && l.isProduct(p)
		if within(dir, p.dir) && !isLibraryAtTop {
			continue
		}
		if (p.name != "" && namesPackage(text, p.name)) || (p.dir != "." && namesFolder(text, path.Base(p.dir))) {
			named = append(named, p.dir)
		}
	}
	for _, way := range upwardPath().FindAllString(text, -1) {
		target := path.Join(dir, way)
		top, _, _ := strings.Cut(target, "/")
		switch {
		case l.innermost(target) != "":
			named = append(named, l.innermost(target))
		case isProse(top) && l.top.has(top):
			named = append(named, top)
		}
	}
	return named
}

// namesPackage looks for a name that is not the start of a longer one, but for the path of a file in the package.
func namesPackage(text, name string) bool {
	return hasBetween(text, name, "\"'` \t", "\"'`/ \n[<>=~.")
}

func namesFolder(text, name string) bool {
	return hasBetween(text, name, "\"'`/@", "\"'`/") || hasBetween(text, name, " =", "/") ||
		strings.Contains(text, "import "+name) || strings.Contains(text, "from "+name)
}

// hasBetween reports whether word stands in text with one of some characters before it, and one after.
func hasBetween(text, word, before, after string) bool {
	for {
		at := strings.Index(text, word)
		if at < 0 {
			return false
		}
		end := at + len(word)
		if at > 0 && end < len(text) && strings.IndexByte(before, text[at-1]) >= 0 {
			if strings.IndexByte(after, text[end]) >= 0 {
				return true
			}
		}
		text = text[end:]
	}
}
