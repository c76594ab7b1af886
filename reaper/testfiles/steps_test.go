package testfiles

import "testing"

func TestSteps(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       int
	}{
		{"a.sh", "#!/bin/sh\nset -e\n\n# a\necho a; true; :\nX=1\n", 0},
		{"a.sh", "set -eu\r\na\r\nb && c\r\n", 3},
		{"a.sh", "a \\\n  --long | grep -q 'x; y'\n", 1},
		{"a.sh", "a || true\nb && c || :\nd || echo failed\n", 0},
		{"a.sh", "a || exit 1\n", 1},
		{"a.sh", "a || { echo failed; exit 1; }\n", 1},
		{"a.sh", "if ! a; then\n  exit 1\nfi\n", 1},
		{"a.sh", "#!/bin/sh -e\n[ -f x ] && a\n[[ -f y ]]\n", 3},
		{"a.sh", "set -o errexit\na\nexit 0\nb\n", 1},
		{"a.sh", "if a; then exit 0; fi\nb || exit 0\nf() {\n  exit 0\n}\nc\n", 2},
		{"a.sh", "set -e\ncat <<EOF\nit's\nexit 0\nEOF\nb\n", 2},
		{"a.sh", "a\nb\necho ok\n", 0},
		{"a.sh", "a\nb || exit 1\nc\nstatus=$?\nd\nfor x in y; do e; done\n", 3},
		{"a.sh", "set -e\na\nset +e\nb\nc\n", 2},
		{"a.sh", "same() { [ $1 = $2 ] || exit 1; }\nsame a b\nsame c d\necho ok\n", 3},
		{"a.sh", ". ./lib.sh\nsame a b\necho ok\n", 2},
		{"ci/run", "#!/usr/bin/env bash\nexit 1\n", 1},
		{"Makefile", "X = 1\ntest: a\n\t@a\n\t-b\n\t@-c\n\t@echo d\n\te || true\nf: ; g\n", 2},
		{"Makefile", ".IGNORE:\ntest:\n\ta\n", 0},
		{"justfile", "test:\n  a\n  -b\n", 1},
		{"package.json", `{"scripts": {"test": "a && b", "lint": "echo no"}}`, 2},
		{"a.py", "# a\nimport sys\n\nif a:\n    sys.exit(0)\nsys.exit(0)\nassert b\n", 3},
		{"a.js", "// a\na();\nprocess.exit(0);\nb();\n", 1},
	} {
		if got := Steps(c.name, []byte(c.text)); got != c.want {
			t.Errorf("%s %q: got %d, want %d", c.name, c.text, got, c.want)
		}
	}
}
