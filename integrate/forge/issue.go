package forge

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"autobuild/internal/text"
)

// Issue names an issue or a pull request of any repository.
type Issue struct {
	Repo   Remote
	Number int
}

var issueURL = text.Pattern(`^(https?://[\w.:~%/\[\]-]+)/(?:issues|pulls?)/(\d{1,9})$`)

// ParseIssue reads the address of an issue's page. One that it accepts has no white space and no markup.
func ParseIssue(address string) (Issue, bool) {
	match := issueURL().FindStringSubmatch(address)
	if match == nil {
		return Issue{}, false
	}
	number, _ := strconv.Atoi(match[2]) // nine digits always fit
	repo, ok := ParseRemote(match[1])
	return Issue{repo, number}, ok
}

// In reports whether the issue belongs to the repository behind a remote.
// The host of an ssh remote may be an alias, and a server may have several ports, so neither is compared.
func (i Issue) In(r Remote) bool {
	host, _, _ := strings.Cut(r.Host, ":")
	own, _, _ := strings.Cut(i.Repo.Host, ":")
	sameHost := r.Scheme == "ssh" || host == own
	return sameHost && strings.EqualFold(i.Repo.Owner, r.Owner) && strings.EqualFold(i.Repo.Name, r.Name)
}

var closingWords = sync.OnceValue(func() *regexp.Regexp {
	const verb = `(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?):?\s+`
	return regexp.MustCompile(verb + `([\w./-]*[#!]\d+|gh-\d+|https?://\S+/(?:issues|pulls?)/\d+)`)
})

// ClosedBy returns the references, as written, on which a forge acts when a commit with this message is merged.
func ClosedBy(message string) (references []string) {
	for _, match := range closingWords().FindAllStringSubmatch(message, -1) {
		references = append(references, match[1])
	}
	return references
}
