package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestWritersOfOneFileDoNotCollide(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "config.yml")
	var writers sync.WaitGroup
	for _, letter := range []string{"a", "b", "c", "d"} {
		writers.Go(func() {
			for range 50 {
				err := WriteFile(path, []byte(strings.Repeat(letter, 1000)))
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	writers.Wait()
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v (%v)", entries, err)
	}
}
