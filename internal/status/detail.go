package status

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
)

// Detail is all that there is to know of one task, as `show --json` prints it.
type Detail struct {
	Version int `json:"version,omitempty"`
	Row
	Request   string           `json:"run,omitempty"` // the `do` whose task it is
	Path      string           `json:"path"`
	Summary   string           `json:"summary,omitempty"`
	Evidence  string           `json:"evidence,omitempty"`
	Files     []string         `json:"files,omitempty"` // in conflict, protected or in the way
	Notes     []string         `json:"notes,omitempty"`
	Work      string           `json:"work,omitempty"`
	Fork      string           `json:"fork,omitempty"`
	OldWork   string           `json:"old_work,omitempty"`
	Landed    string           `json:"landed,omitempty"`
	LandedAt  time.Time        `json:"landed_at,omitzero"`
	Flaky     string           `json:"flaky,omitempty"`
	Shell     string           `json:"shell,omitempty"` // opens a shell in its live container
	Diff      *DiffSize        `json:"diff,omitempty"`
	Sessions  []Attempt        `json:"sessions"`
	CheckRuns []store.CheckRun `json:"check_runs,omitempty"`
	Proof     *store.CheckRun  `json:"proof,omitempty"` // the run that let it land, or go to review
	LeftOut   []store.Kept     `json:"left_out,omitempty"`
	Unfiled   []string         `json:"unfiled,omitempty"`

	Verifications []Verification `json:"verifications,omitempty"`
}

// Verification is what the verifier made of one session's work. Its findings are model-labelled.
type Verification struct {
	store.Verification
	Dirs []string `json:"dirs"` // the logs of its sessions
}

// addVerification takes in the latest news of a verification.
func addVerification(p *workspace.Project, d *Detail, v store.Verification) {
	if n := len(d.Verifications); n == 0 || d.Verifications[n-1].Name != v.Name {
		d.Verifications = append(d.Verifications, Verification{})
	}
	v.Turns = nil
	latest := Verification{v, []string{}}
	for n := 1; n <= v.Sessions || n == v.Sessions+1 && v.Outcome == ""; n++ {
		latest.Dirs = append(latest.Dirs, filepath.Join(p.Repo.Dir, config.SessionsDir, fmt.Sprintf("%s-%d", v.Name, n)))
	}
	d.Verifications[len(d.Verifications)-1] = latest
}

// DiffSize is how large a change is, leaving out the task files.
type DiffSize struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Files   int    `json:"files"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`

	ByFile []FileChange `json:"-"`
}

// FileChange counts the lines changed in one file. A binary file has none.
type FileChange struct {
	Path           string
	Added, Deleted int
}

func (d *DiffSize) String() string {
	return fmt.Sprintf("%s, +%d -%d", text.Count(d.Files, "file"), d.Added, d.Deleted)
}

// Attempt is one session, and what came of it.
type Attempt struct {
	Number    int         `json:"number"`
	Agent     string      `json:"agent"`
	Started   time.Time   `json:"started"`
	Ended     time.Time   `json:"ended,omitzero"`
	Cause     store.Cause `json:"cause,omitempty"` // none while it runs
	Reason    string      `json:"reason,omitempty"`
	CostUSD   float64     `json:"cost_usd"`
	Estimate  bool        `json:"cost_estimated,omitempty"`
	TokensIn  int64       `json:"tokens_in,omitempty"`
	TokensOut int64       `json:"tokens_out,omitempty"`
	Work      string      `json:"work,omitempty"`
	Dir       string      `json:"dir"`
	Remote    bool        `json:"remote,omitempty"` // it was sent to the fleet
	Worker    string      `json:"worker,omitempty"`

	Verifications []Verification  `json:"-"` // of its work
	Proof         *store.CheckRun `json:"-"` // the run that let its work land
}

// End is when the session ended, or now if it is running. For one that died unseen, only its start is known.
func (a Attempt) End(now time.Time) time.Time {
	switch {
	case !a.Ended.IsZero():
		return a.Ended
	case a.Cause == "":
		return now
	}
	return a.Started
}

