package detect

import (
	"strconv"
	"testing"
)

func TestAScriptThatCannotFailIsNoCheck(t *testing.T) {
	for script, canFail := range map[string]bool{
		"echo no linter yet":                  false,
		"exit 0":                              false,
		"eslint . || true":                    false,
		"eslint . | tee log":                  false,
		"tsc; echo done":                      false,
		"if ! tsc; then echo warning; fi":     false,
		"prettier .":                          false,
		"gofmt -l .":                          false,
		"black --diff .":                      false,
		"flake8 a --exit-zero":                false,
		"eslint . || true; tsc":               true,
		"rm -r dist || true && tsc":           true,
		"tsc || exit 2; echo done":            true,
		"set -e; tsc; echo done":              true,
		"tsc; code=$?; echo; exit $code":      true,
		"bash -o pipefail -c 'tsc | tee a'":   true,
		"! golint | grep .":                   true,
		"golint | tee /dev/stderr | (! read)": true,
		`test -z "$(golint | grep -v a)"`:     true,
		`test -z "$(gofmt -l .)"`:             true,
		"prettier -l .":                       true,
	} {
		plan := tree{"package.json": scripts(`"lint": ` + strconv.Quote(script))}.find(t)
		if (len(plan.Checks) == 1) != canFail {
			t.Errorf("%s: got %q, and left out %q", script, plan.Checks, plan.LeftOut)
		}
	}
}

func TestATargetThatCannotFailHidesNoOtherCheck(t *testing.T) {
	const goChecks = "go vet ./...; go test ./..."
	expect(t, map[string]expectation{
		"dash":    {tree{"go.mod": "", "Makefile": "test:\n\t@-go test ./..."}, goChecks, cannotFail},
		"stub":    {tree{"go.mod": "", "Makefile": "test:\n\t@echo later"}, goChecks, cannotFail},
		"pattern": {tree{"Makefile": "test: a.ok\n\t@echo passed\n%.ok:\n\t./run $@"}, "make test", ""},
		"pipefail": {
			tree{"Makefile": "SHELL = bash -o pipefail\ntest:\n\tbats . | tee log"}, "make test", "",
		},
	})
}
