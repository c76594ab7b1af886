// Package reasons finds the facts that tell a person how closely to read a piece of work. It does no I/O.
//
// Find reads the task (request.go) and the diff (files.go, edits.go), and runs each rule on them. A rule calls note.
// To add one that looks at a single line, add a row to signs. For a way to admit a gap, add one to admissions.
package reasons

import (
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/text"
)

// Kind is a reason's name in JSON and in hold_for_review.
type Kind string

// The kinds of reason.
const (
	Unmet       Kind = "unmet"       // the agent admits that something is missing, or the code has a stub
	Assumptions Kind = "assumptions" // the agent decided something that the task left open
	Unchecked   Kind = "unchecked"   // no check ran
	Untested    Kind = "untested"    // code changed, and no test shows that the task was done
	Tests       Kind = "tests"       // base's tests were edited or removed
	Outside     Kind = "outside"     // files outside the task's touches, or far from what it names
	Sensitive   Kind = "sensitive"   // a sensitive path, or code that can do harm wherever it is
	Dependency  Kind = "dependency"  // a new dependency
	Size        Kind = "size"        // many lines of code
	Unusual     Kind = "unusual"     // what a diff shows badly, such as a binary or an invisible character
	Troubled    Kind = "troubled"    // a flaky check, a conflict or several attempts
	Overruled   Kind = "overruled"   // a person let it past a gate
)

// Kinds lists the names of all kinds.
func Kinds() []string {
	return []string{
		string(Unmet), string(Assumptions), string(Unchecked), string(Untested), string(Tests), string(Outside),
		string(Sensitive), string(Dependency), string(Size), string(Unusual), string(Troubled), string(Overruled),
	}
}

// Reason is one fact that calls for a closer reading.
type Reason struct {
	Kind  Kind     `json:"kind"`
	Text  string   `json:"text"`            // one line that is safe to print
	Files []string `json:"files,omitempty"` // where to look

	Weight int `json:"-"` // how far it moves the work up the reading order
}

// The weights of facts, lightest first.
const (
	slight = step * (iota + 1)
	mild
	Notable  // from here, work may be read before the tasks that wait for a person
	moderate // common in honest work, but worth a look
	marked   // costly if it is wrong, though the task asks for it
	serious  // not asked for, but with a likely cause
	Grave    // from here, work is read before anything else
	severe
	alarming // seldom true of honest work
)

const step = 100

// Work is all that reasons are found from.
type Work struct {
	Task    *backlog.Task
	Body    string          // of the task's file
	Record  *store.Record   // nil in a fresh clone
	Receipt *store.Receipt  // nil unless the work has passed the checks
	Files   []git.FilePatch // without task files. A path that an amendment changed again comes twice
	Config  config.Config

	Conflicted bool // a session resolved a conflict
}

// Find lists the reasons, weightiest first.
func Find(w Work) []Reason {
	if w.Record == nil {
		w.Record = &store.Record{}
	}
	s := &search{Work: w, request: readRequest(w.Task, w.Body), files: readFiles(w.Files, w.Config.TestPaths)}
	s.code = s.withRole(code)
	s.findAdmissions()
	s.findSigns()
	s.findLostChecks()
	s.findAreas()
	s.findDependencies()
	s.findWeakerTests()
	s.findCodeInWording()
	s.findStrays()
	s.findUnusualFiles()
	s.findGrade()
	s.findSize()
	s.findHistory()
	return s.reasons()
}

// Weight is how far up the reading order some reasons put their work. The weightiest counts in full. The others only
// break ties, so that no number of lesser facts adds up to a grave one.
func Weight(found []Reason) int {
	most, total := 0, 0
	for _, r := range found {
		most = max(most, r.Weight)
		total += r.Weight
	}
	rest := total - most
	return most + step*rest/(rest+Grave)
}

// search is one call of Find.
type search struct {
	Work
	request request
	files   []*file
	code    []*file // those of the files whose role is code
	facts   []fact

	// These are made when they are first needed.
	addedCode   string
	filesByName map[string]int // how many files gain or lose each name
}

// fact is a reason before it is worded. Those that say the same of several files become one reason.
type fact struct {
	kind   Kind
	weight int
	file   string
	says   string
	detail string // such as a name or a quotation
}

func (s *search) note(kind Kind, weight int, file, says, detail string) {
	s.facts = append(s.facts, fact{kind, weight, file, says, detail})
}

func (s *search) reasons() []Reason {
	slices.SortStableFunc(s.facts, func(a, b fact) int { return b.weight - a.weight })
	var firsts []fact
	files := map[string][]string{}
	seen := map[[2]string]bool{}
	for _, f := range withoutRepeats(s.facts) {
		if _, ok := files[f.says]; !ok {
			firsts = append(firsts, f)
			files[f.says] = nil
		}
		if f.file != "" && !seen[[2]string{f.says, f.file}] {
			seen[[2]string{f.says, f.file}] = true
			files[f.says] = append(files[f.says], f.file)
		}
	}
	found := make([]Reason, len(firsts))
	for i, f := range firsts {
		found[i] = Reason{Kind: f.kind, Text: f.sentence(files[f.says]), Files: files[f.says], Weight: f.weight}
	}
	return found
}

// withoutRepeats drops each fact whose detail a weightier one of its kind has already named in that file.
func withoutRepeats(facts []fact) (kept []fact) {
	weightiest := map[[2]string]fact{}
	for _, f := range facts {
		place := [2]string{string(f.kind), f.file}
		first, known := weightiest[place]
		if !known {
			weightiest[place] = f
		}
		isRepeat := known && f.file != "" && f.detail != "" && strings.Contains(first.says+" "+first.detail, f.detail)
		if !isRepeat {
			kept = append(kept, f)
		}
	}
	return kept
}

func (f fact) sentence(files []string) string {
	safe := func(s string) string { return text.Line(text.Redact(s)) } // before a cut, which could halve a secret
	sentence := safe(f.says)
	if f.detail != "" {
		sentence += ": " + text.Head(safe(f.detail), 100)
	}
	if len(files) == 0 {
		return sentence
	}
	place := text.Tail(safe(files[0]), 60)
	if len(files) > 1 {
		place += " and " + text.Count(len(files)-1, "other")
	}
	return place + ": " + sentence
}

// either chooses between two weights.
func either(isSo bool, ifSo, ifNot int) int {
	if isSo {
		return ifSo
	}
	return ifNot
}
