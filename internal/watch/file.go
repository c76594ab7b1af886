package watch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

// writeFile replaces a file in one step that survives a power cut. The caller is its only writer.
func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
