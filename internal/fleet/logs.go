package fleet

import (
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
	names := growingLogs
	if r.Done {
		names = slices.Concat(growingLogs, finalLogs)
	}
	for _, name := range names {
		data := readLogFrom(filepath.Join(dir, name), sent[name])
		if len(data) == 0 {
			continue
		}
		if err := r.addLogPiece(name, data); err == nil { // or else the next call tries again
			sent[name] += int64(len(data))
		}
	}
}

// readLogFrom returns what can be read of a log, from offset up to logLimit.
func readLogFrom(path string, offset int64) []byte {
	file, err := worktree.ReadLog(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.NewSectionReader(file, offset, logLimit-offset)) // the next call reads the rest
	return data
}

func (r *Ref) addLogPiece(name string, data []byte) error {
	repo := r.remote.repo
	pieces, err := repo.ReadTree(r.tree)
	if err != nil {
		return err
	}
	blob, err := repo.Write("blob", []byte(text.Redact(string(data))))
	if err != nil {
		return err
	}
	piece := fmt.Sprintf("%08d-%s", len(pieces), name)
	tree, err := repo.Edit(r.tree, map[string]git.Entry{piece: {Mode: git.ModeFile, ID: blob}})
	if err != nil {
		return err
	}
	r.tree = tree
	return nil
}

// logMirror is a local copy of a job's logs.
type logMirror struct {
	path    func(name string) string
	pieces  int      // written so far
	created []string // the names of the logs that have been begun
}

// update writes the pieces that are new. A log never fails its job, so a piece that cannot be copied is left out.
func (m *logMirror) update(r *Ref) {
	repo := r.remote.repo
	pieces, _ := repo.ReadTree(r.tree)
	for ; m.pieces < len(pieces); m.pieces++ {
		piece := pieces[m.pieces]
		_, name, _ := strings.Cut(piece.Name, "-")
		if !slices.Contains(growingLogs, name) && !slices.Contains(finalLogs, name) {
			continue // a worker does not choose which files are written here
		}
		file, err := m.open(name)
		if err != nil {
			continue
		}
		object, _ := repo.Read(piece.ID)
		_, _ = file.Write(object.Data)
		_ = file.Close()
	}
}

// open starts a log afresh the first time, and after that adds to it.
func (m *logMirror) open(name string) (*os.File, error) {
	if slices.Contains(m.created, name) {
		return os.OpenFile(m.path(name), os.O_WRONLY|os.O_APPEND, 0)
	}
	m.created = append(m.created, name)
	return worktree.CreateLog(m.path(name))
}
