package testfiles

import (
	"strings"
)

var (
	// gradleTests matches the start of a statement that sets up, or turns off, a test task.
	gradleTests = lazy(`^(?:(?:tasks\.)?(?:test|check|testing|integrationTest|compileTest\w+)\s*[.{]|` +
		`(?:tasks\b|task\s|val \w+ by tasks)[^{\n]*(?:\bTest\b|["'](?:test|check)["'])|` +
		`gradle\.(?:startParameter|taskGraph))`)
	gradleScope = lazy(`^(?:subprojects|allprojects|afterEvaluate|project\s*\([^{\n]*\)|sourceSets|tasks)\s*\{`)
	vitestBlock = lazy(`(?m)^[ \t]*(if\s*\(\s*import\.meta\.vitest\b)`)
)

func outlineGradle(text string) *outline {
	o := newOutline(text)
	if !o.readGradle("", cSyntax.mask(text), 0) {
		return nil
	}
	return o
}

// readGradle reads the statements of a scope, which ends where code does.
func (o *outline) readGradle(scope, code string, at int) bool {
	for at = skipSpace(code, at); at < len(code); at = skipSpace(code, at) {
		end := scanTo(code, at, "\n")
		if end < 0 {
			return false
		}
		statement := o.text[at:end]
		if opener := gradleScope().FindString(statement); opener != "" {
			closing := afterGroup(code, at+len(opener)-1) - 1
			name := scope + squeeze(opener)
			if closing < at+len(opener) || !o.readGradle(name, code[:closing], at+len(opener)) {
				return false
			}
			o.homes[name] = home{insertionPoint(o.text, closing), scope, "\n" + opener + "\n", "}\n"}
		} else if gradleTests().MatchString(statement) {
			o.add(scope, "test", at, end)
		}
		at = end
	}
	return true
}

// outlineVitest finds the tests that vitest runs from within a source file.
func outlineVitest(text string) *outline {
	o := newOutline(text)
	end := 0
	for _, match := range vitestBlock().FindAllStringSubmatchIndex(text, -1) {
		start := match[2]
		if start < end {
			continue
		}
		// Only the block is read, since JSX and regular expressions elsewhere could mislead the mask.
		code := cSyntax.mask(text[start:])
		end = len(strings.TrimRight(text, "\n"))
		if length := afterGroup(code, after(code, 0, "{")-1); length > 0 {
			end = start + length
		}
		o.add("", "tests", start, end)
	}
	return o
}
