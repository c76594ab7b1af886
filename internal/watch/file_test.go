package watch

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/renameio/v2"
)

// storedState has every key of version 1 but "request", whose format is that of another package.
const storedState = `{"version":1,"start":"2030-01-01T00:00:00Z","since":"2030-01-02T00:00:00Z",` +
	`"threads":{"1":{"opened":"2030-01-01T01:00:00Z","updated":"2030-01-01T02:00:00Z","due":true,"seen":["opened"],` +
	`"acted":true,"digest":"ab","editors":["ann"],"pr":2,"issue":3}},` +
	`"jobs":[{"id":"review-1-abcdef","role":"review","thread":1,"events":["opened"],"people":["ann"],` +
	`"withdrawn":"closed","personality":"p","budget_usd":4,"counted":true,"cost_usd":1,"dispatched":true,"tries":2,` +
	`"not_before":"2030-01-03T00:00:00Z","asked":["q"],"answers":{"q":"a"},"comment":"c",` +
	`"review":{"Commit":"abc","Body":"b","Lines":[{"path":"f","line":1,"body":"x"}]},"over":true}],` +
	`"spend":{"day":"2030-01-02","cost_usd":1,"jobs":1}}`

func fileWith(t *testing.T, content string) *jsonFile {
	path := filepath.Join(t.TempDir(), "state.json")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return &jsonFile{path: path}
}

func TestStoredStateSurvivesARoundTrip(t *testing.T) {
	var s state
	if err := fileWith(t, storedState).load(&s); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(s); err != nil || string(got) != storedState {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestStateThatCannotBeUsedIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		`{"version":2,"jobs":7}`: "version 2 is newer",
		`{"version":1,"jobs":7}`: "is damaged",
		`{"version":1,`:          "is damaged",
	} {
		if err := fileWith(t, content).load(&state{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestWriteFileLeavesOnePrivateFile(t *testing.T) {
	existing := fileWith(t, "old").path
	inNewFolder := filepath.Join(t.TempDir(), "new", "state.json")
	for _, path := range []string{existing, inNewFolder} {
		if err := writeFile(path, []byte("new")); err != nil {
			t.Fatal(err)
		}
		if data, err := os.ReadFile(path); string(data) != "new" {
			t.Errorf("it holds %q, %v", data, err)
		}
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("it is %v, %v", info, err)
		}
		if files, err := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
			t.Errorf("its folder holds %v, %v", files, err)
		}
	}
}

func TestWhatAKilledWriteLeftIsRemoved(t *testing.T) {
	f := fileWith(t, storedState)
	dir := filepath.Dir(f.path)
	pending, err := renameio.TempFile(dir, f.path)
	if err != nil {
		t.Fatal(err)
	}
	defer pending.Close()
	f.removeLeftovers()
	if files, err := os.ReadDir(dir); len(files) != 1 || files[0].Name() != filepath.Base(f.path) {
		t.Errorf("its folder holds %v, %v", files, err)
	}
}
