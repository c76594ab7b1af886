package testfiles

import (
	"path"
	"slices"
	"strings"
)

// item is a Rust item, such as a function or a module.
type item struct {
	parent, name string // name is unique but for cfg: "/mod a/fn b"
	attributes   string
	comments     int // where the comments above it begin
	start, end   int
	closing      int  // of a body that holds items, or else 0
	isTest       bool // it is compiled only for tests
}

var (
	onlyForTests  = lazy(`#!?\[\s*cfg\s*\(\s*(?:all\s*\((?:[^()]|\([^()]*\))*?)?\b(?:doc)?test\s*[,)]`)
	testAttribute = lazy(`#\[\s*(?:\w+::)*(?:\w*test|test_case|quickcheck|bench)\b`)
	itemName      = lazy(`^(?:pub\s*(?:\([^)]*\))?\s*)?(?:(?:default|const|async|unsafe|extern\s*(?:"_*)?)\s+)*` +
		`((?:fn|mod|struct|enum|union|trait|type|static(?:\s+mut)?|const|macro_rules!)\s+[\w#]+|(?s:.*))`)
)

// rustFile is a source file's items, each before those that it holds.
type rustFile struct {
	text, code string
	items      []item
}

func parseRust(text string) (*rustFile, bool) {
	f := &rustFile{text: text, code: rustSyntax.mask(text)}
	return f, f.readItems("", 0, len(text))
}

func (f *rustFile) readItems(parent string, at, limit int) bool {
	code := f.code[:limit]
	for skipSpace(code, at) < limit {
		it := item{parent: parent, start: skipSpace(code, at)}
		it.comments = f.commentsAbove(at, it.start)
		head := afterAttributes(code, it.start)
		if head < 0 {
			return false
		}
		if strings.HasPrefix(code[it.start:], "#!") {
			at = head
			continue
		}
		body := scanTo(code, head, ";{")
		if body < 0 {
			return false
		}
		name := squeeze(itemName().FindStringSubmatch(code[head:body])[1])
		kind, _, _ := strings.Cut(strings.ReplaceAll(name, "<", " "), " ")
		it.end = itemEnd(code, kind, body)
		if it.end < 0 {
			return false
		}
		if kind == "use" {
			name = squeeze(code[head:it.end])
		}
		it.name, it.attributes = parent+"/"+name, f.text[it.start:head]
		it.isTest = isTestItem(code[it.start:head], kind, code[head:it.end])
		if isOneOf("mod impl trait", kind) && code[it.end-1] == '}' {
			it.closing = it.end - 1
		}
		f.items = append(f.items, it)
		if it.closing > 0 && !f.readItems(it.name, body+1, it.closing) {
			return false
		}
		at = it.end
	}
	return true
}

// afterAttributes skips one inner attribute, or all the outer ones. It is -1 if one is not closed.
func afterAttributes(code string, at int) int {
	if strings.HasPrefix(code[at:], "#![") {
		return afterGroup(code, at+2)
	}
	if strings.HasPrefix(code[at:], "#!") {
		return lineEnd(code, at)
	}
	for strings.HasPrefix(code[at:], "#[") {
		at = afterGroup(code, at+1)
		if at < 0 {
			return at
		}
		at = skipSpace(code, at)
	}
	return at
}

// itemEnd is the end of an item whose head stops at body, or -1.
func itemEnd(code, kind string, body int) int {
	if isOneOf("use const static type", kind) {
		body = scanTo(code, body, ";")
	}
	if body < 0 || body == len(code) {
		return body
	}
	if code[body] == ';' {
		return body + 1
	}
	return afterGroup(code, body)
}

func isTestItem(attributes, kind, code string) bool {
	if attributes != "" && (onlyForTests().MatchString(attributes) || testAttribute().MatchString(attributes)) {
		return true
	}
	isMacroCall := strings.HasSuffix(kind, "!") && kind != "macro_rules!"
	return isMacroCall && strings.Contains(code, "#[test]")
}

