package git

import (
	"bufio"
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
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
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

// deflater is shared, since making one takes a megabyte.
var deflater struct {
	sync.Mutex
	*zlib.Writer
}

func deflate(data []byte) []byte {
	deflater.Lock()
	defer deflater.Unlock()
	if deflater.Writer == nil {
		deflater.Writer, _ = zlib.NewWriterLevel(nil, zlib.HuffmanOnly) // our objects are small, or mostly ids
	}
	var packed bytes.Buffer
	deflater.Reset(&packed)
	_, _ = deflater.Write(data)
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
	if err = errors.Join(err, file.Chmod(0o444), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), filepath.Join(dir, id[2:]))
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return id, nil
}

// folderFor makes the folder of a loose object.
func (r *Repo) folderFor(id string) string {
	dir := r.Path("objects", id[:2])
	if os.Mkdir(dir, 0o777) == nil {
		if parent, err := os.Stat(filepath.Dir(dir)); err == nil {
			_ = os.Chmod(dir, parent.Mode()) // a repository shared by a group stays writable for it
		}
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

// Commit is the part of a commit that we use.
type Commit struct {
	ID      string
	Tree    string
	Parents []string
	Message string
}

// ReadCommit reads the commit that name stands for.
func (r *Repo) ReadCommit(name string) (Commit, error) {
	object, err := r.Read(name)
	if err == nil && object.ID == "" {
		err = fmt.Errorf("commit %s is missing", name)
	}
	return ParseCommit(object), err
}

// ParseCommit reads a commit object.
func ParseCommit(o Object) Commit {
	headers, message, _ := strings.Cut(string(o.Data), "\n\n")
	c := Commit{ID: o.ID, Message: message}
	for line := range strings.SplitSeq(headers, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.Tree = value
		case "parent":
			c.Parents = append(c.Parents, value)
		}
	}
	return c
}

// WriteCommit stores a commit of autobuild's own: unsigned, and under no
// person's name. Such a commit never becomes part of base.
func (r *Repo) WriteCommit(c Commit) (string, error) {
	const self = "autobuild <autobuild@invalid>"
	return r.writeCommit(c, people{self, self})
}

// people are a commit's author and committer, each as "Name <address>".
type people [2]string

func (r *Repo) writeCommit(c Commit, who people) (string, error) {
	var b bytes.Buffer
	fmt.Fprintf(&b, "tree %s\n", c.Tree)
	for i, parent := range c.Parents {
		if slices.Index(c.Parents, parent) == i {
			fmt.Fprintf(&b, "parent %s\n", parent)
		}
	}
	now := time.Now()
	fmt.Fprintf(&b, "author %s %[3]d %[4]s\ncommitter %[2]s %[3]d %[4]s\n\n%[5]s", who[0], who[1], now.Unix(), now.Format("-0700"), c.Message)
	return r.Write("commit", b.Bytes())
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
