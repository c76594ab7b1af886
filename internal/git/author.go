package git

import (
	"context"
	"strings"
	"sync"
)

// Author makes commits as the user would: under their name, and signed if they sign.
type Author struct {
	repo *Repo
	sign bool
	err  error // why it is not known whether to sign
	env  []string
	who  func() (people, error)
}

// Author reads how the user commits. If git fails to say, Commit returns that error.
func (r *Repo) Author(ctx context.Context) Author {
	sign, err := r.Config(ctx, "--type=bool", "commit.gpgSign")
	ctx = context.WithoutCancel(ctx)
	return Author{
		repo: r,
		sign: sign == "true",
		err:  err,
		who:  sync.OnceValues(func() (people, error) { return r.userIdentity(ctx) }),
	}
}

func (r *Repo) userIdentity(ctx context.Context) (people, error) {
	author, err := r.ident(ctx, "GIT_AUTHOR_IDENT")
	if err != nil {
		return people{}, err
	}
	committer, err := r.ident(ctx, "GIT_COMMITTER_IDENT")
	return people{author: author, committer: committer}, err
}

// ident reads one of git's identities, without the time that ends it.
func (r *Repo) ident(ctx context.Context, variable string) (string, error) {
	ident, err := r.Run(ctx, "var", variable)
	if err != nil {
		return "", err
	}
	return ident[:strings.LastIndexByte(ident, '>')+1], nil
}

// Signs reports whether commits are signed.
func (a Author) Signs() bool { return a.sign }

// Err is why git could not say how the user commits, or nil.
func (a Author) Err() error { return a.err }

// At dates the commits.
func (a Author) At(date string) Author {
	a.env = []string{"GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date}
	return a
}

// Commit stores c.
func (a Author) Commit(ctx context.Context, c Commit) (string, error) {
	if a.err != nil {
		return "", a.err
	}
	if !a.sign && a.env == nil { // all that git would add is the time
		who, err := a.who()
		if err != nil {
			return "", err
		}
		return a.repo.writeCommit(c, who)
	}
	args := []string{"-c", "i18n.commitEncoding=UTF-8", "commit-tree", c.Tree}
	for _, parent := range c.Parents {
		args = append(args, "-p", parent)
	}
	if a.sign {
		args = append(args, "-S")
	}
	return a.repo.With(a.env...).Feed(ctx, strings.NewReader(c.Message), args...)
}

// Adopt commits again, as the user, what autobuild committed as itself.
func (a Author) Adopt(ctx context.Context, commit string) (string, error) {
	c, err := a.repo.ReadCommit(commit)
	if err != nil {
		return "", err
	}
	return a.Commit(ctx, c)
}
