package git

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// deflater is shared, since making one takes a megabyte.
var deflater struct {
	sync.Mutex
	*zlib.Writer
}

func deflate(data []byte) []byte {
	deflater.Lock()
	defer deflater.Unlock()
	if deflater.Writer == nil {
		// Our objects are small, or mostly ids. Only an unknown level is an error.
		deflater.Writer, _ = zlib.NewWriterLevel(nil, zlib.HuffmanOnly)
	}
	var packed bytes.Buffer
	deflater.Reset(&packed)
	_, _ = deflater.Write(data) // writing to memory cannot fail
	_ = deflater.Close()
	return packed.Bytes()
}

// Write stores a loose object, synced to disk. A task takes about ten small
// objects, and starting git for each would double the cost of the task.
func (r *Repo) Write(kind string, data []byte) (string, error) {
	header := fmt.Appendf(nil, "%s %d\x00", kind, len(data))
	sum := sha1.New()
	if r.Location.SHA256 {
		sum = sha256.New()
	}
	sum.Write(header)
	sum.Write(data)
	id := hex.EncodeToString(sum.Sum(nil))

	dir := r.folderFor(id)
	file, err := os.CreateTemp(dir, "tmp_obj_") // the name that git's own clean-up knows
	if err != nil {
		return "", err
	}
	_, err = file.Write(deflate(append(header, data...)))
	err = errors.Join(err, file.Chmod(0o444))
	if err := moveIntoPlace(file, filepath.Join(dir, id[2:]), err); err != nil {
		return "", err
	}
	return id, nil
}

// moveIntoPlace syncs and closes a temporary file, and renames it to path.
// If that fails, or writing the file did, it removes the file.
func moveIntoPlace(file *os.File, path string, writeErr error) error {
	err := errors.Join(writeErr, file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error says more
	}
	return err
}

func (r *Repo) objectPath(id string) string { return r.Path("objects", id[:2], id[2:]) }

// folderFor makes the folder of a loose object.
func (r *Repo) folderFor(id string) string {
	dir := r.Path("objects", id[:2])
	if err := os.Mkdir(dir, 0o777); err != nil {
		return dir // it is there already, or else writing into it will fail
	}
	if parent, err := os.Stat(filepath.Dir(dir)); err == nil {
		_ = os.Chmod(dir, parent.Mode()) // a repository shared by a group stays writable for it
	}
	return dir
}

// LinkObject shares the file of another repository's loose object, if it is whole. Its id is taken on trust.
func (r *Repo) LinkObject(path, id string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := zlib.NewReader(file)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, content) // which verifies its checksum
	if err := errors.Join(err, file.Sync()); err != nil {
		return err
	}
	return os.Link(path, filepath.Join(r.folderFor(id), id[2:]))
}
