package reaper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/secret"
	"autobuild/internal/text"
	"autobuild/reaper/secretscan"
	"autobuild/session/worktree"
)

// secretGate stops work whose files hold a credential, or what looks like a key unless the task or a person allows it.
// A secret that is only in the work's history needs no repair: see SecretInHistory.
type secretGate struct{}

func (secretGate) Name() string { return "secret gate" }

func (secretGate) Inspect(ctx context.Context, w Work) (*Finding, error) {
	if w.Record.Undo {
		return nil, nil
	}
	w.Pool.LearnSecrets()
	scanner := w.scanner()
	found, err := scanner.Changes(ctx, w.Changes)
	found = slices.DeleteFunc(found, w.allows)
	if len(found) == 0 || err != nil {
		return nil, err
	}
	history, err := scanner.History(ctx, w.Record.Work, w.Record.Fork)
	return secretFinding(found, history), err
}

// SecretInHistory reports whether the work's commits must not go anywhere as they are, although it has passed the gate.
func SecretInHistory(ctx context.Context, w Work) (bool, error) {
	r := w.Record
	if r.Undo {
		return false, nil
	}
	published := ""
	if r.PR.Theirs != "" { // such a branch is never rewritten
		published = r.PR.Pushed
	}
	found, err := w.scanner().History(ctx, r.Work, r.Fork, published)
	return len(slices.DeleteFunc(found, w.allows)) > 0, err
}

// keyApproval is how a record notes that a person accepted one dummy key, and no other.
func keyApproval(f secretscan.Finding) string { return f.Fingerprint() + " (a dummy key)" }

// scanner compares the work with what it is to land on or, before the merge queue, with what it started from.
func (w Work) scanner() *secretscan.Scanner {
	return secretscan.New(w.Repo, cmp.Or(w.Onto, w.Record.Fork))
}

// allows reports whether a finding is a dummy key that the task or a person has let through.
func (w Work) allows(f secretscan.Finding) bool {
	inNamedFile := f.Path != "" && worktree.MatchesAny(w.Task.MayChange, f.Path)
	approved := slices.Contains(w.Record.Approved, keyApproval(f))
	return f.Class == secret.Shaped && (inNamedFile || approved)
}

const (
	credentialAdvice = "A credential never lands. Where a session wrote one, a marker that starts with " +
		"[autobuild-removed: has taken its place. Take out the marker or the value, or delete the file. " +
		"If the value is no secret, a person can commit it to base first."
	keyAdvice = "If one is a dummy that the task needs, leave it, and a person will decide. " +
		"A task allows dummy keys in the files that its may_change names."
)

// secretFinding says what was found where, and never what it says. history gives the commits that added it.
func secretFinding(found, history []secretscan.Finding) *Finding {
	const named, listed = 3, 200
	slices.SortStableFunc(found, func(a, b secretscan.Finding) int { return cmp.Compare(b.Class, a.Class) })
	f, advice := Find(store.KeyShaped, ""), keyAdvice
	if found[0].Class != secret.Shaped {
		f.Cause, advice = store.Credential, credentialAdvice
	}
	var places []string
	for _, one := range found[:min(len(found), listed)] {
		place := describeSecret(one)
		if !slices.Contains(places, place) {
			places = append(places, place)
			f.Evidence += place + addedIn(history, one) + "\n"
		}
		if !slices.Contains(f.Files, one.Path) {
			f.Files = append(f.Files, one.Path)
		}
		if f.Cause == store.KeyShaped {
			f.Approvals = append(f.Approvals, keyApproval(one))
		}
	}
	f.Reason = strings.Join(places[:min(len(places), named)], "; ")
	if len(places) > named {
		f.Reason += "; and " + text.Count(len(places)-named, "other")
	}
	f.Evidence += "\n" + advice
	return f
}

func describeSecret(f secretscan.Finding) string {
	what := "the value of " + f.Kind
	if f.Class == secret.Shaped {
		what = "what looks like " + f.Kind
	}
	return fmt.Sprintf("it puts %s into %s", what, text.Line(text.Redact(f.Path)))
}

func addedIn(history []secretscan.Finding, f secretscan.Finding) string {
	for _, earlier := range history {
		if earlier.Value == f.Value && earlier.Path == f.Path {
			return ", in commit " + git.Short(earlier.Commit)
		}
	}
	return ""
}
