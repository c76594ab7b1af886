package runner

import (
	"cmp"
	"context"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper/secretscan"
	"autobuild/session/worktree"
)

// withoutCredentials takes the value of each credential out of all that a session has left, before any ref
// leads there. Only this machine may know the value, and only now: the gate finds the marker that is put in its place.
func (a *attempt) withoutCredentials(ctx context.Context, saved worktree.Saved) (worktree.Saved, error) {
	r := a.record
	a.pool.LearnSecrets()
	scanner := secretscan.New(a.store.Repo, cmp.Or(r.Session.Merging, r.Fork))
	earlier := append([]string{r.Work, r.Fork}, saved.StandsOn...)
	commits := []*string{&saved.Work}
	for i := range saved.Keep {
		commits = append(commits, &saved.Keep[i])
	}
	for i := range saved.LeftOut {
		commits = append(commits, &saved.LeftOut[i].Commit)
		saved.LeftOut[i].What = text.Redact(saved.LeftOut[i].What)
	}
	for _, commit := range commits {
		clean, err := scanner.Scrub(ctx, *commit, earlier...)
		if err != nil {
			return saved, err
		}
		saved.Stranded = strings.ReplaceAll(saved.Stranded, git.Short(*commit), git.Short(clean))
		*commit = clean
	}
	return saved, nil
}
