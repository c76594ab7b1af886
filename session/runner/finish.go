package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/crash"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session"
	"autobuild/session/worktree"
)

// finish saves the work, then records how the session ended.
func (a *attempt) finish(ctx context.Context, end session.Ending) (err error) {
	started := a.record
	saved := worktree.Saved{Work: started.Work}
	var written, res *result // res is nil if what it wrote cannot stand
	var evidence attached
	if a.slot != nil {
		if !a.slot.Intact() || !git.Exists(filepath.Join(started.Session.Dir, session.PromptFile)) {
			end.Cut = cmp.Or(end.Cut, store.Vanished)
		}
		session.KeepConversation(started.Session, end.Conversation, a.slot)
		saved, err = a.save(ctx)
		if err != nil {
			return err
		}
		written = readResult(started.Session.Dir)
		res, end = a.afterSaving(written, end, saved)
		evidence, err = a.attach(written)
		if err != nil {
			return err
		}
	}
	crash.Point("work-saved")
	tip, err := a.store.Repo.Resolve(started.BranchRef())
	if err != nil {
		return err
	}
	saved, err = a.takeBranch(ctx, saved, tip)
	if err != nil {
		return err
	}
	var stale, move bool
	if tip != saved.Work {
		stale, move = a.ownsBranch(ctx)
	}
	fork, err := a.forkOf(ctx, saved)
	if err != nil {
		return err
	}
	if err := a.weighClaim(res, fork, saved.Work); err != nil {
		return err
	}
	unamended, err := a.changesNothing(ctx, fork, saved.Work)
	if err != nil {
		return err
	}
	earlier, err := a.stillLeftOut(ctx, saved.Work)
	if err != nil {
		return err
	}
	mayHaveMet, err := a.mayHaveMet(ctx, fork, saved.Work)
	if err != nil {
		return err
	}
	a.record, err = a.store.Update(started.Task, store.Exited, func(r *store.Record) error {
		if r.Kind != store.Started || r.Session.Owner != started.Session.Owner {
			return store.ErrStale
		}
		setWork(r, saved, fork)
		if tip != "" && tip != saved.Work {
			r.Keep = append(r.Keep, tip)
		}
		r.Stale = ""
		if stale { // until the branch moves, its tip must not pass for a person's work
			r.Stale = tip
		}
		recordEnding(r, end, res)
		keepSummary(r, started)
		noteAdmissions(r, written, mayHaveMet)
		evidence.addTo(r)
		if r.NoChange && started.HasWork() && started.Work != r.Work { // it took back what earlier sessions wrote
			r.OldWork = started.Work
		}
		// A rebase of base would drop a merge, and with it any edit that it holds.
		r.Squash = r.Squash || saved.Merges && a.pool.Config().Integration == config.ModeAutoMerge
		noteLeftOut(r, earlier, saved.LeftOut)
		if unamended {
			noteUnamended(r)
		}
		return nil
	})
	if err != nil {
		return err
	}
	crash.Point("exit-recorded")
	if move {
		return a.store.MoveBranch(started, tip, saved.Work)
	}
	return nil
}

// forkOf is the commit that work stands on: the one that the session was
// to merge, once it has, or a later tip of base that it took in by itself.
func (a *attempt) forkOf(ctx context.Context, saved worktree.Saved) (string, error) {
	r, repo, fork := a.record, a.store.Repo, a.record.Fork
	if r.Session.Merging != "" {
		merged, err := repo.Contains(ctx, saved.Work, r.Session.Merging)
		if err != nil {
			return "", err
		}
		if merged {
			fork = r.Session.Merging
		}
	}
	for _, commit := range saved.StandsOn {
		if commit == r.Work || commit == fork {
			continue
		}
		later, err := repo.Contains(ctx, commit, fork)
		if err != nil {
			return "", err
		}
		wasBase, err := a.wasBase(ctx, commit)
		if err != nil {
			return "", err
		}
		if later && wasBase {
			fork = commit
		}
	}
	return fork, nil
}

// wasBase reports whether base has been at a commit, here or on a remote, even if it has been rewritten since.
func (a *attempt) wasBase(ctx context.Context, commit string) (bool, error) {
	local, remote := "refs/heads/"+a.record.Base, "refs/remotes/*/"+a.record.Base
	refs, err := a.store.Repo.ListRefs(ctx, local, remote)
	if len(refs) == 0 || err != nil {
		return false, err
	}
	args := slices.Concat([]string{"rev-list", "--walk-reflogs"}, slices.Collect(maps.Keys(refs)), []string{"--"})
	tips, err := a.store.Repo.Run(ctx, args...)
	return strings.Contains(tips, commit), err
}

// afterSaving returns the session's result and ending, as they stand now that its work is saved.
func (a *attempt) afterSaving(res *result, end session.Ending, saved worktree.Saved) (*result, session.Ending) {
	mayLand := end.Cut == ""
	if res != nil {
		mayLand = res.cause.Finished()
	}
	rebasing := a.slot.Rebasing()
	switch {
	case a.badFilter != "": // every other session would meet the same
		end.Cut = store.CannotStart
		end.Problem = a.badFilter + "; the last session's files are in " + a.slot.Aside()
	case git.Exists(a.slot.Aside()):
		end.Cut = store.Unsaved
		end.Problem = "git would not take all of the session's files; they are in " + a.slot.Aside()
	case !a.slot.Intact(), a.trust != worktree.TrustAll && len(needed(saved.LeftOut)) > 0:
		// what it reports on may be gone
	case rebasing != "" && mayLand:
		end.Cut = store.NoResult
		end.Problem = "the session left a rebase half done, so some of its commits are only in " + rebasing
	case saved.Stranded != "" && mayLand:
		end.Cut = store.Unsaved
		end.Problem = "its edits in the submodule " + saved.Stranded + " cannot land; approve it to land the rest"
	default:
		return res, end
	}
	return nil, end
}

