package watch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// jsonFile is a JSON file with a version.
type jsonFile struct {
	path    string
	content []byte // as last read or written
}

// load leaves into as it is if there is no file.
func (f *jsonFile) load(into any) error {
	var err error
	f.content, err = os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var head struct{ Version int }
	err = json.Unmarshal(f.content, &head)
	if head.Version > stateVersion {
		return tooNew(f.path, head.Version, stateVersion)
	}
	if err == nil {
		err = json.Unmarshal(f.content, into)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w); restore it, or delete it to start afresh", f.path, err)
	}
	return nil
}

// save writes nothing if nothing has changed.
func (f *jsonFile) save(value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if bytes.Equal(data, f.content) {
		return nil
	}
	if err := writeFile(f.path, data); err != nil {
		return err
	}
	f.content = data
	return nil
}

// writeFile replaces a file in one step that survives a power cut. Only its owner can read the new one.
func writeFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	pending, err := renameio.TempFile(dir, path) // renameio.WriteFile would keep an old file's permissions
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }() // it has work only after an error, which says more
	if _, err := pending.Write(data); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return syncDir(dir)
}

// removeLeftovers removes what kills have left of writes to the file. Only its one writer may call it.
func (f *jsonFile) removeLeftovers() {
	dir, name := filepath.Split(f.path)
	entries, _ := os.ReadDir(dir) // there is none before the first write
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "."+name) { // as renameio names them
			_ = os.Remove(filepath.Join(dir, entry.Name())) // one that stays does no harm
		}
	}
}

// syncDir makes a rename last, which renameio leaves to its caller.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
