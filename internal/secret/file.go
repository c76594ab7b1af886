package secret

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// files are those that credentials have been learnt from.
var files struct {
	sync.Mutex
	content  map[string]string // as last read, by path
	followed []string
}

// LearnFile takes in the credentials in a file of settings, such as a .env or a login.
// A file that cannot be read is one that a session cannot read either.
func LearnFile(path string) {
	content := readSmall(path)
	files.Lock()
	defer files.Unlock()
	if content == files.content[path] {
		return
	}
	if files.content == nil {
		files.content = map[string]string{}
	}
	files.content[path] = content
	remember(inFile(filepath.Base(path), content))
}

// Follow is LearnFile for a file that changes, as a login does when its token is refreshed.
// A Stream reads it again before each write.
func Follow(path string) {
	LearnFile(path)
	files.Lock()
	defer files.Unlock()
	if !slices.Contains(files.followed, path) {
		files.followed = append(files.followed, path)
	}
}

// Refresh reads the followed files again.
func Refresh() {
	files.Lock()
	followed := files.followed
	files.Unlock()
	for _, path := range followed {
		LearnFile(path)
	}
}

// readSmall is "" for anything but a small text file. An agent may have put a pipe there.
func readSmall(path string) string {
	const largest = 256 << 10
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(file, largest)) // what was read is still worth learning
	if slices.Contains(data, 0) {
		return ""
	}
	return string(data)
}
