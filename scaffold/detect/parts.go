package detect

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// The languages whose projects are recognised.
const (
	golang = "Go"
	node   = "JavaScript"
	python = "Python"
	rust   = "Rust"
	ruby   = "Ruby"
	php    = "PHP"
)

// maxDepth is how many folders down a part is looked for.
const maxDepth = 3

const (
	// generatedFolders hold what a tool has made or fetched.
	generatedFolders = "node_modules vendor venv site-packages dist target __pycache__"
	// asideFolders hold projects that are not the repository's product.
	asideFolders = `example examples sample samples demo demos playground playgrounds doc docs template templates
		testdata fixture fixtures test tests e2e bench benchmark benchmarks third_party third-party`
)

// part is what one language has in one folder.
type part struct {
	project
	language, manifest string
	// name is what other parts import it by.
	name string
	// workspace is the part that installs this one's dependencies, if it does not do so itself.
	workspace *part
	// setup installs the dependencies, and source is the file that chose the way to do so.
	setup  []string
	source string
	// installer is the program that setup needs.
	installer string
	// awaitsDependencies says that there is no setup only because there is nothing to install yet.
	awaitsDependencies bool
}

// home is the part whose setup serves this one.
func (p *part) home() *part {
	if p.workspace != nil {
		return p.workspace
	}
	return p
}

// ecosystems each give nil for a folder that is not theirs. They are told of the parts found so far.
var ecosystems = []func(project, parts) *part{
	project.golang, project.node, project.python, project.rust, project.ruby, project.php,
}

// parts has each folder before those in it.
type parts []*part

// findParts also returns the manifests that it passed over as examples and the like.
func findParts(top project) (found parts, aside []string) {
	_ = fs.WalkDir(top.repo, ".", func(dir string, entry fs.DirEntry, err error) error { // it returns no error
		if err != nil || !entry.IsDir() {
			return nil
		}
		if dir != "." && (strings.Count(dir, "/") >= maxDepth || !top.isSourceFolder(dir)) {
			return fs.SkipDir
		}
		for _, ecosystem := range ecosystems {
			p := ecosystem(top.at(dir), found)
			switch {
			case p == nil:
			case isAside(dir):
				aside = append(aside, p.path(p.manifest))
			default:
				found = append(found, p)
			}
		}
		return nil
	})
	return found, aside
}

// isSourceFolder is false for what is hidden, generated or ignored, and for another repository.
func (p project) isSourceFolder(dir string) bool {
	name := path.Base(dir)
	if strings.HasPrefix(name, ".") || oneOf(name, generatedFolders) {
		return false
	}
	return !p.ignores(dir) && !p.has(dir+"/.git", dir+"/pyvenv.cfg")
}

func isAside(dir string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(dir), "/"), func(name string) bool {
		return oneOf(name, asideFolders) || strings.HasPrefix(name, "_") || strings.Contains(name, "{{")
	})
}

// owner is the innermost part in a language that holds dir, or nil.
func (all parts) owner(language, dir string) *part {
	for _, p := range slices.Backward(all) {
		if p.language == language && within(dir, p.dir) {
			return p
		}
	}
	return nil
}

// folders lists the top, and the folder of each part.
func (all parts) folders() []string {
	dirs := []string{"."}
	for _, p := range all {
		dirs = addNew(dirs, p.dir)
	}
	return dirs
}

// members lists the parts of a workspace.
func (all parts) members(workspace *part) parts {
	return slices.DeleteFunc(slices.Clone(all), func(p *part) bool {
		return workspace == nil || p.workspace != workspace
	})
}

// inBuildOrder puts each part after those that its manifest names, and a workspace before its members.
func (all parts) inBuildOrder() (ordered parts) {
	seen := map[*part]bool{}
	var visit func(p *part)
	visit = func(p *part) {
		if seen[p] {
			return
		}
		seen[p] = true
		manifest := p.read(p.manifest)
		for _, other := range all.members(p.workspace) {
			if strings.Contains(manifest, `"`+other.name+`"`) {
				visit(other)
			}
		}
		ordered = append(ordered, p)
	}
	for _, p := range all {
		visit(p)
	}
	return ordered
}
