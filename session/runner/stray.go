package runner

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/worktree"
)

// ChangedInCheckout lists the uncommitted files of the user's checkout that were written after a time.
func ChangedInCheckout(ctx context.Context, repo *git.Repo, after time.Time) (files []string, err error) {
	const clockLag = 20 * time.Millisecond // files are dated by a coarser clock
	status, err := repo.Status(ctx)
	for _, d := range status.Dirty {
		info, err := os.Lstat(filepath.Join(repo.Dir, d.Path))
		isOurs := strings.HasPrefix(d.Path, ".autobuild/")
		if err != nil || isOurs || !info.Mode().IsRegular() {
			continue
		}
		if info.ModTime().After(after.Add(-clockLag)) {
			files = append(files, d.Path)
		}
	}
	return files, err
}

// strayFiles keeps a copy of what the session wrote in the user's checkout, as by an
// absolute path. A changed file there is the user's own unless one of the agent's calls names it.
func (a *attempt) strayFiles(ctx context.Context, work string) ([]worktree.LeftOut, error) {
	repo, calls := a.store.Repo, a.callsOnCheckout()
	if len(calls) == 0 {
		return nil, nil
	}
	files, err := ChangedInCheckout(ctx, repo, a.record.Session.Start)
	files = slices.DeleteFunc(files, func(name string) bool {
		return !slices.ContainsFunc(calls, func(call string) bool { return strings.Contains(call, name) })
	})
	if err != nil || len(files) == 0 {
		return nil, err
	}
	commit, err := worktree.KeepFiles(repo, work, repo.Dir, files)
	what := text.List(files) + ", which it wrote in the checkout " + text.Line(repo.Dir) + " and not in its worktree"
	return []worktree.LeftOut{{What: what, Commit: commit, Needed: true}}, err
}

var (
	writingTool = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)write|edit|patch|replace|create|change`)
	})
	writingCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[^2](>|\\u003e)|\b(tee|cp|mv|touch|sed -i|apply_patch)\b`)
	})
)

// mayWrite reports whether a tool call looks like one that writes a file, by its tool or by its shell command.
func mayWrite(tool, arguments string) bool {
	return writingTool().MatchString(tool) || writingCommand().MatchString(arguments)
}

// callsOnCheckout lists the arguments of the agent's tool calls that name the user's checkout, and could write there.
func (a *attempt) callsOnCheckout() (calls []string) {
	started := a.record.Session
	adapter, err := agent.Get(started.Agent)
	if err != nil || a.pool.Sandbox().On() {
		return nil
	}
	log, err := worktree.ReadLog(filepath.Join(started.Dir, session.StreamFile))
	if err != nil {
		return nil
	}
	defer log.Close()
	withoutItsOwn := strings.NewReplacer(started.Dir, "", a.slot.Git.Dir, "")
	stream := adapter.NewStream()
	stream.OnEvent = func(e agent.Event) {
		call := withoutItsOwn.Replace(string(e.Arguments))
		if e.Kind == agent.KindToolCall && strings.Contains(call, a.store.Repo.Dir) && mayWrite(e.ToolName, call) {
			calls = append(calls, call)
		}
	}
	_, _ = io.Copy(stream, log) // a log is disposable
	return calls
}
