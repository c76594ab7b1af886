package status

import (
	"bytes"
	"context"
	"encoding/gob"
	"os"
	"slices"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/workspace"
)

// landing is what a commit's message tells of a task. It is zero for an undo.
type landing struct {
	Commit   string
	From, To string // the commits between which its work arrived, if they are known
	Seconds  int64
	Grade    store.Grade // none, if it is older than grades

	Amendment string    // that it lands, if any
	Earlier   []landing // that it amends, newest first
}

func (l landing) time() time.Time { return time.Unix(l.Seconds, 0).UTC() }

func (l landing) receipt() *store.Receipt { return &store.Receipt{Grade: l.Grade, Commit: l.Commit} }

// landings has each task's newest landing in the history of a commit. It is kept in a file, which is disposable,
// so that a long history is read once.
type landings struct {
	Tip     string
	Shallow string // where a shallow clone's history ends
	ByTask  map[string]landing
}

// AddGrades gives the done tasks that have no receipt, as in a fresh clone, the grades in their commits' messages.
func (s *Overview) AddGrades(ctx context.Context, p *workspace.Project) error {
	mayLackGrade := func(row Row) bool {
		return row.State == backlog.StateDone && (row.Receipt == nil || row.Task.Amended != "")
	}
	if !slices.ContainsFunc(s.Tasks, mayLackGrade) {
		return nil
	}
	byTask, err := readLandings(ctx, p, s.Snapshot.Base)
	for i := range s.Tasks {
		row := &s.Tasks[i]
		l, found := byTask[row.ID]
		if found && mayLackGrade(*row) && (row.Receipt == nil || l.outdates(row.Record)) {
			row.setReceipt(l.receipt())
		}
	}
	return err
}

// readLandings finds each task's newest landing in the history of tip.
func readLandings(ctx context.Context, p *workspace.Project, tip string) (map[string]landing, error) {
	if tip == "" {
		return nil, nil
	}
	path := p.RunPath(p.Config.BaseBranch, "landings.cache")
	shallow, _ := os.ReadFile(p.Repo.Path("shallow")) // a whole clone has no such file
	known := loadLandings(path)
	usable := known.Tip != "" && known.Shallow == string(shallow)
	if usable && known.Tip == tip {
		return known.ByTask, nil
	}
	if usable {
		usable, _ = p.Repo.Contains(ctx, tip, known.Tip) // git may have pruned it since
	}
	span := known.Tip + ".." + tip
	if !usable {
		span, known.ByTask = tip, nil
	}
	byTask, err := findLandings(ctx, p.Repo, tip, span)
	if err != nil {
		return nil, err
	}
	for task, l := range known.ByTask {
		addOlder(byTask, task, l)
	}
	landings{Tip: tip, Shallow: string(shallow), ByTask: byTask}.save(path)
	return byTask, nil
}

// addOlder takes in a landing of a task that is older than any that byTask has.
func addOlder(byTask map[string]landing, task string, l landing) {
	if newer, found := byTask[task]; found {
		l = newer.after(l)
	}
	byTask[task] = l
}

// loadLandings is zero if the file is missing or damaged.
func loadLandings(path string) (known landings) {
	data, err := os.ReadFile(path)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&known) != nil {
		return landings{}
	}
	return known
}

func (l landings) save(path string) {
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(l) == nil {
		_ = workspace.WriteFile(path, data.Bytes()) // without it, the history is read again
	}
}
