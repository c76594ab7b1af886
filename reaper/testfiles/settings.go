package testfiles

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// setting is a header, or a key with its value, in a TOML or INI file.
type setting struct {
	key               string // dotted, and without its table's
	isHeader          bool
	start, value, end int
}

// table is a header with the settings below it. A file's first table has no header.
type table struct {
	setting
	settings []setting
}

// parseSettings reads TOML, or INI if the file's name does not say TOML. It returns nil if the text is malformed.
func parseSettings(name, text string) []table {
	next, code := nextINISetting, text
	if !isOneOf("*.ini *.cfg .npmrc", path.Base(name)) {
		next, code = nextTOMLSetting, tomlSyntax.mask(text)
	}
	tables := []table{{}}
	for at := skipSpace(code, 0); at < len(code); at = skipSpace(code, at) {
		if code[at] == '#' || code[at] == ';' {
			at = lineEnd(code, at)
			continue
		}
		s, ok := next(text, code, at)
		if !ok {
			return nil
		}
		if s.isHeader {
			tables = append(tables, table{setting: s})
		} else {
			last := &tables[len(tables)-1]
			last.settings, last.end = append(last.settings, s), s.end
		}
		at = s.end
	}
	return tables
}

func nextTOMLSetting(text, code string, at int) (setting, bool) {
	end := scanTo(code, at, "\n")
	if end < 0 {
		return setting{}, false
	}
	s := setting{start: at, end: end, isHeader: code[at] == '['}
	keyStart, keyEnd := at, scanTo(code[:end], at, "=")
	if s.isHeader {
		keyStart, keyEnd = end-len(strings.TrimLeft(code[at:end], "[")), after(code, at, "]")-1
	}
	if keyEnd < keyStart || keyEnd >= end {
		return s, false
	}
	var names []string
	for masked := range strings.SplitSeq(code[keyStart:keyEnd], ".") {
		names = append(names, unquoted(strings.TrimSpace(text[keyStart:keyStart+len(masked)])))
		keyStart += len(masked) + 1
	}
	s.key, s.value = strings.Join(names, "."), keyEnd+1
	return s, true
}

func unquoted(name string) string {
	decoded, err := strconv.Unquote(name)
	if err != nil {
		return strings.Trim(name, `'"`)
	}
	return decoded
}

func nextINISetting(text, _ string, at int) (setting, bool) {
	line := strings.TrimSuffix(text[at:lineEnd(text, at)], "\n")
	s := setting{start: at, end: at + len(line), isHeader: line[0] == '['}
	if s.isHeader {
		key, _, isClosed := strings.Cut(line[1:], "]")
		s.key = strings.TrimSpace(key)
		return s, isClosed
	}
	length := strings.IndexAny(line+"=", "=:")
	s.key, s.value = unquoted(strings.TrimSpace(line[:length])), min(at+length+1, s.end)
	// A value goes on in the lines that are indented further than its key.
	for next := skipSpace(text, s.end); next < len(text); next = skipSpace(text, s.end) {
		if next-lineStart(text, next) <= at-lineStart(text, at) {
			break
		}
		s.end = len(strings.TrimSuffix(text[:lineEnd(text, next)], "\n"))
	}
	return s, true
}

// isKey reports whether a dotted key is one of the patterns, or lies below one.
func isKey(patterns, key string) bool {
	key = strings.ReplaceAll(key, "/", "_")
	for pattern := range strings.FieldsSeq(patterns) {
		if matches(pattern, key) || matches(pattern+".*", key) {
			return true
		}
	}
	return false
}

func dotted(table, key string) string { return strings.TrimPrefix(table+"."+key, ".") }

// hidesKey reports whether an inline table, as in `tool = {pytest = ...}`, may hold one of the keys.
func hidesKey(patterns, key, value string) bool {
	if !strings.ContainsRune(value, '{') {
		return false
	}
	for _, match := range inlineKey().FindAllStringSubmatch(value, -1) {
		if isKey(patterns, key+"."+match[1]) {
			return true
		}
	}
	return false
}

var inlineKey = lazy(`[{,]\s*["']?([\w.-]+)["']?\s*=`)

// outlineSettings finds the tables and keys that match the patterns. Lists of dependencies are never among them.
func outlineSettings(name, text, patterns string) *outline {
	tables := parseSettings(name, text)
	if tables == nil {
		return nil
	}
	o := newOutline(text)
	for _, t := range tables {
		hasDependencies := slices.ContainsFunc(t.settings, isDependencies) || isKey("testenv*", t.key)
		if t.isHeader && isKey(patterns, t.key) && !hasDependencies {
			o.add("", t.key, t.start, t.end)
			continue
		}
		id, h := t.asHome(text)
		o.homes[id] = h
		for _, s := range t.settings {
			key := dotted(t.key, s.key)
			if !isDependencies(s) && (isKey(patterns, key) || hidesKey(patterns, key, text[s.value:s.end])) {
				o.add(id, s.key, s.start, s.end)
			}
		}
	}
	return o
}

func isDependencies(s setting) bool { return isOneOf("deps extras dependency_groups", s.key) }

func (t table) asHome(text string) (id string, h home) {
	id = "[" + t.key + "]"
	if t.end > 0 {
		h.at = lineEnd(text, t.end)
	}
	header := text[t.start:lineEnd(text, t.start)]
	if t.isHeader && !strings.HasPrefix(header, "[[") {
		h.open = "\n" + header
	}
	// One of an array of tables is known by its name, and is not brought back once it has gone.
	for _, s := range t.settings {
		if s.key == "name" && h.open == "" {
			id += squeeze(text[s.value:s.end])
		}
	}
	return id, h
}

// settingValues lists the values of the keys that match the patterns.
func settingValues(name, text, patterns string) []string {
	var values []string
	for _, t := range parseSettings(name, text) {
		for _, s := range t.settings {
			if isKey(patterns, dotted(t.key, s.key)) {
				values = append(values, text[s.value:s.end])
			}
		}
	}
	return values
}
