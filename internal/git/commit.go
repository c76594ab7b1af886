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
		key, value, _ := strings.Cut(line, " ")
		switch key {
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
	return r.writeCommit(c, people{author: self, committer: self})
}

// people are a commit's author and committer, each as "Name <address>".
type people struct{ author, committer string }

func (r *Repo) writeCommit(c Commit, who people) (string, error) {
	var b bytes.Buffer
	fmt.Fprintf(&b, "tree %s\n", c.Tree)
	for i, parent := range c.Parents {
		if slices.Index(c.Parents, parent) == i { // as git does, name each parent once
			fmt.Fprintf(&b, "parent %s\n", parent)
		}
	}
	now := time.Now()
	date := fmt.Sprintf("%d %s", now.Unix(), now.Format("-0700"))
	fmt.Fprintf(&b, "author %s %s\n", who.author, date)
	fmt.Fprintf(&b, "committer %s %s\n", who.committer, date)
	fmt.Fprintf(&b, "\n%s", c.Message)
	return r.Write("commit", b.Bytes())
}
