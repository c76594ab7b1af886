package secret

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

const mask = "[secret]"

// Mask hides every secret in s.
func Mask(s string) string {
	data := []byte(s)
	found := Find(data)
	if len(found) == 0 {
		return s
	}
	return string(masked(data, found))
}

func masked(data []byte, found []Match) []byte {
	found = slices.DeleteFunc(found, isShown(data))
	return replace(data, found, func(Match) string { return mask })
}

// isShown tells which matches in data are left as they are.
func isShown(data []byte) func(Match) bool {
	return func(m Match) bool { return m.Class == Removed || isInName(data, m) || isHeld(m) }
}

// replace puts something else in place of each match. Of those that overlap, the first stands for all.
func replace(data []byte, found []Match, with func(Match) string) []byte {
	if len(found) == 0 {
		return data
	}
	var out []byte
	done := 0
	for _, m := range found {
		if m.Start >= done {
			out = append(out, data[done:m.Start]...)
			out = append(out, with(m)...)
		}
		done = max(done, m.End)
	}
	return append(out, data[done:]...)
}

// A marker is markerStart, the credential's name and "]". It is fit for a file's name, or a string in any language.
const (
	markerStart    = "[autobuild-removed:"
	markerAlphabet = urlSafe + ". "
)

// Remove puts a marker, which Find also finds, in place of each credential's value that unwanted picks.
func Remove(data []byte, unwanted func(Match) bool) []byte {
	found := slices.DeleteFunc(Find(data), func(m Match) bool { return m.Class != Known || !unwanted(m) })
	harmless := func(r rune) rune {
		if !strings.ContainsRune(markerAlphabet, r) {
			return '_'
		}
		return r
	}
	return replace(data, found, func(m Match) string { return markerStart + strings.Map(harmless, m.Kind) + "]" })
}

func matchMarker(data []byte, at int) (found []Match, open bool) {
	start := at + len(markerStart)
	end := endOfRun(data, start, markerAlphabet, longestToken)
	if end == start || !bytes.HasPrefix(data[end:], []byte("]")) {
		return nil, end == len(data)
	}
	marker := string(data[at : end+1])
	return []Match{{Start: at, End: end + 1, Class: Removed, Kind: string(data[start:end]), Value: marker}}, false
}

// Stream is a writer that finds secrets, however they are split between writes.
type Stream struct {
	// Each is given the text piece by piece, with the secrets in that piece.
	Each func(piece []byte, found []Match) error
	held []byte
}

// Masking is a Stream that copies to w, with the secrets masked.
func Masking(w io.Writer) *Stream {
	return &Stream{Each: func(piece []byte, found []Match) error {
		_, err := w.Write(masked(piece, found))
		return err
	}}
}

func (s *Stream) Write(p []byte) (int, error) {
	Refresh()
	s.held = append(s.held, p...)
	found, settled := currentFinder().find(s.held)
	for len(found) > 0 && slices.MaxFunc(found, byEnd).End > settled {
		settled = min(settled, found[len(found)-1].Start)
		found = found[:len(found)-1]
	}
	if settled == 0 {
		return len(p), nil
	}
	err := s.Each(s.held[:settled], found)
	s.held = append(s.held[:0], s.held[settled:]...)
	return len(p), err
}

func byEnd(a, b Match) int { return a.End - b.End }

// Close passes on what was held back as the possible start of a secret.
func (s *Stream) Close() error {
	rest := s.held
	s.held = nil
	if len(rest) == 0 {
		return nil
	}
	return s.Each(rest, Find(rest))
}
