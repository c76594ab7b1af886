package proof

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"autobuild/internal/git"
	"autobuild/reaper/testfiles"
)

// source is where the changed test files declare their tests, before and after the change.
// It tells a rename from a removal, and an edited test from its neighbours. It goes by indentation, in any language.
type source struct{ old, new index }

// index has the declarations of some files, by name.
type index map[string][]*declaration

// declaration is a line that holds a name, and the block that goes with it.
type declaration struct {
	file  string
	name  string // as it is written
	lines []string
	line  int // the one of those that has the name
}

func readSource(repo *git.Repo, files []testfiles.Change) (*source, error) {
	var paths, before, after []string
	for _, f := range files {
		if f.Role == testfiles.Test {
			paths, before, after = append(paths, f.Path), append(before, f.Old.ID), append(after, f.New.ID)
		}
	}
	old, err := readIndex(repo, paths, before)
	if err != nil {
		return nil, err
	}
	now, err := readIndex(repo, paths, after)
	return &source{old: old, new: now}, err
}

// codeEndings are those of the files in which a runner finds named tests.
var codeEndings = strings.Fields(".go .py .js .jsx .mjs .cjs .ts .tsx .mts .cts .rs .rb .java .kt .php .cs .bats")

// readIndex reads an object for each path. An empty name stands for none.
func readIndex(repo *git.Repo, paths, objects []string) (index, error) {
	const largest = 2 << 20
	var files, wanted []string
	for i, object := range objects {
		if object != "" && slices.Contains(codeEndings, path.Ext(paths[i])) {
			files, wanted = append(files, paths[i]), append(wanted, object)
		}
	}
	ix := index{}
	if len(wanted) == 0 {
		return ix, nil
	}
	return ix, repo.ReadAll(wanted, largest, func(i int, o git.Object) { ix.add(files[i], string(o.Data)) })
}

// declares matches a function's name or else a line's first quoted text.
var declares = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:func|def|fn|fun|void|function) +([\pL\d_]+)` +
		`|"((?:[^"\\]|\\.)+)"|'((?:[^'\\]|\\.)+)'|` + "`([^`]+)`")
})

func (ix index) add(file, text string) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		match := declares().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		name := strings.Join(match[1:], "")
		first, end := block(lines, i)
		d := &declaration{file: file, name: name, lines: lines[first:end], line: i - first}
		key := plainName(name)
		if strings.Contains(name, "${") {
			key = templates
		}
		ix[key] = append(ix[key], d)
	}
}

// templates is an index's key for the names that JavaScript fills in.
const templates = "${"

// candidates are the declarations of a name, or else the templates whose fixed end it has.
func (ix index) candidates(name string) []*declaration {
	if found := ix[name]; found != nil {
		return found
	}
	const telling = 4 // letters
	return slices.DeleteFunc(slices.Clone(ix[templates]), func(d *declaration) bool {
		end := plainName(d.name[strings.LastIndex(d.name, "}")+1:])
		return len(end) < telling || !strings.HasSuffix(name, end)
	})
}

// block is a line, the attributes above it, and the deeper lines below.
func block(lines []string, at int) (first, end int) {
	first, end = at, at+1
	for first > 0 && isAttribute(strings.TrimSpace(lines[first-1])) {
		first--
	}
	for end < len(lines) && (strings.TrimSpace(lines[end]) == "" || indent(lines[end]) > indent(lines[at])) {
		end++
	}
	return first, end
}

func isAttribute(line string) bool {
	return strings.HasPrefix(line, "@") || strings.HasPrefix(line, "#[")
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// plainName undoes what escaping, and Go's way with spaces, do to a name.
var plainName = strings.NewReplacer(" ", "_", `\`, "").Replace

// declaration finds the innermost part of a test's name that is written down, and says which part that is.
func (ix index) declaration(e entry) (*declaration, int) {
	if len(ix) == 0 {
		return nil, 0
	}
	var found *declaration
	foundAt := 0
	for at, part := range e.Path {
		name := plainName(strings.TrimSuffix(part, "()"))
		if d := best(ix.candidates(name), e, found); d != nil {
			found, foundAt = d, at
		} else if found == nil && isGoTest(e) { // a case's name alone could be any test's
			break
		}
	}
	return found, foundAt
}

func isGoTest(e entry) bool { return e.File == "" && strings.HasPrefix(e.Path[0], "Test") }

// best picks the declaration that is most likely a test's: one inside its group, or else the longest.
func best(candidates []*declaration, e entry, group *declaration) (found *declaration) {
	for _, d := range candidates {
		switch {
		case !d.mayHold(e):
		case group != nil && group.contains(d):
			return d
		case found == nil || len(d.lines) > len(found.lines):
			found = d
		}
	}
	return found
}

func (d *declaration) mayHold(e entry) bool {
	dir := path.Dir(d.file)
	switch {
	case e.File != "":
		return e.File == d.file
	case path.Ext(d.file) == ".go" && dir != ".":
		return path.Base(e.Suite) == path.Base(dir)
	}
	return true
}

// contains reports whether another's line lies in d's block. Both are slices of one file's lines, up to its end.
func (d *declaration) contains(other *declaration) bool {
	offset := cap(d.lines) - cap(other.lines)
	return d.file == other.file && 0 <= offset && offset < len(d.lines)
}

// body is the lines that say something, without the name and without spaces.
func (d *declaration) body() (body []string) {
	for i, line := range d.lines {
		if i == d.line {
			line = strings.Replace(line, d.name, "", 1)
		}
		if strings.ContainsFunc(line, isWordy) {
			body = append(body, strings.Join(strings.Fields(line), ""))
		}
	}
	return body
}

// differs reports whether a test's text has changed.
func (s *source) differs(old, now entry) bool {
	before, _ := s.old.declaration(old)
	after, _ := s.new.declaration(now)
	return before != nil && after != nil && !slices.Equal(before.body(), after.body())
}

// isNew reports whether the innermost written part of a test's name is declared in a changed file, and was not before.
func (s *source) isNew(e entry) bool {
	before, depthBefore := s.old.declaration(e)
	after, depthAfter := s.new.declaration(e)
	return after != nil && (before == nil || depthBefore < depthAfter)
}

// alike reports whether a test keeps all the numbers of another, and more than three quarters of its other words.
func (s *source) alike(old, now entry) bool {
	before, _ := s.old.declaration(old)
	after, _ := s.new.declaration(now)
	oldWords, newWords := before.words(len(before.body()) == 1), after.words(true)
	lost := 0
	for word := range oldWords {
		switch {
		case newWords[word]:
		case unicode.IsDigit(rune(word[0])):
			return false
		default:
			lost++
		}
	}
	return lost == 0 || 4*lost < len(oldWords)
}

// words are those of a declaration, without its name. The line that has the name is mostly the same in every test.
func (d *declaration) words(withNamingLine bool) map[string]bool {
	words := map[string]bool{}
	for i, line := range d.lines {
		if i == d.line && !withNamingLine {
			continue
		}
		if i == d.line {
			line = strings.Replace(line, d.name, "", 1)
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !isWordy(r) }) {
			words[word] = true
		}
	}
	return words
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// fileOf is the file that holds a test, or "".
func (ix index) fileOf(e entry) string {
	if d, _ := ix.declaration(e); d != nil {
		return d.file
	}
	return e.File
}
