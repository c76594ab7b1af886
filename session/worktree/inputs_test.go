package worktree

import "testing"

func TestToInstallInAFolderIsNotToReadAllOfIt(t *testing.T) {
	for command, readsAll := range map[string]bool{
		"cd web && npm ci": false, "npm ci --prefix=web": false, "pnpm -C web install": false, "make -C web": true,
	} {
		words := wordsOf([]string{command})
		named := namedPaths(words, onlyInstalls(words, inventory{}.filesOf(firstStep)))
		if MatchesAny(named, "web/main.js") != readsAll {
			t.Errorf("%s names %q", command, named)
		}
	}
}
