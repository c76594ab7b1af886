package protected

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

// This file tells what a script in a language other than the shell's can load without naming its file.

var (
	// pythonModule matches a module that is imported, or run with -m.
	pythonModule = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(?:(?:^|[;"'])\s*(?:import|from)|python[\d.]* .*-m) +(\w+)`)
	})
	// relativeModule matches a path in quotes, as JavaScript imports it.
	relativeModule = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:require\(|import\(|from |import )["'](\.\.?/[^"']+)["']`)
	})
)

// neighbours is a pattern for the files in a script's language beside it, which can stand in for any library.
func neighbours(name, text string) []string {
	firstLine, _, _ := strings.Cut(text, "\n")
	ending := path.Ext(name)
	if strings.HasPrefix(firstLine, "#!") && strings.Contains(firstLine, "python") {
		ending = ".py"
	}
	if !hasScriptEnding(ending) || strings.HasSuffix(ending, "sh") {
		return nil
	}
	if dir := path.Dir(name); dir != "." {
		return []string{literal(dir) + "/**/*" + ending}
	}
	return []string{"*" + ending}
}

// pythonImports lists patterns for the files in which Python may find the modules that a text names.
func pythonImports(text string) (patterns []string) {
	for _, match := range pythonModule().FindAllStringSubmatch(text, -1) {
		patterns = append(patterns, "{,src/}"+match[1]+"{.py,/**/*.py}")
	}
	return patterns
}

// relativeImports lists the files for which the imports of JavaScript or TypeScript may stand.
func relativeImports(text string) (names []string) {
	for _, match := range relativeModule().FindAllStringSubmatch(text, -1) {
		for _, ending := range []string{".js", ".ts", "/index.js", "/index.ts"} {
			names = append(names, match[1]+ending)
		}
	}
	return names
}
