package testfiles

import (
	"path"
	"slices"
	"strings"

	"autobuild/internal/git"
)

const (
	maxFileSize = 2 << 20 // a larger file is not read
	maxMatches  = 2000    // of one pattern
	maxLinks    = 8       // in a chain
)

// reader reads a repository's objects. It keeps the first error, after which what it returns means nothing.
type reader struct {
	repo  *git.Repo
	texts map[string]string // by id
	err   error
}

func newReader(repo *git.Repo) *reader { return &reader{repo: repo, texts: map[string]string{}} }

func (r *reader) note(err error) {
	if r.err == nil {
		r.err = err
	}
}

// text is the content of a file or link. It is "" for anything else, and for a file that is too large.
func (r *reader) text(e git.Entry) string {
	if !e.IsFile() && e.Mode != git.ModeLink {
		return ""
	}
	if _, known := r.texts[e.ID]; !known {
		keep := func(_ int, o git.Object) { r.texts[e.ID] = string(o.Data) }
		r.note(r.repo.ReadAll([]string{e.ID}, maxFileSize, keep))
	}
	return r.texts[e.ID]
}

// isReadable reports whether text gives all that there is to e.
func (r *reader) isReadable(e git.Entry) bool {
	if !e.IsFile() {
		return e == git.Entry{}
	}
	if r.text(e) != "" {
		return true
	}
	object, err := r.repo.Stat(e.ID)
	r.note(err)
	return object.Size == 0
}

// view is one tree, or several that lie on top of each other: the first that has a path supplies it.
type view struct {
	*reader
	trees []string
}

func (r *reader) view(trees ...string) view { return view{r, trees} }

func (v view) entry(name string) git.Entry {
	for _, tree := range v.trees {
		if name == "." {
			return git.Entry{Mode: git.ModeFolder, ID: tree}
		}
		entry, err := v.repo.Lookup(tree, name)
		v.note(err)
		if entry.ID != "" {
			return entry
		}
	}
	return git.Entry{}
}

func (v view) has(name string) bool      { return v.entry(name).ID != "" }
func (v view) isFolder(name string) bool { return v.entry(name).Mode == git.ModeFolder }

// read is a file's text, with Unix line ends and no byte order mark.
func (v view) read(name string) string { return plain(v.text(v.entry(v.target(name)))) }

// firstWith is the first tree that has a path. Asking it alone keeps what the work adds from changing what a path is.
func (v view) firstWith(name string) view {
	for _, tree := range v.trees {
		if v.view(tree).has(name) {
			return v.view(tree)
		}
	}
	return v
}

// target is where a link leads, or else name itself.
func (v view) target(name string) string {
	for range maxLinks {
		entry := v.entry(name)
		if entry.Mode != git.ModeLink {
			break
		}
		name = path.Join(path.Dir(name), v.text(entry))
	}
	return name
}

// list gives the paths of a folder's entries.
func (v view) list(dir string) []string { return v.pick(dir, func(string) bool { return true }) }

// pick is list for the entries whose names are wanted.
func (v view) pick(dir string, isWanted func(file string) bool) []string {
	var names []string
	for _, tree := range v.trees {
		folder := v.view(tree).entry(dir)
		if folder.Mode != git.ModeFolder {
			continue
		}
		entries, err := v.repo.ReadTree(folder.ID)
		v.note(err)
		for _, e := range entries {
			if isWanted(e.Name) {
				names = append(names, path.Join(dir, e.Name))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// files lists what is below a folder, at any depth. Given a file, it lists that.
func (v view) files(name string) []string {
	if !v.isFolder(name) {
		return []string{name}
	}
	var files []string
	for _, child := range v.list(name) {
		files = append(files, v.files(child)...)
	}
	return files
}

// choiceOfPaths matches a pattern whose only braces have a slash in them.
var choiceOfPaths = lazy(`^([^{}]*)\{([^{}]*/[^{}]*)\}([^{}]*)$`)

// glob lists the paths that match a shell's pattern. It reads only the folders that the pattern leads through.
func (v view) glob(pattern string) []string {
	if v.has(pattern) {
		return []string{pattern}
	}
	if !strings.ContainsAny(pattern, "*?[{") {
		return nil
	}
	parts := choiceOfPaths().FindStringSubmatch(pattern)
	if parts != nil {
		var found []string
		for choice := range strings.SplitSeq(parts[2], ",") {
			found = append(found, v.glob(path.Clean(parts[1]+choice+parts[3]))...)
		}
		return found
	}
	found := []string{"."}
	for part := range strings.SplitSeq(pattern, "/") {
		var next []string
		for _, dir := range found {
			next = append(next, v.step(dir, part)...)
		}
		found = next[:min(len(next), maxMatches)]
	}
	return found
}

// step lists what one part of a pattern matches in a folder.
func (v view) step(dir, part string) []string {
	if part != "**" {
		return v.pick(dir, func(file string) bool { return matches(part, file) })
	}
	folders := []string{dir}
	for _, child := range v.list(dir) {
		if v.isFolder(child) {
			folders = append(folders, v.step(child, part)...)
		}
	}
	return folders
}

// upwards lists a folder and those above it, ending with the root.
func upwards(dir string) []string {
	dirs := []string{dir}
	for dir != "." && dir != "/" {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
