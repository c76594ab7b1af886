package git

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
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

func readHeader(replies *bufio.Reader) (Object, error) {
	line, err := replies.ReadString('\n')
	if err != nil || strings.HasSuffix(line, " missing\n") {
		return Object{}, err
	}
	id, _, _ := strings.Cut(line, " ")
	size, err := strconv.Atoi(line[strings.LastIndexByte(line, ' ')+1 : len(line)-1])
	if err != nil {
		return Object{}, fmt.Errorf("git cat-file: %s", line[:len(line)-1])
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
	err := r.ReadAll([]string{name}, 1<<31-1, func(_ int, o Object) { object = o })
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
	const headSize, huge = 16 << 10, 16 << 20
	resume := 0
	err := r.reader.ask("contents "+strings.Join(names, "\ncontents ")+"\n", func(replies *bufio.Reader) error {
		for i := range names {
			o, err := readHeader(replies)
			switch {
			case err != nil || o.ID == "":
			case o.Size > limit:
				head, _ := replies.Peek(min(o.Size, headSize))
				if o.Head = bytes.Clone(head); o.Size > huge { // a new git is quicker than letting this one finish
					each(i, o)
					resume = i + 1
					return io.ErrShortBuffer
				}
				_, err = replies.Discard(o.Size + 1)
			default:
				o.Data = make([]byte, o.Size+1)
				_, err = io.ReadFull(replies, o.Data)
				o.Data = o.Data[:o.Size]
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
