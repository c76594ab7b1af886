package testfiles

import "testing"

func TestIsPlainShell(t *testing.T) {
	for command, want := range map[string]bool{
		"test ! -e broken": true,
		"if grep -q x a.txt; then exit 1; fi; [ $(wc -l <a.txt) = 2 ]": true,
		"sh check.sh":            false,
		"./test":                 false,
		"true && pytest":         false,
		`test -n "$(which go)"`:  false,
		"if make; then true; fi": false,
		"ls | xargs lint":        false,
		"PATH=/nowhere ls":       false,
	} {
		if got := IsPlainShell(command); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}
