package git

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"
)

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
