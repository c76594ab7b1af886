package evidence

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

const (
	largestFile = 4 << 20
	longestText = 128 << 10 // what is longer loses its middle
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

var (
	errUnreadable = errors.New("it cannot be read")
	errTooLarge   = fmt.Errorf("it is larger than %d MiB", largestFile>>20)
	errBinary     = errors.New("it is neither text nor a PNG, JPEG, GIF or WebP image")
	errSecret     = errors.New("its bytes hold a secret")
)

// read gives a file's type and data, or says why it cannot be evidence.
func read(root *os.Root, name string) (File, error) {
	data, err := readRegular(root, name)
	if err != nil {
		return File{}, err
	}
	sniffed := http.DetectContentType(data)
	if slices.Contains(imageTypes, sniffed) {
		if text.Redact(string(data)) != string(data) {
			return File{}, errSecret
		}
		return File{Type: sniffed, Data: data}, nil
	}
	content, notUnicode := keyval.Decode(data)
	inAnotherEncoding := strings.HasPrefix(sniffed, "text/") && !strings.Contains(content, "\x00")
	if notUnicode != nil && !inAnotherEncoding {
		return File{}, errBinary
	}
	// A colour code can split a secret, and a control character can be part of one.
	content = text.Redact(text.Plain(keyval.Unix(text.Redact(content))))
	if len(content) > longestText {
		content = text.Head(content, longestText/2) + "\n[the middle is left out]\n" + text.Tail(content, longestText/2)
	}
	return File{Type: "text/plain", Data: []byte(content)}, nil
}

// readRegular refuses a link of either kind, since it may stand for a file that the session was not to publish.
func readRegular(root *os.Root, name string) ([]byte, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return nil, errUnreadable
	}
	stat, known := info.Sys().(*syscall.Stat_t)
	if !info.Mode().IsRegular() || !known || stat.Nlink > 1 {
		return nil, errNotPlain
	}
	if info.Size() > largestFile {
		return nil, errTooLarge
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, errUnreadable
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) {
		return nil, errUnreadable
	}
	data, err := io.ReadAll(io.LimitReader(file, largestFile))
	if err != nil {
		return nil, errUnreadable
	}
	return data, nil
}