// ReadDetail reads a task's history.
func ReadDetail(ctx context.Context, p *workspace.Project, row Row) (*Detail, error) {
	all, err := ReadDetails(ctx, p, []Row{row})
	if err != nil {
		return nil, err
	}
	all[0].Version = workspace.JSONVersion
	return all[0], nil
}

// ReadDetails reads the histories of any number of tasks, with two git processes at most.
func ReadDetails(ctx context.Context, p *workspace.Project, rows []Row) ([]*Detail, error) {
	all, unrecorded := make([]*Detail, len(rows)), map[string]*Detail{}
	for i, row := range rows {
		d := &Detail{Row: row, Request: p.Request, Path: row.Task.Path, Sessions: []Attempt{}}
		if all[i] = d; row.Record != nil {
			if err := readHistory(p, d); err != nil {
				return nil, err
			}
		}
		if row.State == backlog.StateDone && d.Landed == "" {
			unrecorded[row.ID] = d
		}
	}
	if err := readTrailers(ctx, p, unrecorded); err != nil {
		return nil, err
	}
	return all, measure(ctx, p, all)
}

func readHistory(p *workspace.Project, d *Detail) error {
	r := d.Record
	d.Summary, d.Evidence, d.Files, d.Notes, d.OldWork, d.Landed, d.Flaky = r.Summary, r.Evidence, r.Files, r.Notes, r.OldWork, r.Landed, r.Flaky
	if r.HasWork() && d.Branch != "" && d.State != backlog.StateDone {
		d.Work, d.Fork, d.Diff = r.Work, r.Fork, &DiffSize{From: r.Fork, To: r.Work}
	} else if r.Onto != "" {
		d.Diff = &DiffSize{From: r.Onto, To: r.Landed}
	}
	d.LeftOut, d.Unfiled = r.LeftOut, r.Unfiled
	history, err := p.History(d.ID)
	history = slices.DeleteFunc(history, func(h *store.Record) bool { return p.Own(h) == nil })
	delivery := latestDelivery(history)
	if delivery != nil {
		d.Proof = &delivery.CheckRuns[len(delivery.CheckRuns)-1]
	}
	for _, h := range history {
		if n := len(d.Sessions); n > 0 && h.Sessions < d.Sessions[n-1].Number {
			d.Sessions = d.Sessions[:n-1] // it was taken back before any worker began it
		}
		if h.Verification.Name != "" {
			addVerification(p, d, h.Verification)
		}
		if h.Kind == store.Steered || h.Undo {
			continue
		}
		if h.State == backlog.StateDone && h.Landed == r.Landed && d.LandedAt.IsZero() {
			d.LandedAt = h.Time
		}
		for _, run := range h.CheckRuns { // later records repeat them
			if !slices.ContainsFunc(d.CheckRuns, func(seen store.CheckRun) bool { return seen.Start.Equal(run.Start) }) {
				d.CheckRuns = append(d.CheckRuns, run)
			}
		}
		s := h.Session
		if s.Start.IsZero() {
			continue
		}
		if n := len(d.Sessions); n == 0 || d.Sessions[n-1].Number != h.Sessions {
			d.Sessions = append(d.Sessions, Attempt{Number: h.Sessions, Agent: s.Agent, Started: s.Start, Dir: s.Dir})
		}
		a := &d.Sessions[len(d.Sessions)-1]
		a.Ended, a.CostUSD, a.Estimate, a.TokensIn, a.TokensOut = s.End, s.CostUSD, s.Estimate, s.TokensIn, s.TokensOut
		a.Remote, a.Worker = s.Remote, s.Worker
		if h.Cause != "" && h.Kind != store.Started {
			a.Cause, a.Reason = h.Cause, h.Reason
		}
		if h.Kind == store.Exited && h.HasWork() {
			a.Work = h.Work
		}
	}
	for i := range d.Sessions {
		a := &d.Sessions[i]
		if delivery != nil && delivery.Session.Dir == a.Dir {
			a.Proof = d.Proof
		}
		a.Verifications = slices.DeleteFunc(slices.Clone(d.Verifications), func(v Verification) bool { return v.Session != a.Number })
	}
	if n := len(d.Sessions); n > 0 && r.Kind == store.Started {
		if a, claim := &d.Sessions[n-1], p.Claim(d.ID); r.OnFleet() {
			news := claim.Holder()
			a.CostUSD, a.Reason, a.Worker = news.CostUSD, news.Activity, news.Worker
		} else if claim.Held() {
			a.CostUSD, a.Reason = claim.Holder().CostUSD, claim.Holder().Activity
			d.Shell = p.Pool.Sandbox().Shell(d.ID, r.Session.Owner)
		} else {
			a.Cause = store.Died
		}
	}
	if d.State == backlog.StateDone && d.LandedAt.IsZero() {
		d.LandedAt = r.Time
	}
	return err
}

