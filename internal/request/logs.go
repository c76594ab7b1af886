package request

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"autobuild/internal/config"
	"autobuild/internal/workspace"
	"autobuild/session"
)

// These match what follows a request's id in the name of a log folder.
var (
	// The checks of the whole result, and the sessions that plan or validate.
	requestLog = regexp.MustCompile(`^-(result|(classify(-q\d+)?|area\d+|whole|validate-[0-9a-f]+)-\d+)$`)
	// The sessions of a task or a follow-up, and those that verify their work.
	taskLog = regexp.MustCompile(`^-t\d+(-f\d+)*(\.verify-.*|-\d+)$`)
)

func isLogOf(id string, kind *regexp.Regexp, folder string) bool {
	rest, ok := strings.CutPrefix(folder, id)
	return ok && kind.MatchString(rest)
}

// OwnsLog reports whether a log folder is of one of the sessions or checks of the request with this id.
func OwnsLog(id, folder string) bool {
	return isLogOf(id, requestLog, folder) || isLogOf(id, taskLog, folder)
}

// logFolders lists the names of all the project's log folders.
func logFolders(p *workspace.Project) (names []string) {
	entries, _ := os.ReadDir(p.Path(config.SessionsDir)) // there is no such folder until a session has run
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Logs lists the log folders of the sessions that planned or validated p's request, oldest first.
func Logs(p *workspace.Project) (dirs []string) {
	ended := map[string]time.Time{}
	for _, folder := range logFolders(p) {
		if !isLogOf(p.Request, requestLog, folder) {
			continue
		}
		dir := filepath.Join(p.Path(config.SessionsDir), folder)
		stream, err := os.Stat(filepath.Join(dir, session.StreamFile))
		if err != nil {
			continue // no agent has run there
		}
		dirs = append(dirs, dir)
		ended[dir] = stream.ModTime()
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return ended[a].Compare(ended[b]) })
	return dirs
}
