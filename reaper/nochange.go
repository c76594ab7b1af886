package reaper

import (
	"io/fs"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

// NoChangeDoubted is a finding on a task whose session found nothing to change. Its reason gives both sides.
func NoChangeDoubted(r *store.Record, cause store.Cause, doubt string) *Finding {
	claim := "its session found nothing to change"
	if r.Summary != "" {
		claim += " (" + quoted(r.Summary, 140) + ")"
	}
	return Find(cause, claim+", but "+doubt)
}

// onFailedClosing is what a failed check means for a task whose session found nothing to change.
// One that base passes is the task's own, and proves that there is work to do. Any other is for a person to look at.
func onFailedClosing(r *store.Record, f Finding, maxRepairs int) Finding {
	if !r.Closes() || f.Cause != store.ChecksFailed {
		return f
	}
	if f.RedBase {
		f.Reason = "base fails the checks: " + f.Reason
	}
	wasShownIt := r.Session.For.Cause == store.ChecksFailed
	if f.RedBase || wasShownIt || r.Used.Repairs >= maxRepairs {
		f.Cause, f.RedBase = store.Unconfirmed, false
	}
	f.Reason = NoChangeDoubted(r, f.Cause, f.Reason).Reason
	return f
}

func quoted(words string, limit int) string {
	return "“" + text.Head(text.Line(words), limit) + "”"
}

// CitationFault says how a tree or commit differs from what a citation says of it. It is "" if it does not.
func CitationFault(repo *git.Repo, tree string, c store.Citation) (string, error) {
	if !fs.ValidPath(c.File) || c.File == "." {
		return c.File + " is not a path from the top of the project", nil
	}
	entry, err := repo.Lookup(tree, c.File)
	exists := entry.ID != ""
	switch {
	case err != nil, c.Absent && !exists:
		return "", err
	case c.Absent:
		return c.File + " exists", nil
	case !entry.IsFile() && entry.Mode != git.ModeLink:
		return "there is no file " + c.File, nil
	}
	file, err := repo.Read(entry.ID)
	if err != nil || holdsQuote(file.Data, c.Quote) {
		return "", err
	}
	return c.File + " has no such line or passage as " + quoted(c.Quote, 200), nil
}

// holdsQuote reports whether a file has a quote, however that is spaced. A short one must be a whole line.
func holdsQuote(file []byte, quote string) bool {
	const shortestPassage = 10
	content, _ := keyval.Decode(file) // what cannot be decoded cannot be quoted
	quote = evenlySpaced(quote)
	switch {
	case quote == "":
		return strings.TrimSpace(content) == "" || strings.Contains(content, "\x00")
	case len(quote) < shortestPassage:
		isQuote := func(line string) bool { return evenlySpaced(line) == quote }
		return slices.ContainsFunc(strings.Split(content, "\n"), isQuote)
	}
	return strings.Contains(evenlySpaced(content), quote)
}

func evenlySpaced(s string) string { return strings.Join(strings.Fields(s), " ") }
