package proof

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/workspace"
	"autobuild/reaper"
)

// keptResults is how many results are kept. One that has been dropped only costs another run.
const keptResults = 128

// results remembers what the latest runs of the checks said, in a file each.
// A pass outlasts the process, so that base's tests are not counted again in each run. A failure does not.
type results struct {
	p      *workspace.Project
	dir    string
	epoch  atomic.Value // a proc.Owner, which marks the failures that are still believed
	stored atomic.Int64
}

// outcome is a result, with the time that it took.
type outcome struct {
	reaper.Result
	Took time.Duration `json:"took"`
}

type storedResult struct {
	outcome
	Epoch proc.Owner `json:"epoch"`
}

func newResults(p *workspace.Project) *results {
	r := &results{p: p, dir: p.RunPath(p.Config.BaseBranch, "results")}
	r.forgetFailures()
	return r
}

func (r *results) forgetFailures() { r.epoch.Store(proc.NewOwner()) }

// codeID is the same for all commits that differ only in their task files.
func codeID(p *workspace.Project, commit string) (string, error) {
	sum := sha256.New()
	err := listCode(p, sum, commit, "")
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// listCode writes a line for each entry of a tree, and opens only the folders on the way to the tasks.
func listCode(p *workspace.Project, w io.Writer, tree, dir string) error {
	entries, err := p.Repo.ReadTree(tree)
	if err != nil {
		return err
	}
	for _, e := range entries {
		name := path.Join(dir, e.Name)
		leadsToTasks := e.Mode == git.ModeFolder && strings.HasPrefix(p.Config.TasksDir+"/", name+"/")
		switch {
		case leadsToTasks:
			err = listCode(p, w, e.ID, name)
		case e.Mode == git.ModeFolder || !p.Tasks.Holds(name):
			_, err = fmt.Fprintf(w, "%s %s %s\x00", e.Mode, e.ID, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// file is where the result of commands on some code is kept.
func (r *results) file(code string, commands []string) string {
	key := fmt.Appendf(nil, "%s %q %q %q", code, r.p.Config.Setup, r.p.Config.Services, commands)
	return filepath.Join(r.dir, fmt.Sprintf("%x", sha256.Sum256(key)))
}

func (r *results) get(code string, commands []string) (result outcome, found bool) {
	data, err := os.ReadFile(r.file(code, commands))
	var stored storedResult
	if err != nil || json.Unmarshal(data, &stored) != nil { // such as one that is half written
		return result, false
	}
	return stored.outcome, stored.Failure == nil || stored.Epoch == r.epoch.Load()
}

// put notes a result. The configured checks ran first, so it has theirs too.
func (r *results) put(code string, commands []string, result outcome) {
	_ = os.MkdirAll(r.dir, 0o777) // see keptResults
	r.write(r.file(code, commands), result)
	configured := reaper.Configured(r.p.Config, commands)
	n := len(configured)
	if result.Failure == nil && len(result.Steps) > n {
		result.Steps = result.Steps[:n]
		r.write(r.file(code, configured), result)
	}
}

func (r *results) write(file string, result outcome) {
	data, _ := json.Marshal(storedResult{result, r.epoch.Load().(proc.Owner)}) // it holds only text and numbers
	_ = os.WriteFile(file, data, 0o666)                                        // see keptResults
	if r.stored.Add(1)%(keptResults/4) == 1 {
		r.dropOldest()
	}
}

func (r *results) dropOldest() {
	entries, _ := os.ReadDir(r.dir) // then there is nothing to drop
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), keptResults):] {
		_ = os.Remove(filepath.Join(r.dir, old.Name())) // or the next time
	}
}
