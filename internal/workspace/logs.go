package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"autobuild/internal/config"
	"autobuild/session/worktree"
)

// The disposable files that a run writes in the checkout.
const (
	SummaryFile = ".autobuild/run-summary.json"
	LogFile     = ".autobuild/run.log"
	RunsDir     = ".autobuild/runs" // a folder for each plan or do that has questions
)

// IgnoreLogs makes sure that git ignores what a run writes in the checkout,
// even if .autobuild/.gitignore is missing or gets deleted. It does the same
// for the files that are copied into worktrees, where a task may rewrite .gitignore.
func (p *Project) IgnoreLogs() error {
	path := p.Repo.Path("info", "exclude")
	have, _ := os.ReadFile(path) // it may not exist, and a rule that is written twice does no harm
	var missing string
	names := []string{"/" + config.SessionsDir + "/", "/" + SummaryFile + "*", "/" + LogFile, "/" + RunsDir + "/"}
	for _, name := range p.Pool.Copies() {
		names = append(names, worktree.IgnoreRule(name))
	}
	for _, name := range names {
		if !strings.Contains(string(have), name+"\n") {
			missing += name + "\n"
		}
	}
	if missing == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n# autobuild's logs and copies\n" + missing)
	return errors.Join(err, file.Close())
}
