package secret

import (
	"os"
	"path"
	"slices"
	"strings"
	"unicode"
)

// This file decides which named values are credentials. A wrong yes alters honest work, so a name
// that is not plainly a secret's needs a value that looks random.

var (
	// secretWords make a name that of a secret, and so does a word that ends in one of secretEndings.
	secretWords   = strings.Fields("key pass passphrase pat credential credentials authorization")
	secretEndings = strings.Fields("apikey secretkey accesskey privatekey token secret password passwd")
	// secretKeys say that a key is a secret, as API_KEY is and PARTITION_KEY is not.
	secretKeys = strings.Fields("api secret private access account master signing encryption auth license")
	// variantWords may follow the secret's word, as in SECRET_KEY_BASE.
	variantWords = strings.Fields("base prod production live staging dev test local old new value txt")
	// aboutWords end the name of something that only describes a secret, such as TOKEN_URL.
	aboutWords = strings.Fields("file path dir url uri endpoint host domain name id type header prefix algorithm " +
		"ttl user username audience issuer address contract mint arn fingerprint version")
	// publicPhrases are in the name of a key that is no secret.
	publicPhrases = []string{"public", "publishable", "anon key", "site key", "cache key"}
	// stockWords are what people write in place of a secret.
	stockWords = strings.Fields("a admin api app change changeit changeme changethis database db default dev " +
		"development dummy example fake goes here in insecure is it jwt key local localhost me minioadmin my " +
		"mysecretpassword mysql not pass passw password placeholder please postgres production rd redis replace " +
		"root sample secret session test testing the this todo token user your")
	keyFileEndings = strings.Fields(".json .pem .key .p12 .pfx .txt .yml .yaml")
)

// verdict is what a named value is taken for.
type verdict int

const (
	ordinary verdict = iota
	doubtful         // masked, but held against no work
	sure
)

// classify judges a value by its name and by its looks.
func classify(name, value string) verdict {
	last := lastWord(name)
	if isPath(value) {
		return ordinary
	}
	if namesSecret(name) {
		if isPublic(name) || slices.Contains(keyFileEndings, path.Ext(value)) {
			return doubtful
		}
		return classifyPassword(value)
	}
	if !IsName(name) && last != "auth" && last != "sig" {
		return ordinary
	}
	if !looksRandom(value) {
		if last == "key" && len(value) >= shortest && strings.ContainsFunc(value, unicode.IsDigit) {
			return doubtful
		}
		return ordinary
	}
	isAbout := slices.Contains(aboutWords, last) && !strings.HasSuffix(phrase(name), "secret id") // Vault's is one
	if isAbout || isPublic(name) || strings.Contains(value, "://") || slices.Contains(keyFileEndings, path.Ext(value)) {
		return doubtful
	}
	return classifyPassword(value)
}

// A shorter value would too often be met by chance.
const shortest, shortestMixed = 12, 8

// classifyPassword judges a value that stands where a secret belongs.
func classifyPassword(value string) verdict {
	isCommon := isStock(value) || isSentence(value)
	isMixed := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
	switch {
	case len(value) >= shortest && isCommon:
		return doubtful
	case len(value) >= shortest, len(value) >= shortestMixed && isMixed && !isCommon:
		return sure
	}
	return ordinary
}

// IsName reports whether a variable or a setting of this name may hold a secret.
func IsName(name string) bool {
	if strings.HasPrefix(name, "GIT_CONFIG_") {
		return false
	}
	return strings.HasSuffix(name, "_PWD") || slices.ContainsFunc(words(name), isSecretWord)
}

func isSecretWord(word string) bool {
	endsIn := func(ending string) bool { return strings.HasSuffix(word, ending) }
	return slices.Contains(secretWords, word) || slices.ContainsFunc(secretEndings, endsIn)
}

// namesSecret reports whether a name says that its value is the secret itself: DB_PASSWORD, but not PASSWORD_HASHER.
func namesSecret(name string) bool {
	last := lastWord(name)
	if last == "key" {
		isKind := func(kind string) bool { return strings.Contains(phrase(name), kind+" key") }
		return slices.ContainsFunc(secretKeys, isKind)
	}
	return isSecretWord(last) || last == "pwd" && name != "PWD"
}

// lastWord is the last word of a name, not counting variantWords.
func lastWord(name string) string {
	for _, word := range slices.Backward(words(name)) {
		if !slices.Contains(variantWords, word) {
			return word
		}
	}
	return ""
}

func isPublic(name string) bool {
	isInName := func(part string) bool { return strings.Contains(phrase(name), part) }
	return slices.ContainsFunc(publicPhrases, isInName)
}

func phrase(name string) string { return strings.Join(words(name), " ") }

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

// looksRandom tells what a program made up from words, such as "organization_id" or "cl100k_base".
func looksRandom(value string) bool {
	const fewestJumps, longestStep, longestWord = 4, 6, 20
	if slices.ContainsFunc(words(value), func(word string) bool { return len(word) > longestWord }) {
		return true
	}
	return jumps(value) >= max(fewestJumps, len(value)/longestStep)
}

// jumps counts where a letter meets a digit, or a capital follows a small letter.
func jumps(value string) (count int) {
	var previous rune
	for _, r := range value {
		switch {
		case unicode.IsLetter(previous) && unicode.IsDigit(r),
			unicode.IsDigit(previous) && unicode.IsLetter(r),
			unicode.IsLower(previous) && unicode.IsUpper(r):
			count++
		}
		previous = r
	}
	return count
}

// isSentence reports whether a value is text for people, such as the label "Enter your password".
func isSentence(value string) bool {
	return strings.Contains(value, " ") && strings.IndexFunc(value, unicode.IsUpper) == 0 && jumps(value) == 0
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
