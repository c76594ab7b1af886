package doctor

import "testing"

func TestFirstProgramOfAPlainCommand(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./...": "go", "CI=1 pytest -q": "pytest", "PATH=bin tool": "", "$TOOL test": "", "(make)": "", "": "",
	} {
		if got := firstProgram(command); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
