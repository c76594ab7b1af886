package testfiles

import (
	"path"
	"slices"
	"strings"
)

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
	hasSwitched := other.names(!it.isTest)[it.name] && !other.names(it.isTest)[it.name]
	hasTwin := f.names(!it.isTest)[it.name]
	if !hasSwitched || hasTwin {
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
	above, _, isMarked := strings.Cut(code, "#![cfg(test)]")
	if isMarked && !strings.Contains(above, "{") {
		return true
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
		return isNamed && it.isTest && !f.product[it.name]
	})
}
