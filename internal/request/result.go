package request

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"autobuild/internal/crash"
	"autobuild/internal/git"
)

// copyResult extends the result by what has landed on the run branch since it
// was last copied: a commit for each task, in which no task file ever appears.
func (e *engine) copyResult(ctx context.Context) error {
	r := e.r
	tip, err := e.p.Repo.Resolve(e.p.LocalRef())
	if err != nil || tip == r.Copied {
		return err
	}
	extends, err := e.extendsCopied(ctx, tip)
	if err != nil {
		return err
	}
	from, onto := r.Start, r.Start
	if extends {
		from, onto = r.Copied, r.Head
	}
	head, err := e.copyCommits(ctx, from, tip, onto)
	if err != nil {
		return err
	}
	r.Copied, r.Head, r.Merged = tip, head, ""
	return e.save()
}

// extendsCopied reports whether tip follows on from the commit that was last copied.
func (e *engine) extendsCopied(ctx context.Context, tip string) (bool, error) {
	if e.r.Copied == "" {
		return false, nil
	}
	// If a person has rewritten the run branch, git may have pruned that commit.
	copied, err := e.p.Repo.Resolve(e.r.Copied + "^{commit}")
	if err != nil {
		return false, err
	}
	return e.contains(ctx, tip, copied)
}

// copyCommits copies from..to on top of onto, without the task files, and returns the last copy.
// It leaves out the commits that change nothing else.
func (e *engine) copyCommits(ctx context.Context, from, to, onto string) (head string, err error) {
	repo := e.p.Repo
	list, listErr := repo.Run(ctx, "rev-list", "--first-parent", "--reverse", from+".."+to, "--")
	previous, readErr := repo.ReadCommit(onto)
	atStart, lookupErr := repo.Lookup(e.r.Start, tasksRoot)
	if err := errors.Join(listErr, readErr, lookupErr); err != nil {
		return "", err
	}
	author := repo.Author(ctx)
	head, headTree := onto, previous.Tree
	for id := range strings.FieldsSeq(list) {
		original, err := repo.ReadCommit(id)
		if err != nil {
			return "", err
		}
		tree, err := repo.Edit(original.Tree, map[string]git.Entry{tasksRoot: atStart})
		if err != nil {
			return "", err
		}
		if tree == headTree {
			continue
		}
		head, err = author.Commit(ctx, git.Commit{Tree: tree, Parents: []string{head}, Message: original.Message})
		if err != nil {
			return "", err
		}
		headTree = tree
	}
	return head, nil
}

// showResult points the local result branch at the result, unless a person has made it their own.
func (e *engine) showResult(ctx context.Context) error {
	if err := e.moveResultBranch(ctx); err != nil {
		return fmt.Errorf("%s was not moved to the result, %s: %w", ResultBranch(e.r.ID), git.Short(e.r.Head), err)
	}
	return nil
}

func (e *engine) moveResultBranch(ctx context.Context) error {
	r, repo := e.r, e.p.Repo
	ref := "refs/heads/" + ResultBranch(r.ID)
	tip, err := repo.Resolve(ref)
	if err != nil {
		return err
	}
	if r.Head == r.Start || tip == r.Head {
		return nil
	}
	checkout, checkoutErr := repo.CheckoutOf(ctx, ref)
	ahead, aheadErr := e.contains(ctx, tip, r.Head)
	behind, behindErr := e.contains(ctx, r.Head, tip)
	if err := errors.Join(checkoutErr, aheadErr, behindErr); err != nil {
		return err
	}
	if ahead {
		if !r.NoPush {
			e.warn(ResultBranch(r.ID) + " has commits of yours on top of the result. They are not checked or pushed")
		}
		return nil
	}
	diverged := tip != "" && !behind
	if checkout.Dir != "" || diverged {
		return errors.New("it is checked out, or has other commits")
	}
	git.BreakLock(repo.Path(ref + ".lock")) // a kill may have left one
	err = repo.UpdateRefs(git.Update{Ref: ref, Old: tip, New: r.Head})
	crash.Point("result-shown")
	return err
}