func setWork(r *store.Record, saved worktree.Saved, fork string) {
	r.Work, r.Fork, r.Keep = saved.Work, fork, slices.Clone(saved.Keep)
	r.SetLeftovers(saved.Leftovers)
}

func needed(all []worktree.LeftOut) (notes []string) {
	for _, l := range all {
		if l.Needed {
			notes = append(notes, l.Kept().String())
		}
	}
	return notes
}

// stillLeftOut lists what earlier sessions left out, and this one has not taken in.
func (a *attempt) stillLeftOut(ctx context.Context, work string) (still []store.Kept, err error) {
	for _, kept := range a.record.LeftOut {
		missing, err := worktree.AddsTo(ctx, a.store.Repo, work, kept.Commit)
		if err != nil {
			return nil, err
		}
		if missing {
			still = append(still, kept)
		}
	}
	return still, nil
}

// noteLeftOut keeps what is not in the work. If that seems to be needed, the
// work waits for one session to decide. What that one leaves out is only named.
func noteLeftOut(r *store.Record, earlier []store.Kept, all []worktree.LeftOut) {
	const most = 20
	r.LeftOut = earlier
	for _, l := range all {
		r.Keep = append(r.Keep, l.Commit)
		r.LeftOut = append(r.LeftOut, l.Kept())
	}
	r.LeftOut = r.LeftOut[max(0, len(r.LeftOut)-most):]
	missing := needed(all)
	if r.Cause.Finished() && len(missing) > 0 && r.Session.For.Cause != store.LeftOut {
		r.Set(backlog.StateQueued, store.LeftOut, "the work leaves out "+strings.Join(missing, "; "))
	}
}

// takeBranch adds to the work what has been committed on the task's branch since the session started, as by a person.
func (a *attempt) takeBranch(ctx context.Context, saved worktree.Saved, tip string) (worktree.Saved, error) {
	r, repo := a.record, a.store.Repo
	halfPrepared := a.slot == nil && r.Session.Merging != "" // the tip may be the merge with its conflicts
	isOpen := a.store.OpeningOn(r.Base, r.Task) != nil       // its commits are picked up once the session has ended
	if halfPrepared || isOpen || slices.Contains([]string{"", r.Work, saved.Work, r.OldWork, r.Stale}, tip) {
		return saved, nil
	}
	ahead, err := repo.Contains(ctx, tip, r.Work)
	if err != nil || !ahead {
		return saved, err
	}
	taken, err := repo.Contains(ctx, saved.Work, tip)
	if err != nil || taken {
		return saved, err
	}
	if saved.Work == r.Work {
		saved.Work = tip
		return saved, nil
	}
	merge, err := repo.Merge(ctx, saved.Work, tip, "")
	if err != nil {
		return saved, err
	}
	if len(merge.Conflicts) > 0 {
		what := "a person's commits on " + r.Branch() + ", which conflict with it in " + text.List(merge.Conflicts)
		saved.LeftOut = append(saved.LeftOut, worktree.LeftOut{What: what, Commit: tip, Needed: true})
		return saved, nil
	}
	author := repo.Author(ctx)
	if len(saved.Leftovers) > 0 {
		saved.Work, err = author.Adopt(ctx, saved.Work)
		if err != nil {
			return saved, err
		}
	}
	commit := git.Commit{Tree: merge.Tree, Parents: []string{saved.Work, tip}, Message: "Merge " + r.Branch() + "\n"}
	saved.Work, err = author.Commit(ctx, commit)
	saved.Leftovers = nil
	return saved, err
}

// forWorktree describes the attempt to its worktree.
func (a *attempt) forWorktree() worktree.Session {
	r := a.record
	return worktree.Session{
		Since: r.Work, Merging: r.Session.Merging, Branch: r.Branch(), Trust: a.trust,
		Message: "Save what the session on " + text.Line(r.Task) + " left uncommitted\n",
	}
}

// save stores the worktree's work. If git will not take it, the worktree is moved to where it is safe.
func (a *attempt) save(ctx context.Context) (worktree.Saved, error) {
	saved, err := a.slot.Save(ctx, a.forWorktree())
	if err != nil { // a file may have changed under git, or git was killed
		saved, err = a.slot.Save(ctx, a.forWorktree())
	}
	if err != nil {
		full := a.pool.CheckDisk()
		gitRefused := proc.ExitCode(err) >= 0 && !git.Killed(err)
		if full != nil || !gitRefused {
			return saved, errors.Join(full, err)
		}
		a.badFilter = worktree.FilterFailure(err.Error())
		saved = worktree.Saved{Work: saved.Head}
		err = a.slot.SetAside()
	}
	if err != nil {
		return saved, err
	}
	saved.Work = cmp.Or(saved.Work, a.record.Work)
	strays, err := a.strayFiles(ctx, saved.Work)
	saved.LeftOut = append(saved.LeftOut, strays...)
	if err != nil {
		return saved, err
	}
	return a.withoutCredentials(ctx, saved)
}