// latestDelivery finds the record of the landing or offer that still stands, if it tells of the checks that allowed it.
func latestDelivery(history []*store.Record) (delivery *store.Record) {
	var landed string
	for _, h := range history {
		if h.Landed == landed {
			continue
		}
		landed = h.Landed
		runs := h.CheckRuns
		if landed == "" {
			delivery = nil
		} else if len(runs) > 0 && runs[len(runs)-1].Passed && runs[len(runs)-1].Commit != "" {
			delivery = h
		}
	}
	return delivery
}

// readTrailers finds the landings of done tasks that no record tells of, as in a fresh clone.
func readTrailers(ctx context.Context, p *workspace.Project, tasks map[string]*Detail) error {
	if len(tasks) == 0 {
		return nil
	}
	out, err := p.Repo.Run(ctx, "log", "--first-parent", "--no-show-signature", "--grep=^Autobuild-Task: ",
		"--format=%(trailers:key=Autobuild-Task,valueonly,separator=%x00)%x00%ct %H %P", p.BaseRef(), "--")
	for line := range strings.Lines(out) {
		parts := strings.Split(line, "\x00")
		commit := strings.Fields(parts[len(parts)-1])
		for _, id := range parts[:len(parts)-1] {
			if d := tasks[id]; d != nil && d.Landed == "" && len(commit) >= 3 {
				seconds, _ := strconv.ParseInt(commit[0], 10, 64)
				d.LandedAt, d.Landed, d.Diff = time.Unix(seconds, 0).UTC(), commit[1], &DiffSize{From: commit[2], To: commit[1]}
			}
		}
	}
	return err
}

// measure fills in the size of each diff.
func measure(ctx context.Context, p *workspace.Project, details []*Detail) error {
	var (
		sizes []*DiffSize
		input strings.Builder
	)
	for _, d := range details {
		if d.Diff != nil {
			sizes = append(sizes, d.Diff)
			input.WriteString(d.Diff.To + " " + d.Diff.From + "\n")
		}
	}
	if len(sizes) == 0 {
		return nil
	}
	out, err := p.Repo.Feed(ctx, strings.NewReader(input.String()), "diff-tree", "--stdin", "--always", "-r", "--numstat", "-z", "--no-renames")
	var size *DiffSize
	for line := range strings.SplitSeq(out, "\x00") {
		fields := strings.SplitN(line, "\t", 3)
		if len(fields) < 3 { // a commit's id heads its files
			if at := slices.IndexFunc(sizes, func(s *DiffSize) bool { return s.To == line }); at >= 0 {
				size, sizes = sizes[at], sizes[at+1:]
			}
		} else if size != nil && !p.Tasks.Holds(fields[2]) {
			added, _ := strconv.Atoi(fields[0])
			deleted, _ := strconv.Atoi(fields[1])
			size.ByFile = append(size.ByFile, FileChange{fields[2], added, deleted})
			size.Files, size.Added, size.Deleted = size.Files+1, size.Added+added, size.Deleted+deleted
		}
	}
	return err
}
