package issues

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"autobuild/integrate/forge"
	"autobuild/internal/text"
)

// needs are the issues that one depends on.
type needs struct {
	numbers []int    // in the same repository
	foreign []string // the addresses of the rest
}

// reference matches "#12", "owner/name#12" and the address of an issue.
const reference = `(?:[\w.-]+/[\w.-]+)?#\d{1,9}\b|https?://[\w.:~%/-]+/(?:issues|pulls?)/\d{1,9}\b`

var (
	references = text.Pattern(reference)

	// statement matches "depends on #1, #2 and #3", or those words above a list. Its groups are
	// the subject if that is an issue, a denial, and what is needed.
	statement = sync.OnceValue(func() *regexp.Regexp {
		const (
			subject = `(` + reference + `)?(?: +is)? *`
			denial  = `((?:\bno longer|\bnot|n['’]t) +)?`
			verb    = `\b(?:depend(?:s|ent|ing)?[ _-](?:up)?on|blocked[ _-](?:by|on)|requires|dependenc(?:y|ies))`
			one     = `(?:(?:issues?|PR) +)?(?:` + reference + `)(?: +\([^()\n#]*\))?`
			inline  = `[:*_\s]*` + one + `(?:[ ,&]*(?:and +)?` + one + `)*`
			listed  = `[:*_ \t]*\n(?:\s*(?:[-*+]|\d+\.) +(?:\[.\] +)?(?:` + reference + `).*)+`
		)
		return regexp.MustCompile(`(?i)` + subject + denial + verb + `(` + listed + `|` + inline + `)`)
	})

	// notStated matches code and quotations.
	notStated = text.Pattern("(?s:```.*?```)|`[^`\n]+`|(?m:^ *>.*)")
)

// findNeeds reads what the issue at an address depends on from its texts, oldest first, and from the forge's list.
func findNeeds(address string, texts, blockers []string) (n needs) {
	self, _ := forge.ParseIssue(address)
	var stated []string
	for _, text := range texts {
		text = notStated().ReplaceAllString(strings.ReplaceAll(text, "\r", ""), "")
		for _, match := range statement().FindAllStringSubmatch(text, -1) {
			subject, denied := match[1], match[2] != ""
			if subject != "" && subject != fmt.Sprint("#", self.Number) {
				continue
			}
			for _, needed := range leadingReferences(match[3]) {
				stated = slices.DeleteFunc(stated, func(earlier string) bool { return earlier == needed })
				if !denied {
					stated = append(stated, needed)
				}
			}
		}
	}
	for _, needed := range append(stated, blockers...) {
		other, ok := resolve(self, needed)
		switch {
		case !ok || other == self:
		case other.In(self.Repo):
			n.numbers = append(n.numbers, other.Number)
		default:
			n.foreign = append(n.foreign, needed)
		}
	}
	slices.Sort(n.numbers)
	n.numbers = slices.Compact(n.numbers)
	return n
}

// leadingReferences are all the references in a phrase, or the first of each item of a list, whose rest describes it.
func leadingReferences(s string) (found []string) {
	lines := strings.Split(strings.TrimLeft(s, ":*_ \t"), "\n")
	for _, line := range lines {
		limit := -1
		if len(lines) > 1 && !strings.HasPrefix(line, "#") {
			limit = 1
		}
		found = append(found, references().FindAllString(line, limit)...)
	}
	return found
}

// resolve reads a reference that was written in an issue.
func resolve(in forge.Issue, written string) (forge.Issue, bool) {
	repo, number, short := strings.Cut(written, "#")
	if !short {
		return forge.ParseIssue(written)
	}
	if repo == "" {
		repo = in.Repo.Owner + "/" + in.Repo.Name
	}
	return forge.ParseIssue(in.Repo.Scheme + "://" + in.Repo.Host + in.Repo.Prefix + "/" + repo + "/issues/" + number)
}
