package watch

import (
	"regexp"
	"slices"
	"strings"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
)

// rules say whose word counts in a repository.
type rules struct {
	*Repository
	logins map[string]string // of the personalities on its host, by name
}

// containsLogin ignores case, as forges do.
func containsLogin(logins []string, login string) bool {
	return slices.ContainsFunc(logins, func(l string) bool { return strings.EqualFold(l, login) })
}

func (r rules) isPersonality(login string) bool {
	for _, l := range r.logins {
		if strings.EqualFold(l, login) {
			return true
		}
	}
	return false
}

// allowed reports whether a login is that of a person who may start work. A personality never may.
func (r rules) allowed(login string) bool {
	return containsLogin(r.Allow, login) && !r.isPersonality(login)
}

// byAllowedPerson reports whether a person who is allowed wrote a post.
func (r rules) byAllowedPerson(p forge.Post) bool { return r.allowed(p.Author) && !signed(p.Body) }

// trustsEditors reports whether nobody untrusted may have changed a post.
func (r rules) trustsEditors(p forge.Post) bool {
	for _, editor := range p.Editors {
		if !r.trustsEditor(editor, p.Author) {
			return false
		}
	}
	return true
}

func (r rules) trustsEditor(editor, author string) bool {
	if !r.isPersonality(editor) {
		return r.allowed(editor)
	}
	// A forge that guesses lists all who could have edited, and so always the personalities.
	return strings.EqualFold(editor, author) || hosts.GuessesEditors(r.Forge)
}

// readable reports whether a post may reach a prompt.
func (r rules) readable(p forge.Post) bool {
	ours := r.isPersonality(p.Author) && signed(p.Body)
	return r.trustsEditors(p) && (ours || r.byAllowedPerson(p))
}

// isOwnLineComment reports whether a post is a line comment of one of our reviews.
// A review's signature is in its summary, and not in each line comment.
func (r rules) isOwnLineComment(p forge.Post) bool {
	return p.Path != "" && r.isPersonality(p.Author) && r.trustsEditors(p)
}

// trustsCode reports whether a pull request's commits may be checked out.
func (r rules) trustsCode(pull *forge.Pull) bool { return !pull.Fork || r.allowed(pull.ForkOwner) }

// personalityFor names the first personality that has a role, and if possible not the one with the login avoid.
// It is "" if none has the role.
func (r rules) personalityFor(role, avoid string) string {
	fallback := ""
	for _, p := range r.members {
		if !slices.Contains(p.Roles, role) {
			continue
		}
		if !strings.EqualFold(r.logins[p.Name], avoid) {
			return p.Name
		}
		fallback = p.Name
	}
	return fallback
}

// hasRole reports whether any of the repository's personalities has a role.
func (r rules) hasRole(role string) bool { return r.personalityFor(role, "") != "" }

// mentionsImplementer looks for @LOGIN as a word of its own, on a line that is not a quotation.
func (r rules) mentionsImplementer(body string) bool {
	const before, after = `(?im)^(?:[^>\n].*\W|[^>\w])?`, `(?:$|[^\w-])`
	login := r.logins[r.personalityFor(roleImplement, "")]
	return regexp.MustCompile(before + "@" + regexp.QuoteMeta(login) + after).MatchString(body)
}
