package status

import (
	"cmp"
	"encoding/json"
	"os"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// Stage is how far finished work has come in the merge queue.
type Stage string

// The stages. They are part of the JSON output.
const (
	StageWaiting    Stage = "waiting"    // for its turn, or for a run
	StageVerifying  Stage = "verifying"  // before it joins the queue
	StageMerged     Stage = "merged"     // onto those ahead; its own check or a later one's will cover it
	StageChecking   Stage = "checking"   // with all that is ahead of it
	StagePassed     Stage = "passed"     // and about to land
	StageFailed     Stage = "failed"     // it, or one ahead of it, is at fault
	StageRechecking Stage = "rechecking" // alone, before it is blamed
)

// Queued is a task in the merge queue.
type Queued struct {
	Task  string    `json:"task"`
	Stage Stage     `json:"stage"`
	Since time.Time `json:"since,omitzero"` // the start of its running check, or of its verification
}

// postedQueue is the file in which a supervisor tells other commands of its queue. Nothing is decided from it.
type postedQueue struct {
	Version int      `json:"version"`
	Queue   []Queued `json:"queue"`
}

func queuePath(p *workspace.Project) string { return p.RunPath(p.Config.BaseBranch, "queue.json") }

// PostQueue tells other commands of the merge queue, if it can. Without that, they show each task as waiting.
func PostQueue(p *workspace.Project, queue []Queued) {
	if len(queue) == 0 {
		_ = os.Remove(queuePath(p))
		return
	}
	if data, err := json.Marshal(postedQueue{Version: workspace.JSONVersion, Queue: queue}); err == nil {
		_ = workspace.WriteFile(queuePath(p), data)
	}
}

// readPostedQueue is empty if the file is missing or damaged.
func readPostedQueue(p *workspace.Project) []Queued {
	data, err := os.ReadFile(queuePath(p))
	if err != nil {
		return nil
	}
	var posted postedQueue
	if err := json.Unmarshal(data, &posted); err != nil {
		return nil
	}
	return posted.Queue
}

// readQueue lists the queued tasks, head first. The records say which they are, and a
// live supervisor's post says how far each has come.
func readQueue(p *workspace.Project, s *Overview) []Queued {
	queue := []Queued{}
	if s.Counts[backlog.StateQueued] == 0 {
		return queue
	}
	var posted []Queued
	supervised := p.Supervisor(s.Base).Held()
	if supervised {
		posted = readPostedQueue(p)
	}
	listed := make([]bool, len(s.Tasks))
	for _, q := range posted {
		if i, ok := s.Snapshot.Index(q.Task); ok && s.Tasks[i].State == backlog.StateQueued {
			queue = append(queue, q)
			listed[i] = true
		}
	}
	for i, row := range s.Tasks {
		if row.State != backlog.StateQueued || listed[i] {
			continue
		}
		q := Queued{Task: row.ID, Stage: StageWaiting}
		if supervised && awaitsVerdict(row.Record) {
			q.Stage = StageVerifying
			q.Since = row.Record.Verification.Start
			s.Tasks[i].Reason = cmp.Or(row.Reason, whereVerified(row.Record))
		}
		queue = append(queue, q)
	}
	return queue
}

func whereVerified(r *store.Record) string {
	if r.NoChange {
		return "it is getting a second look"
	}
	return "it is with the verifier"
}

func awaitsVerdict(r *store.Record) bool {
	return r.Verification.Outcome == "" && !r.Verification.Approved && r.Verifies()
}
