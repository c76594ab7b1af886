// Package evidence reads the screenshots and command output that a session leaves for a person to see.
//
// It is not part of autobuild's library: its names may change in any release.
package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// Folder is where a session is told to leave evidence, in its directory.
const Folder = "evidence"

// What is taken from one session.
const (
	MostFiles = 20
	mostBytes = 8 << 20
	mostNames = 500 // that are looked at
)

var (
	errTooMany  = fmt.Errorf("at most %d files are kept", MostFiles)
	errTooMuch  = fmt.Errorf("at most %d MiB are kept in all", mostBytes>>20)
	errNotPlain = errors.New("it is a link, or no regular file")
)

// File is one piece of evidence. Its name and any text are free of secrets.
type File struct {
	Name string
	Type string // a media type, going by its bytes
	Data []byte
}

// Collect reads the evidence in a session's directory: all in Folder, the images beside that, and the files
// that the session has named. It also says what it has left out, and why.
func Collect(dir string, named []string) (files []File, leftOut []string) {
	root, err := os.OpenRoot(dir) // no path leads out of it
	if err != nil {
		return nil, nil
	}
	defer root.Close()
	namesByWhy := map[string][]string{}
	room := mostBytes
	for _, name := range namesIn(root, named) {
		file, err := File{}, errTooMany
		if len(files) < MostFiles {
			file, err = read(root, name)
		}
		if err == nil && len(file.Data) > room {
			err = errTooMuch
		}
		file.Name = text.Head(text.Line(text.Redact(strings.TrimPrefix(name, Folder+"/"))), 200)
		if err != nil {
			namesByWhy[err.Error()] = append(namesByWhy[err.Error()], file.Name)
			continue
		}
		room -= len(file.Data)
		files = append(files, file)
	}
	for why, names := range namesByWhy {
		leftOut = append(leftOut, text.List(names)+": "+why)
	}
	slices.Sort(leftOut)
	return files, leftOut
}

// namesIn lists what may be evidence, each once. What the session has named comes first.
func namesIn(root *os.Root, named []string) (names []string) {
	visit := func(name string, entry fs.DirEntry, err error) error {
		if len(names) == mostNames {
			return fs.SkipAll
		}
		if err == nil && !entry.IsDir() && !slices.Contains(names, name) {
			names = append(names, name)
		}
		return nil
	}
	add := func(name string) {
		info, err := root.Lstat(name)
		switch {
		case err != nil, name == ".":
		case info.IsDir():
			_ = fs.WalkDir(root.FS(), name, visit) // which returns no error
		default:
			_ = visit(name, fs.FileInfoToDirEntry(info), nil)
		}
	}
	for _, name := range named {
		name = relativeTo(root.Name(), name)
		add(name)
		add(path.Join(Folder, name))
	}
	add(Folder)
	top, _ := fs.ReadDir(root.FS(), ".") // the directory is disposable
	for _, entry := range top {
		if text.Matches("*.png *.jpg *.jpeg *.gif *.webp *.svg", strings.ToLower(entry.Name())) {
			add(entry.Name())
		}
	}
	return names
}

// relativeTo gives a path that an agent wrote from the top of its session's directory.
func relativeTo(dir, name string) string {
	name = strings.NewReplacer("$AUTOBUILD_SESSION_DIR", dir, "${AUTOBUILD_SESSION_DIR}", dir).Replace(name)
	relative, _ := filepath.Rel(dir, name) // it fails if name is relative already
	return path.Clean(cmp.Or(relative, name))
}
