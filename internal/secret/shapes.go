package secret

import (
	"bytes"
	"strings"
	"unicode"
)

// Alphabets.
const (
	capitals     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	alphanumeric = capitals + "abcdefghijklmnopqrstuvwxyz"
	urlSafe      = alphanumeric + "-_"
	base64Digits = alphanumeric + "+/="
)

// These bound how far a secret is followed, and so how much of a stream is held back.
const longestToken, longestKey = 2 << 10, 16 << 10

// shape is a kind of token that its issuer has made easy to recognise.
type shape struct {
	kind              string
	prefixes          string // spaces separate them
	alphabet          string // of what follows the prefix
	shortest, longest int
}

var shapes = []shape{
	{"an Anthropic key", "sk-ant-", urlSafe, 40, longestToken},
	{"an OpenAI key", "sk-proj- sk-svcacct- sk-admin-", urlSafe, 40, longestToken},
	{"an OpenAI key", "sk-", alphanumeric, 48, 48},
	{"an OpenRouter key", "sk-or-v1-", alphanumeric, 64, 64},
	{"a Groq key", "gsk_", alphanumeric, 52, 52},
	{"a Hugging Face token", "hf_", alphanumeric, 34, 34},
	{"a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", alphanumeric, 36, 255},
	{"a GitHub token", "github_pat_", urlSafe, 60, 255},
	{"a GitLab token", "glpat- glrt- gldt-", urlSafe, 20, 255},
	{"an AWS access key", "AKIA ASIA", capitals, 16, 16},
	{"a Google API key", "AIza", urlSafe, 35, 35},
	{"a Google OAuth token", "ya29.", urlSafe, 50, longestToken},
	{"a Google client secret", "GOCSPX-", urlSafe, 28, 28},
	{"a DigitalOcean token", "dop_v1_", alphanumeric, 64, 64},
	{"a Slack token", "xoxb- xoxp- xapp-", urlSafe, 30, 255},
	{"a Slack webhook", "hooks.slack.com/services/", alphanumeric + "/", 40, 80},
	{"a Stripe key", "sk_live_ rk_live_", alphanumeric, 24, 255},
	{"an npm token", "npm_", alphanumeric, 36, 36},
	{"a PyPI token", "pypi-AgE", urlSafe, 50, longestToken},
	{"a Docker Hub token", "dckr_pat_", urlSafe, 27, 255},
	{"a Vault token", "hvs.", urlSafe, 90, longestToken},
	{"an age key", "AGE-SECRET-KEY-1", capitals, 58, 58},
}

// matcher returns the function that matches the shape after one of its prefixes.
func (s shape) matcher(prefix string) matcher {
	return func(data []byte, at int) (found []Match, open bool) {
		if !startsWord(data, at) {
			return nil, false
		}
		start := at + len(prefix)
		end := endOfRun(data, start, s.alphabet, s.longest+1)
		open = end == len(data)
		body := string(data[start:end])
		isPhrase := !strings.ContainsFunc(body, unicode.IsUpper) && !strings.ContainsFunc(body, unicode.IsDigit)
		inLongerWord := !open && isIn(alphanumeric, data[end])
		if len(body) < s.shortest || len(body) > s.longest || inLongerWord || isPhrase || isFiller(body) {
			return nil, open
		}
		return []Match{{Start: at, End: end, Class: Shaped, Kind: s.kind, Value: prefix + body}}, open
	}
}

func isIn(alphabet string, b byte) bool { return strings.IndexByte(alphabet, b) >= 0 }

// endOfRun is where the letters of an alphabet end, or the most that are wanted of them.
func endOfRun(data []byte, start int, alphabet string, most int) int {
	end := start
	for end < len(data) && end-start < most && isIn(alphabet, data[end]) {
		end++
	}
	return end
}

// startsWord reports whether no letter comes before a position, except that of an escape such as \n or %3D.
func startsWord(data []byte, at int) bool {
	if at == 0 || !isIn(alphanumeric, data[at-1]) {
		return true
	}
	return at >= 2 && data[at-2] == '\\' || at >= 3 && data[at-3] == '%'
}

// isFiller reports whether a value is plainly not random, as the keys in documentation are.
// A real one may repeat a character too, but then much else is left.
func isFiller(value string) bool {
	const longestRepeat, mostJumps = 9, 8
	repeat := 0
	for i := range len(value) {
		if i > 0 && value[i] != value[i-1] {
			repeat = 0
		}
		repeat++
		if repeat == longestRepeat+1 && jumps(value) <= mostJumps {
			return true
		}
	}
	return strings.Contains(value, "EXAMPLE")
}

const (
	privateKey       = "a private key"
	pemStart         = "-----BEGIN "
	privateKeyHeader = "PRIVATE KEY"
	// keyLine is the least that counts as a whole line of a key.
	keyLine = 40
)

// matchPrivateKey matches each line of a key in PEM, OpenSSH or PGP form. What lies between
// the lines is left out, since it may be anything: quotes, escapes, or line numbers.
func matchPrivateKey(data []byte, at int) (lines []Match, open bool) {
	const afterHeader, betweenLines = 160, 40 // an encrypted key names its cipher first
	label := data[at:min(at+len(pemStart+"ENCRYPTED "+privateKeyHeader), len(data))]
	i := bytes.Index(label, []byte(privateKeyHeader))
	if i < 0 {
		return nil, at+len(label) == len(data)
	}
	next := at + i + len(privateKeyHeader)
	var key []byte
	limit := next + afterHeader
	for next < min(limit, len(data), at+longestKey) && !isKeyFooter(data[next:]) {
		if data[next] == '\\' && next+1 < len(data) && isIn("nrt", data[next+1]) {
			next += len(`\n`)
			continue
		}
		end := endOfRun(data, next, base64Digits, longestKey)
		line := data[next:end]
		isWhole := len(line) >= keyLine && (len(lines) > 0 || isMixedCase(line))
		if isWhole || len(lines) > 0 && isLastLine(line, data[end:]) {
			lines = append(lines, Match{Start: next, End: end, Class: Shaped, Kind: privateKey})
			key = append(key, line...)
			limit = end + betweenLines
		}
		next = max(end, next+1)
	}
	for i := range lines {
		lines[i].Value = string(key)
	}
	return lines, next >= len(data)
}

var keyFooter = []byte("-----END")

func isKeyFooter(data []byte) bool { return bytes.HasPrefix(data, keyFooter) }

// isLastLine reports whether a short run is the end of a key, and not a word of the code around it.
func isLastLine(run, after []byte) bool {
	const group, reach = 4, 32
	return len(run) > 0 && len(run)%group == 0 && bytes.Contains(after[:min(len(after), reach)], keyFooter)
}

func isMixedCase(s []byte) bool {
	return bytes.ContainsFunc(s, unicode.IsUpper) && bytes.ContainsFunc(s, unicode.IsLower)
}
