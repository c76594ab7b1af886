package git

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// Object is a git object. Its ID is empty if there is no such object, and its
// Data is nil if it is larger than was asked for.
type Object struct {
	ID   string
	Size int
	Data []byte
	Head []byte // the start of an object that is too large
}

// readHeader reads git's line "ID TYPE SIZE".
func readHeader(replies *bufio.Reader) (Object, error) {
	line, err := replies.ReadString('\n')
	line = strings.TrimSuffix(line, "\n")
	if err != nil || strings.HasSuffix(line, " missing") {
		return Object{}, err
	}
	id, _, _ := strings.Cut(line, " ")
	size, err := strconv.Atoi(line[strings.LastIndexByte(line, ' ')+1:])
	if err != nil {
		return Object{}, fmt.Errorf("git cat-file: %s", line)
	}
	return Object{ID: id, Size: size}, nil
}

// Stat finds the id and size of whatever name stands for.
func (r *Repo) Stat(name string) (object Object, err error) {
	err = r.reader.ask("info "+name+"\n", func(replies *bufio.Reader) (err error) {
		object, err = readHeader(replies)
		return err
	})
	if err == nil && object.ID == "" {
		err = r.whyMissing(name)
	}
	return object, err
}

// Resolve is the id that name stands for, or "".
func (r *Repo) Resolve(name string) (string, error) {
	object, err := r.Stat(name)
	return object.ID, err
}

// Read reads one object of any size.
func (r *Repo) Read(name string) (Object, error) {
	var object Object
	err := r.ReadAll([]string{name}, math.MaxInt32, func(_ int, o Object) { object = o })
	if err == nil && object.ID == "" {
		err = r.whyMissing(name)
	}
	return object, err
}

// ReadAll reads many objects in one exchange, leaving out the data of those
// larger than limit. each must not use r.
func (r *Repo) ReadAll(names []string, limit int, each func(i int, o Object)) error {
	if len(names) == 0 {
		return nil
	}
	resume := 0 // where to go on with a new git, if this one was abandoned
	request := "contents " + strings.Join(names, "\ncontents ") + "\n"
	err := r.reader.ask(request, func(replies *bufio.Reader) error {
		for i := range names {
			o, err := readObject(replies, limit)
			if errors.Is(err, errHuge) {
				each(i, o)
				resume = i + 1
			}
			if err != nil {
				return err
			}
			each(i, o)
		}
		return nil
	})
	if resume > 0 {
		return r.ReadAll(names[resume:], limit, func(i int, o Object) { each(resume+i, o) })
	}
	return err
}

// errHuge ends an exchange in the middle of an object: a new git is quicker than letting this one finish.
var errHuge = errors.New("the object is too large to skip")

// readObject reads one reply to a request for contents. With errHuge, the object is good but the reader is spent.
func readObject(replies *bufio.Reader, limit int) (Object, error) {
	const headSize, huge = 16 << 10, 16 << 20
	o, err := readHeader(replies)
	if err != nil || o.ID == "" {
		return o, err
	}
	withNewline := o.Size + 1
	if o.Size <= limit {
		data := make([]byte, withNewline)
		_, err = io.ReadFull(replies, data)
		o.Data = data[:o.Size]
		return o, err
	}
	head, _ := replies.Peek(min(o.Size, headSize)) // a failure only makes the head shorter
	o.Head = bytes.Clone(head)
	if o.Size > huge {
		return o, errHuge
	}
	_, err = replies.Discard(withNewline)
	return o, err
}

// Short abbreviates an id for people.
func Short(id string) string { return id[:min(len(id), 8)] }

// IsID reports whether s has the form of an object's full id in this repository.
func (r *Repo) IsID(s string) bool {
	size := sha1.Size
	if r.Location.SHA256 {
		size = sha256.Size
	}
	raw, err := hex.DecodeString(s)
	return err == nil && len(raw) == size
}
