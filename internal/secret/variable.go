package secret

import (
	"net/url"
	"slices"
	"strings"
)

// This file finds the credentials in a named value.

// placeholderPrefix starts what a sandboxed agent is given in place of its key.
const placeholderPrefix = "autobuild-placeholder-"

func inVariables(env []string) (found []credential) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		found = append(found, inValue(name, value)...)
		if strings.HasPrefix(value, "{") || strings.HasSuffix(name, "_HEADERS") {
			found = append(found, within(name, inSettings(value))...)
		}
	}
	return found
}

// within names credentials after the file or variable that holds them.
func within(holder string, found []credential) []credential {
	for i := range found {
		found[i].name += " in " + holder
	}
	return found
}

// inValue finds the credentials in one named value: the whole of it, and the passwords, pairs and keys in it.
func inValue(name, value string) (found []credential) {
	if strings.Contains(value, placeholderPrefix) {
		return nil
	}
	if !isPublic(name) {
		found = slices.Concat(urlPasswords(name, value), inPairs(name, value), keysIn(name, value))
	}
	value = strings.TrimSpace(value)
	value = strings.TrimPrefix(strings.TrimPrefix(value, "Bearer "), "Basic ")
	return append(found, as(classify(name, value), name, value)...)
}

// as makes a credential of a value, unless it is ordinary.
func as(v verdict, name, value string) []credential {
	if v == ordinary {
		return nil
	}
	return []credential{{name: name, value: value, doubtful: v == doubtful}}
}

// inPairs finds the credentials in a connection string, a URL's query or a list of options.
func inPairs(holder, text string) (found []credential) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(";&?, \t\r\n", r) }
	for pair := range strings.FieldsFuncSeq(text, isSeparator) {
		name, value, isPair := strings.Cut(pair, "=")
		if !isPair || isExpression(value) {
			continue
		}
		value = strings.Trim(value, `"'{}`)
		found = append(found, as(classify(name, value), holder, value)...)
		if decoded, err := url.PathUnescape(value); err == nil {
			found = append(found, as(classify(name, decoded), holder, decoded)...)
		}
	}
	return found
}

// urlPasswords finds the password in each URL, or the token that stands in place of a user.
func urlPasswords(name, text string) (found []credential) {
	const shortestToken = 24
	for _, rest := range strings.Split(text, "://")[1:] {
		if end := strings.IndexAny(rest, "/ \t\r\n"); end >= 0 {
			rest = rest[:end]
		}
		login := rest[:max(0, strings.LastIndexByte(rest, '@'))]
		user, password, _ := strings.Cut(login, ":")
		if password == "" && len(user) >= shortestToken && !slices.Contains(words(name), "dsn") {
			password = user // but that of an error tracker's DSN is public
		}
		if isExpression(password) {
			continue
		}
		found = append(found, as(classifyPassword(password), name, password)...)
		if decoded, err := url.PathUnescape(password); err == nil {
			found = append(found, as(classifyPassword(decoded), name, decoded)...)
		}
	}
	return found
}

// isExpression reports whether a value only says where the real one comes from.
func isExpression(value string) bool {
	isVariable := strings.HasPrefix(value, "$") && value == strings.ToUpper(value)
	isBlank := strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">")
	return isVariable || isBlank || strings.Contains(value, "${") || strings.Contains(value, "{{")
}

// keysIn finds what has the shape of a key. Found where the user keeps it, it is real, whatever its name.
func keysIn(name, text string) (found []credential) {
	matches, _ := shapeFinder().find([]byte(text))
	for _, m := range matches {
		if m.Class == Shaped {
			found = append(found, credential{name: name, value: m.Value})
		}
	}
	return found
}
