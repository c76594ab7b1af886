package testfiles

import (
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
	text, code     string
	items          []item
	tests, product map[string]bool // the names of the items
}

func parseRust(text string) (*rustFile, bool) {
	f := &rustFile{text: text, code: rustSyntax.mask(text), tests: map[string]bool{}, product: map[string]bool{}}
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
		f.names(it.isTest)[it.name] = true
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

func (f *rustFile) names(ofTests bool) map[string]bool {
	if ofTests {
		return f.tests
	}
	return f.product
}
