package watch

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"autobuild/integrate/forge"
	"autobuild/internal/keyval"
)

// This file lends watch's rules on whose words count to `import --issues`.

// Reading is what counts of a labelled issue.
type Reading struct {
	// Refused is why the issue is no work, or "".
	Refused string
	// Title and Text are those of the request that watch would make of it.
	Title, Text string
	// Words are the texts that Text was made of, oldest first.
	Words []string
	// LeftOut names the rest, with the reasons.
	LeftOut []string
}

// Read applies the rules to an issue that has the label, given the logins that are allowed.
func Read(t forge.Thread, label string, allow []string) Reading {
	r := rules{Repository: &Repository{Allow: allow}}
	for _, l := range t.Labels {
		if strings.EqualFold(l.Name, label) && !r.allowed(l.By) {
			return Reading{Refused: fmt.Sprintf("%s set the label, and is not allowed", nameOf(l.By))}
		}
	}
	told := r.transcript(t, nil)
	if told.opening == "" && !told.byPerson {
		return Reading{Refused: r.whyUnreadable(t.Post) + "; to have it imported, say in a comment what you want done"}
	}
	reading := Reading{Title: told.title(t), Text: section(issueComments, told.background)}
	if told.opening != "" {
		reading.Text = strings.TrimSpace(visible(t.Body)) + "\n\n" + reading.Text
	}
	for _, p := range append([]forge.Post{t.Post}, t.Posts...) {
		what := "a comment"
		if p.ID == forge.OpeningID {
			what = "its title and opening text"
		}
		if !r.readable(p) {
			reading.LeftOut = append(reading.LeftOut, what+": "+r.whyUnreadable(p))
			continue
		}
		shown := visible(p.Body)
		reading.Words = append(reading.Words, shown)
		if shown != p.Body {
			reading.LeftOut = append(reading.LeftOut, "hidden text, such as an HTML comment, in "+what)
		}
	}
	if told.cut {
		older := fmt.Sprintf("all but the last %d KiB of comments", backgroundLimit>>10)
		reading.LeftOut = append(reading.LeftOut, older)
	}
	return reading
}

func (r rules) whyUnreadable(p forge.Post) string {
	if signed(p.Body) {
		return "watch wrote it"
	}
	if !r.allowed(p.Author) {
		return nameOf(p.Author) + " wrote it, and is not allowed"
	}
	at := slices.IndexFunc(p.Editors, func(editor string) bool { return !r.trustsEditor(editor, p.Author) })
	return nameOf(p.Editors[at]) + " may have edited it, and is not allowed"
}

func nameOf(login string) string { return cmp.Or(login, "someone unknown") }

// AllowedIn returns the allow list that watch's config has for an issue's repository. It reports false if it has none.
func AllowedIn(issue forge.Issue) (allow []string, found bool, err error) {
	data, _ := os.ReadFile(ConfigPath()) // most users have none
	content, _ := keyval.Decode(data)
	name := strings.ToLower(issue.Repo.Owner + "/" + issue.Repo.Name)
	if !strings.Contains(strings.ToLower(content), name) {
		return nil, false, nil // so a mistake in it is no concern of this repository's
	}
	c, err := Load(ConfigPath())
	if err != nil {
		return nil, false, err
	}
	for _, r := range c.Repositories {
		if remote, ok := forge.ParseRemote(r.URL); ok && issue.In(remote) {
			return r.Allow, true, nil
		}
	}
	return nil, false, nil
}
