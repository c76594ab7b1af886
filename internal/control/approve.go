package control

import (
	"context"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

const credentialAdvice = "%s, and no approval lets that through\n" +
	"take it out in a commit on the branch %s and approve again, or type: autobuild retry %s"

// Approve sends a task's work to the checks as it is, with any commits that a
// person added to its branch. It returns the paths that it accepts.
func Approve(ctx context.Context, p *workspace.Project, row status.Row) (paths []string, err error) {
	if !canApprove(row) {
		return nil, wrongState(row, "approve")
	}
	err = change(p, row, func(r *store.Record) (err error) {
		if isHeldPullRequest(row) { // it has passed the checks, and stays in review
			err := integrate.Release(ctx, p, r)
			r.Set(backlog.StateReview, "", "")
			return err
		}
		toldOfTests := r.Inquires() && (r.Cause == store.TestsWeakened || r.Cause == store.Protected)
		overrules := overrulesVerifier(r)
		judged := r.Work
		if err := takeCommits(ctx, p, r); err != nil {
			return err
		}
		if !r.HasWork() && !r.NoChange {
			return workspace.Refuse("%s has no work to approve; type: autobuild retry %s", row.ID, text.Quote(row.ID))
		}
		// Consent covers only what the person was told of.
		switch r.Cause {
		case store.Protected:
			paths, err = approveProtected(ctx, p, r)
			if err != nil {
				return err
			}
		case store.Unmet, store.GaveUp, store.Question: // each says that the work is unfinished
			waiveUnmet(r)
		case store.HeldForReview:
			if err := integrate.Release(ctx, p, r); err != nil {
				return err
			}
		case store.TooLarge:
			r.Approved = append(r.Approved, reaper.SizeApproval(r))
		case store.KeyShaped:
			paths = r.Files
			r.Approved = append(r.Approved, r.Wants...)
		case store.Credential:
			if r.Work == judged {
				return workspace.Refuse(credentialAdvice, r.Reason, r.Branch(), text.Quote(row.ID))
			}
		}
		r.LeaveClosedPR()
		r.Set(backlog.StateQueued, store.Complete, "")
		r.Hold = false
		r.Hash = row.Task.Hash
		if overrules {
			overruleVerifier(r)
		}
		if toldOfTests {
			r.Inquiry.Approved = true
			r.Inquiry.Hash, r.Inquiry.Session = r.Hash, r.Sessions
		}
		return nil
	})
	return paths, err
}

// canApprove holds for a valid task that has failed, that a person stopped, or that is held for review.
func canApprove(row status.Row) bool {
	if row.Record == nil || row.Task.Status.Held() || row.State == backlog.StateInvalid {
		return false
	}
	return row.State.Failed() || row.Record.Hold || isHeldPullRequest(row)
}

// isHeldPullRequest reports whether hold_for_review keeps pr_auto_merge from merging a task's pull request.
func isHeldPullRequest(row status.Row) bool {
	return row.State == backlog.StateReview && len(row.Record.Wants) > 0
}

// approveProtected accepts each change that the work makes to a protected path, and those that the gate found on its
// way to base, such as a hook's. It returns the paths.
func approveProtected(ctx context.Context, p *workspace.Project, r *store.Record) ([]string, error) {
	changes, err := p.ProtectedChanges(ctx, r.Fork, r.Work)
	if err != nil {
		return nil, err
	}
	approvals := slices.Clone(r.Wants)
	for _, c := range changes {
		approvals = append(approvals, reaper.Approval(c.Path, c.New))
	}
	var paths []string
	for _, approval := range approvals {
		_, name, _ := strings.Cut(approval, " ")
		paths = append(paths, name)
		if !slices.Contains(r.Approved, approval) {
			r.Approved = append(r.Approved, approval)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// waiveUnmet accepts the work without the criteria that it lacks. A rejection may have been for those, so it lapses.
func waiveUnmet(r *store.Record) {
	r.Waived = r.Unmet
	if r.Cause == store.Unmet && !r.Cleared() {
		r.Verification = store.Verification{}
	}
}

// overrulesVerifier reports whether an approval stands in for the verifier's verdict, or the second look's.
// It does not for finished work that was stopped for one thing, since the person was told of only that.
func overrulesVerifier(r *store.Record) bool {
	switch r.Cause {
	case store.KeyShaped, store.Credential, store.HeldForReview, store.LeftOut, store.Unsaved:
		return false
	case store.Unmet:
		return r.NoChange // there is no work to see
	}
	return true
}

// overruleVerifier marks the work as approved, and keeps what the verifier has said of it.
func overruleVerifier(r *store.Record) {
	if r.Cleared() {
		return
	}
	ofOlderWork := r.Verification.Session != r.Sessions && !r.Verifies()
	if ofOlderWork {
		r.Verification = r.NewVerification()
	}
	r.Verification.Approved = true
	r.Verification.Work = r.Work
	r.Verification.Session = r.Sessions
	r.Verification.Hash = r.Hash
}
