package worktree

import "testing"

func TestWhatSetupMayHaveBuiltFromTheCode(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{
		"dist/index.js":                  true,
		"bin/tool":                       true,
		"api/service.pb.go":              true,
		"node_modules/left/index.js":     false,
		"web/node_modules/left/index.js": false,
		".venv/lib/site-packages/six.py": false,
		"src/calc.egg-info/PKG-INFO":     false,
		"install.log":                    false,
	} {
		if looksBuilt(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestAnIgnoredFileThatIsMadeFromATrackedOne(t *testing.T) {
	t.Parallel()
	for pair, want := range map[[2]string]bool{
		{"src/app.js", "src/app.ts"}:          true,
		{"dist/app.js", "src/app.js"}:         true,
		{"web/lib/index.js", "web/index.js"}:  false,
		{"web/lib/dates.js", "dates.md"}:      false,
		{"web/lib/dates.js", "dates.test.ts"}: false,
		{"lib/app.css", "src/app.ts"}:         false,
		{"lib/app.css", "src/app.scss"}:       true,
		{"lib/app.d.ts", "src/app.ts"}:        true,
	} {
		if isBuiltFrom(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}

func TestIgnoreRuleMatchesOnePathOnly(t *testing.T) {
	t.Parallel()
	const want = `/a\ b/\[x]\*`
	if got := IgnoreRule("a b/[x]*"); got != want {
		t.Errorf("%s, not %s", got, want)
	}
}
