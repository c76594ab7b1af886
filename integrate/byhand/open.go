package byhand

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// Opened is a task's worktree, as `open` leaves it.
type Opened struct {
	Task    string `json:"task"`
	Path    string `json:"path"`
	Branch  string `json:"branch"`
	Commit  string `json:"commit"`
	Created bool   `json:"created"` // or else it was there already
	// Protected are the paths that the work changes, and that git, an editor or an agent may run or obey.
	Protected []string `json:"protected,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// Open makes or finds a task's worktree, and keeps sessions from starting on it. log gets the output of setup.
func Open(ctx context.Context, p *workspace.Project, row status.Row, log io.Writer) (*Opened, error) {
	if err := refuseToOpen(ctx, p, row); err != nil {
		return nil, err
	}
	d, err := Lock(p, row.ID, 5*time.Second)
	if errors.Is(err, store.ErrHeld) {
		return nil, workspace.Refuse("another command is opening %s; type this again once it has ended", row.ID)
	}
	if err != nil {
		return nil, err
	}
	defer d.Close()
	opened := &Opened{Task: row.ID, Created: !d.Usable()}
	r, start, err := d.claim(ctx, row.Task)
	if err != nil {
		return nil, err
	}
	var warning string
	if opened.Created {
		warning, err = d.make(ctx, log)
	} else {
		warning, err = d.catchUp(ctx, start)
	}
	if err != nil {
		return nil, err
	}
	opened.Warnings = slices.DeleteFunc([]string{warning, caveat(row, r)}, func(w string) bool { return w == "" })
	opened.Path, opened.Branch = d.Dir, d.Branch
	opened.Commit, err = p.Repo.Resolve(d.BranchRef())
	if err != nil || !hasOpenWork(r) {
		return opened, err
	}
	changes, err := p.ProtectedChanges(ctx, r.Fork, r.Work)
	opened.Protected = git.Paths(changes)
	return opened, err
}

// caveat is what a person must know before they commit for a task, or "". r is nil if it has no record.
func caveat(row status.Row, r *store.Record) string {
	t := row.Task
	switch {
	case t.Status.Held():
		return "nothing lands until you set status: todo in " + t.Path + ", and commit that in your checkout"
	case row.State == backlog.StateWaiting:
		return "it " + row.Reason + ", and so will your commits"
	case r == nil:
		return ""
	case r.State == backlog.StateDone && t.Status != backlog.Done && r.Landed != "":
		const format = "its work was reverted; to start from that, type there: git diff --binary %s %s | git apply -3"
		return fmt.Sprintf(format, git.Short(r.Onto), git.Short(r.Landed))
	case len(r.Unwaived()) > 0:
		return "your next commit is taken to settle what its agent left unmet: " + strings.Join(r.Unwaived(), "; ")
	}
	return ""
}

// refuseToOpen says what to type instead, if no commit of a person's could land for a task.
func refuseToOpen(ctx context.Context, p *workspace.Project, row status.Row) error {
	if other := p.Opening(row.ID); other != nil && other.Base != p.Config.BaseBranch {
		return workspace.Refuse("%s is open for the base %s, in %s; remove that first with: autobuild clean --set %s",
			row.ID, other.Base, other.Dir, text.Quote("base_branch="+other.Base))
	}
	r := row.Record
	switch {
	case row.State == backlog.StateInvalid:
		return workspace.Refuse("the file of %s is invalid; see: autobuild lint", row.ID)
	case r != nil && r.Undo && r.State != backlog.StateDone:
		return workspace.Refuse("%s is being reverted; see: autobuild show %s", row.ID, text.Quote(row.ID))
	case row.State != backlog.StateDone, r != nil && r.Landed != "" && !row.ClosedByHand:
		return nil
	}
	_, err := landing(ctx, p, row.Task)
	return err
}

// landing finds in base's history how a done task has landed. If autobuild did not land it, no work can follow.
func landing(ctx context.Context, p *workspace.Project, t *backlog.Task) (store.Delivery, error) {
	delivery, err := status.DeliveryInHistory(ctx, p, t.ID)
	if err == nil && (delivery.Landed == "" || t.ClosedByHand()) {
		err = workspace.Refuse("%s was marked done by hand, so it has no work to open or add to; "+
			`make the change a task of its own with: autobuild add "what to change"`, t.ID)
	}
	return delivery, err
}

// claim notes that the person has the task, unless a session does. It returns the task's record on this base,
// if there is one, and the commit that has the task's work.
func (d *Desk) claim(ctx context.Context, t *backlog.Task) (r *store.Record, start string, err error) {
	p, id := d.p, text.Quote(t.ID)
	const hasSession = "%s has a session; end it first with: autobuild stop %s"
	lease, err := p.Claim(t.ID).Take(time.Second) // a runner looks for an Opening once it holds this
	if errors.Is(err, store.ErrHeld) {
		return nil, "", workspace.Refuse(hasSession, t.ID, id)
	}
	if err != nil {
		return nil, "", err
	}
	defer lease.Abandon() // what it says of a dead runner is for the next run
	latest, err := p.Record(t.ID)
	if err != nil {
		return nil, "", err
	}
	started := latest.Running()
	if started != nil && started.OnFleet() {
		return nil, "", workspace.Refuse(hasSession, t.ID, id)
	}
	if started != nil {
		return nil, "", workspace.Refuse("the session of %s was cut short; save its work with: autobuild reap", t.ID)
	}
	r = p.Own(latest)
	if r != nil && !r.Of(t) {
		r = nil
	}
	start, err = startOf(ctx, p, t, r)
	if err == nil && !d.Usable() {
		err = d.plan(ctx, t, latest, start)
	}
	if err != nil {
		return nil, "", err
	}
	d.HandedBack = false
	return r, start, d.Save()
}

// startOf is the task's work if that has yet to land, or else what a session would start from.
func startOf(ctx context.Context, p *workspace.Project, t *backlog.Task, r *store.Record) (string, error) {
	if hasOpenWork(r) && !r.DoneIn(t) {
		return r.Work, nil
	}
	base, err := p.Snapshot()
	if err != nil || t.Status == backlog.Done {
		return base.Base, err
	}
	onto, err := integrate.Branch{Project: p}.Onto(ctx, base, t.ID)
	if _, conflicts := errors.AsType[*reaper.Finding](err); conflicts {
		return base.Base, nil
	}
	return onto, err
}

// plan makes the Opening of a worktree that is about to be made. latest is the task's record on any base, or nil.
func (d *Desk) plan(ctx context.Context, t *backlog.Task, latest *store.Record, start string) error {
	p := d.p
	o := &store.Opening{Task: t.ID, Base: p.Config.BaseBranch, Dir: p.Pool.OpenedDir(t.ID), Branch: store.Branch(t.ID)}
	if r := p.Own(latest); r != nil {
		o.Branch = r.Branch()
	}
	if d.Opening == nil && git.Exists(o.Dir) {
		return workspace.Refuse("%s is in the way; move it, or delete it", o.Dir)
	}
	if d.Opening != nil { // its worktree was deleted, or never finished
		if err := d.worktree().Remove(); err != nil {
			return err
		}
	}
	if err := refuseBranchInUse(ctx, p, o, latest); err != nil {
		return err
	}
	tip, err := p.Repo.Resolve(o.BranchRef())
	if err != nil {
		return err
	}
	o.Taken, o.Seen = start, start
	switch {
	case tip == "":
	case d.Opening != nil && d.Ready && tip != d.Taken:
		o.Taken, o.Seen = d.Taken, d.Seen
		start = tip
	default:
		start, err = keepCommits(ctx, p, o, latest, tip)
	}
	d.Opening, d.start = o, start
	return err
}

func refuseBranchInUse(ctx context.Context, p *workspace.Project, o *store.Opening, latest *store.Record) error {
	for _, r := range latest.All() {
		if p.Own(r) == nil && r.HasOpenWork() && r.Branch() == o.Branch {
			return workspace.Refuse("the branch %s has work for the base %s; to open that, add: --set %s",
				o.Branch, r.Base, text.Quote("base_branch="+r.Base))
		}
	}
	theirs, theirsErr := p.Pool.CheckedOutElsewhere(ctx)
	at, atErr := p.Repo.CheckoutOf(ctx, o.BranchRef())
	if err := errors.Join(theirsErr, atErr); err != nil || !theirs[o.BranchRef()] || at.Dir == "" {
		return err
	}
	return workspace.Refuse("the branch %s is checked out in %s; free it first with: git -C %s switch --detach",
		o.Branch, at.Dir, text.Quote(at.Dir))
}

// keepCommits is where a worktree starts whose branch is there already: at its tip, if that has commits which are
// nowhere else. Those on open work are a person's, and count as new. Any others count once the person adds to them.
func keepCommits(
	ctx context.Context, p *workspace.Project, o *store.Opening, latest *store.Record, tip string,
) (start string, err error) {
	known := []string{o.Taken, p.BaseRef()}
	if latest != nil {
		known = append(known, latest.ID, latest.Stale) // a record keeps all that was ever the task's work
	}
	known = slices.DeleteFunc(known, func(name string) bool { return name == "" })
	args := slices.Concat([]string{"rev-list", "--max-count=1", "--ignore-missing", tip, "--not"}, known)
	own, err := p.Repo.Run(ctx, append(args, "--")...)
	if own == "" || err != nil {
		return o.Taken, err
	}
	if !hasOpenWork(p.Own(latest)) {
		o.Seen = tip
		o.Taken, err = p.Repo.MergeBase(ctx, tip, o.Taken)
	}
	return tip, err
}

// make makes the worktree that plan has decided on.
func (d *Desk) make(ctx context.Context, log io.Writer) (warning string, err error) {
	failure, err := d.worktree().Make(ctx, d.Task, d.start, d.Branch, log)
	if err != nil {
		return "", errors.Join(err, d.Remove(context.WithoutCancel(ctx)))
	}
	if failure != nil {
		warning = "setup did not finish: " + failure.String()
	}
	d.Ready = true
	return warning, errors.Join(d.p.IgnoreLogs(), d.Save())
}

// catchUp brings a worktree that was there already to the task's work as it is now, if it holds nothing newer.
func (d *Desk) catchUp(ctx context.Context, start string) (warning string, err error) {
	tip, err := d.p.Repo.Resolve(d.BranchRef())
	if err != nil || tip != d.Taken || tip == start {
		return "", err
	}
	why, err := d.worktree().InProgress(ctx, d.Branch)
	if why != "" {
		err = errors.New(why)
	}
	if err == nil {
		err = d.MoveTo(ctx, start)
	}
	if err != nil {
		return "the worktree stays as it is, behind " + git.Short(start) + ": " + err.Error(), nil
	}
	return "", nil
}
