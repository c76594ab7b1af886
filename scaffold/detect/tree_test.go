package detect

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"
)

// tree is the text of a project's files, by name.
type tree map[string]string

func (files tree) create(t *testing.T) string {
	t.Helper()
	source := fstest.MapFS{}
	for name, text := range files {
		source[name] = &fstest.MapFile{Data: []byte(text)}
	}
	root := t.TempDir()
	if err := os.CopyFS(root, source); err != nil {
		t.Fatal(err)
	}
	return root
}

// find plans for a machine that has every program and service but the missing ones.
func (files tree) find(t *testing.T, missing ...string) Plan {
	t.Helper()
	has := func(name string) bool { return !slices.Contains(missing, name) }
	return Find(files.create(t), Machine{Has: has, Serves: has})
}

func (files tree) commands(t *testing.T) (checks, setup []string) {
	t.Helper()
	plan := files.find(t)
	return Values(plan.Checks), Values(plan.Setup)
}
