package pr

import (
	"encoding/hex"
	"encoding/json"
	"strings"

	"autobuild/backlog/store"
)

// All that we write on a forge starts with a mark, which its pages do not show.
const (
	markStart = "<!-- autobuild "
	markEnd   = " -->\n"
	factsEnd  = "<!-- end of autobuild's facts -->"
)

// mark is what a clone with no records needs to know. People can edit it, so it is never evidence.
type mark struct {
	Version  int      `json:"version"`
	Work     string   `json:"work"`
	Fork     string   `json:"fork,omitempty"`
	Attempts int      `json:"attempts,omitempty"`
	CostUSD  float64  `json:"cost_usd,omitempty"`
	Reasons  []string `json:"reasons,omitempty"` // see store.PR
	Seen     []string `json:"seen,omitempty"`
}

func (m mark) String() string {
	m.Version = store.Version
	data, _ := json.Marshal(m) // its fields came from a record, which is JSON too
	return markStart + string(data) + markEnd
}

// readMark gives the zero mark if body has none.
func readMark(body string) (m mark) {
	_, rest, _ := strings.Cut(body, markStart)
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&m) // a damaged mark only says less
	return m
}

// isCommitID reports whether text from a forge has the form of a commit's id, and so is safe to give to git.
func isCommitID(s string) bool {
	_, err := hex.DecodeString(s)
	return err == nil && len(s) >= 40
}

// withFacts replaces the facts in a body, unless a person has taken them out.
func withFacts(body, facts string) string {
	before, rest, _ := strings.Cut(body, markStart)
	if _, after, found := strings.Cut(rest, factsEnd); found {
		return before + facts + after
	}
	return body
}
