package secret

import (
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"
)

// This file decides which named values are credentials.

var (
	// secretWords make a name that of a secret, and so does a word that ends in one of secretEndings.
	secretWords   = strings.Fields("key pass passphrase pat credential credentials authorization")
	secretEndings = strings.Fields("apikey token secret password passwd")
	// aboutWords end the name of something that only describes a secret, such as TOKEN_URL.
	aboutWords = strings.Fields("file path dir url uri endpoint host name id type header prefix algorithm ttl user")
	// publicPhrases are in the name of a key that is no secret.
	publicPhrases = []string{"public", "publishable", "anon key", "site key", "cache key"}
	// stockWords are what people write in place of a secret.
	stockWords = strings.Fields("a admin api app change changeit changeme changethis database db default dev " +
		"development dummy example fake goes here in insecure is it jwt key local localhost me minioadmin my " +
		"mysecretpassword mysql not pass passw password placeholder please postgres production rd redis replace " +
		"root sample secret session test testing the this todo token user your")
	keyFileEndings = strings.Fields(".json .pem .key .p12 .pfx .txt .yml .yaml")
)

// placeholderPrefix starts what a sandboxed agent is given in place of its key.
const placeholderPrefix = "autobuild-placeholder-"

// IsName reports whether a variable or a setting of this name is likely to hold a secret.
func IsName(name string) bool {
	isSecretWord := func(word string) bool {
		endsIn := func(ending string) bool { return strings.HasSuffix(word, ending) }
		return slices.Contains(secretWords, word) || slices.ContainsFunc(secretEndings, endsIn)
	}
	if strings.HasPrefix(name, "GIT_CONFIG_") {
		return false
	}
	return strings.HasSuffix(name, "_PWD") || slices.ContainsFunc(words(name), isSecretWord)
}

// words splits snake_case, kebab-case and camelCase alike. It keeps only letters, in lower case.
func words(s string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range s {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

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

// inValue finds the credentials in one named value: the whole of it, the passwords of its URLs, and any key in it.
func inValue(name, value string) (found []credential) {
	if strings.Contains(value, placeholderPrefix) {
		return nil
	}
	nameWords := words(name)
	isInName := func(phrase string) bool { return strings.Contains(strings.Join(nameWords, " "), phrase) }
	isPublic := slices.ContainsFunc(publicPhrases, isInName)
	if !isPublic {
		found = slices.Concat(urlPasswords(name, value), keysIn(name, value))
	}
	if !IsName(name) || isPath(value) {
		return found
	}
	value = strings.TrimSpace(value)
	value = strings.TrimPrefix(strings.TrimPrefix(value, "Bearer "), "Basic ")
	isAbout := slices.Contains(aboutWords, nameWords[len(nameWords)-1])
	namesFile := slices.Contains(keyFileEndings, path.Ext(value))
	return append(found, rate(name, value, isPublic || isAbout || namesFile)...)
}

// rate makes a credential of a value, unless it would too often be met by chance.
func rate(name, value string, doubtful bool) []credential {
	const shortest, shortestMixed = 12, 8
	doubtful = doubtful || isStock(value)
	isMixed := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
	if len(value) >= shortest || len(value) >= shortestMixed && isMixed && !doubtful {
		return []credential{{name: name, value: value, doubtful: doubtful}}
	}
	return nil
}

// isStock reports whether a value is one that many people use, such as "change-me-in-production" or "password123".
func isStock(value string) bool {
	const mostDigits = 6
	digits := 0
	for _, r := range value {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	isOwnWord := func(word string) bool { return !slices.Contains(stockWords, word) }
	return isFiller(value) || digits <= mostDigits && !slices.ContainsFunc(words(value), isOwnWord)
}

// isPath tells a file's name from a key in base64, which may start with a slash too.
func isPath(value string) bool {
	if strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") || strings.HasPrefix(value, "~/") {
		return true
	}
	rest, isAbsolute := strings.CutPrefix(value, "/")
	if !isAbsolute {
		return false
	}
	top, _, _ := strings.Cut(rest, "/")
	_, err := os.Stat("/" + top)
	return err == nil || top == strings.ToLower(top)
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
		found = append(found, rate(name, password, false)...)
		if decoded, err := url.PathUnescape(password); err == nil {
			found = append(found, rate(name, decoded, false)...)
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
