package fleet

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper"
	"autobuild/session"
	"autobuild/session/runner"
	"autobuild/session/worktree"
)

// logLimit is how much of each log travels.
const logLimit = 16 << 20

// The logs that travel: those that only grow are sent as they do, and the rest at the end.
var (
	growingLogs = []string{session.StreamFile, session.StderrFile, runner.SetupFile, reaper.CheckLog}
	finalLogs   = []string{session.PromptFile, session.TrajectoryFile, "plan.md", "result.json"}
)

// Sent is how many bytes of each log are in a job already.
type Sent map[string]int64

// AddLogs adds what is new in the logs in dir, for the next Push. Each piece is
// a file named NUMBER-NAME, so that nothing is sent twice. Like any log, it never fails the job.
func (r *Ref) AddLogs(dir string, sent Sent) {
	repo, names := r.remote.repo, growingLogs
	if r.Done {
		names = slices.Concat(growingLogs, finalLogs)
	}
	for _, name := range names {
		file, err := worktree.ReadLog(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		data, _ := io.ReadAll(io.NewSectionReader(file, sent[name], logLimit-sent[name]))
		if _ = file.Close(); len(data) == 0 {
			continue
		}
		pieces, err1 := repo.ReadTree(r.tree)
		blob, err2 := repo.Write("blob", []byte(text.Redact(string(data))))
		if errors.Join(err1, err2) != nil {
			return
		}
		if tree, err := repo.Edit(r.tree, map[string]git.Entry{fmt.Sprintf("%08d-%s", len(pieces), name): {Mode: git.ModeFile, ID: blob}}); err == nil {
			r.tree, sent[name] = tree, sent[name]+int64(len(data))
		}
	}
}

// mirror is a local copy of a job's logs.
type mirror struct {
	path   func(name string) string
	pieces int // written so far
	begun  []string
}

func (m *mirror) update(r *Ref) {
	pieces, _ := r.remote.repo.ReadTree(r.tree)
	for ; m.pieces < len(pieces); m.pieces++ {
		piece := pieces[m.pieces]
		_, name, _ := strings.Cut(piece.Name, "-")
		if !slices.Contains(growingLogs, name) && !slices.Contains(finalLogs, name) {
			continue
		}
		open := func(path string) (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0) }
		if !slices.Contains(m.begun, name) {
			open, m.begun = worktree.CreateLog, append(m.begun, name)
		}
		if file, err := open(m.path(name)); err == nil {
			object, _ := r.remote.repo.Read(piece.ID)
			_, _ = file.Write(object.Data)
			_ = file.Close()
		}
	}
}
