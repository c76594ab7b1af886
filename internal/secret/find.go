package secret

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
)

// Class is how sure it is that something is a secret.
type Class int

// The classes.
const (
	Doubtful Class = iota // the value of a variable that is named like a secret, but may be an ordinary phrase
	Shaped                // it looks like a key, and may be a test's dummy
	Known                 // the value of a credential
	Removed               // a Marker, which stands where such a value was
)

// Match is a secret in some text. A private key gives one for each of its lines.
type Match struct {
	Start, End int
	Class      Class
	Kind       string // what a shape is, or the name of a credential
	Value      string // the secret itself, however the text spells it
}

// Fingerprint tells one secret from another without giving it away.
func (m Match) Fingerprint() string {
	sum := sha256.Sum256([]byte(m.Value))
	return hex.EncodeToString(sum[:8])
}

// Clues are strings of which a text with this secret is likely to hold one, within a line.
func (m Match) Clues() []string {
	const longest = 40
	var clues []string
	for _, spelling := range spellings(m.Value) {
		firstLine, _, _ := strings.Cut(spelling, "\n")
		clues = append(clues, firstLine[:min(len(firstLine), longest)])
	}
	return clues
}

// Find lists the secrets in data, in order. They may overlap.
func Find(data []byte) []Match {
	found, _ := currentFinder().find(data)
	return found
}

// matcher looks at one position of data. open says that more data could change its answer.
type matcher func(data []byte, at int) (found []Match, open bool)

// finder looks for everything in one pass. It stops only where two bytes are the start of something.
type finder struct {
	starts   [1 << 16]bool
	matchers map[uint16][]matcher
	names    map[string]string // of the credentials, by value
}

func pair(first, second byte) uint16 { return uint16(first)<<8 | uint16(second) }

var shapeFinder = sync.OnceValue(func() *finder { return newFinder(nil) })

func newFinder(credentials []credential) *finder {
	f := &finder{matchers: map[uint16][]matcher{}, names: map[string]string{}}
	for _, c := range credentials {
		if !c.doubtful {
			f.names[c.value] = cmp.Or(f.names[c.value], c.name)
		}
		for _, spelling := range spellings(c.value) {
			for _, second := range []byte{spelling[1], '\n', '\r'} {
				f.add(pair(spelling[0], second), c.matcher(spelling))
			}
		}
	}
	for _, s := range shapes {
		for prefix := range strings.FieldsSeq(s.prefixes) {
			f.addAfter(prefix, s.matcher(prefix))
		}
	}
	f.addAfter(pemStart, matchPrivateKey)
	f.addAfter(markerStart, matchMarker)
	return f
}

func (f *finder) add(start uint16, match matcher) {
	f.starts[start] = true
	f.matchers[start] = append(f.matchers[start], match)
}

// addAfter has match called wherever a prefix stands.
func (f *finder) addAfter(prefix string, match matcher) {
	whole := []byte(prefix)
	f.add(pair(prefix[0], prefix[1]), func(data []byte, at int) ([]Match, bool) {
		if bytes.HasPrefix(data[at:], whole) {
			return match(data, at)
		}
		return nil, bytes.HasPrefix(whole, data[at:])
	})
}

// find also returns how much of data is settled: no more data could change what is found there.
func (f *finder) find(data []byte) (found []Match, settled int) {
	settled = len(data)
	if len(data) > 0 && f.canStart(data[len(data)-1]) {
		settled--
	}
	endsLine := bytes.HasSuffix(data, []byte("\n"))
	for at := 0; at+1 < len(data); at++ {
		start := pair(data[at], data[at+1])
		if !f.starts[start] {
			continue
		}
		for _, match := range f.matchers[start] {
			matches, open := match(data, at)
			// The end of a secret may look like a start, which must not keep a whole line waiting.
			inSecret := len(found) > 0 && at < found[len(found)-1].End
			if open && (!inSecret || !endsLine) {
				settled = min(settled, at)
			}
			found = append(found, matches...)
		}
	}
	for i, m := range found {
		if name, isKnown := f.names[m.Value]; isKnown { // such as a private key, whose lines only its shape can find
			found[i].Class, found[i].Kind = Known, name
		}
	}
	slices.SortStableFunc(found, func(a, b Match) int { return a.Start - b.Start })
	return found, settled
}

func (f *finder) canStart(b byte) bool {
	return slices.Contains(f.starts[pair(b, 0):int(pair(b, 0xff))+1], true)
}

// matcher matches one spelling of the credential, also across line breaks, which base64 and terminals put in.
func (c credential) matcher(spelling string) matcher {
	class := Known
	if c.doubtful {
		class = Doubtful
	}
	return func(data []byte, at int) ([]Match, bool) {
		const mostBreaks, unlikely = len("\r\n"), 8
		end, breaks := at, 0
		for matched := 0; matched < len(spelling); end++ {
			switch {
			case end == len(data): // a whole line does not wait for the next because of its last few letters
				return nil, breaks == 0 || matched >= unlikely
			case data[end] == spelling[matched]:
				matched++
				breaks = 0
			case isIn("\r\n", data[end]) && breaks < mostBreaks:
				breaks++
			default:
				return nil, false
			}
		}
		return []Match{{Start: at, End: end, Class: class, Kind: c.name, Value: c.value}}, false
	}
}