// commentsAbove is where the comments begin that stand directly above an item, and after an earlier offset.
func (f *rustFile) commentsAbove(earliest, start int) int {
	for line := lineStart(f.text, start); line > earliest; {
		line = lineStart(f.text, line-1)
		first := skipSpace(f.text, line)
		isComment := strings.HasPrefix(f.text[first:start], "//") && !strings.HasPrefix(f.text[first:], "//!")
		if line < earliest || !isComment || first >= lineEnd(f.text, line) {
			break
		}
		start = first
	}
	return start
}

// has reports whether the file has an item of a name, for tests or for the product.
func (f *rustFile) has(name string, isTest bool) bool {
	return slices.ContainsFunc(f.items, func(it item) bool { return it.name == name && it.isTest == isTest })
}

// outline finds the test items, given the other version of the file.
func (f *rustFile) outline(other *rustFile) *outline {
	o := newOutline(f.text)
	end := 0
	for _, it := range f.items {
		switch {
		case it.start < end:
		case f.judges(it, other):
			o.add(it.parent, it.name, it.comments, it.end)
			end = it.end
		case it.closing > 0:
			o.homes[it.name] = home{at: insertionPoint(f.text, it.closing)}
		}
	}
	return o
}

// judges is it.isTest, unless the item is for tests in only one of the two versions. Then either a test has
// been switched off, or a helper has moved between the product and its tests, which is to be left as it is.
func (f *rustFile) judges(it item, other *rustFile) bool {
	hasSwitched := other.has(it.name, !it.isTest) && !other.has(it.name, it.isTest) && !f.has(it.name, !it.isTest)
	if !hasSwitched {
		return it.isTest
	}
	if it.isTest {
		return f.holdsTests(it.name)
	}
	return other.holdsTests(it.name)
}

func (f *rustFile) holdsTests(name string) bool {
	return slices.ContainsFunc(f.items, func(it item) bool {
		isDeclaration := strings.HasPrefix(path.Base(it.name), "mod ") && strings.Contains(it.name, "test")
		return it.name == name && (isDeclaration || testAttribute().MatchString(f.code[it.start:it.end]))
	})
}

func spliceRust(host, donor string) (string, bool) {
	own, isOwnRead := parseRust(host)
	given, isGivenRead := parseRust(donor)
	if !isOwnRead || !isGivenRead {
		return "", false
	}
	spliced, ok := parseRust(own.outline(given).with(given.outline(own)))
	return spliced.docTests().with(given.docTests()), ok
}

// isRustTestModule reports whether a file is compiled only for tests, by its own word or its parent module's.
func (v view) isRustTestModule(name string) bool {
	code := rustSyntax.mask(v.read(name))
	if strings.Contains(code, "#![cfg(test)]") && strings.HasPrefix(strings.TrimSpace(code), "#![") {
		return !strings.Contains(code[:strings.Index(code, "#![cfg(test)]")], "{")
	}
	for _, module := range upwards(strings.TrimSuffix(name, ".rs")) {
		dir := path.Dir(module)
		if module == "." || v.has(path.Join(module, "Cargo.toml")) {
			break
		}
		for _, parent := range []string{dir + ".rs", dir + "/mod.rs", dir + "/lib.rs", dir + "/main.rs"} {
			if v.declaresTests(path.Clean(parent), path.Base(module)) {
				return true
			}
		}
	}
	return false
}

func (v view) declaresTests(parent, module string) bool {
	text := v.read(parent)
	if !strings.Contains(text, "test") || !strings.Contains(text, module) {
		return false
	}
	f, _ := parseRust(text)
	return slices.ContainsFunc(f.items, func(it item) bool {
		isNamed := it.name == "/mod "+module || strings.Contains(it.attributes, `"`+module+`.rs"`)
		return isNamed && it.isTest && !f.has(it.name, false)
	})
}
