package detect

import (
	"os"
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
