package skills

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func TestEverySkillHasFrontMatterAndAGuard(t *testing.T) {
	names, err := fs.Glob(FS(), "*/SKILL.md")
	if err != nil || len(names) == 0 {
		t.Fatalf("found %q, %v", names, err)
	}
	for _, name := range names {
		text, err := fs.ReadFile(FS(), name)
		if err != nil {
			t.Fatal(err)
		}
		front, body, _ := strings.Cut(string(text), "\n---\n")
		var meta struct{ Name, Description string }
		err = yaml.Unmarshal([]byte(front), &meta)
		if err != nil || meta.Name != path.Dir(name) || meta.Description == "" {
			t.Errorf("%s: front matter %+v, %v", name, meta, err)
		}
		if opening, _, _ := strings.Cut(body, "\n## "); !strings.Contains(opening, "AUTOBUILD_IN_SESSION") {
			t.Errorf("%s does not open with a guard against use in a session", name)
		}
	}
}
