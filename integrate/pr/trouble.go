package pr

import (
	"autobuild/backlog/store"
	"autobuild/integrate/forge"
)

// noteTrouble records what is wrong with a pull request that no session can put right, so that the report can say it.
func (s *syncRound) noteTrouble(w *trackedPR) error {
	r := w.record
	reason := ""
	if why := w.trouble(); why != "" {
		reason = r.PR.URL + " " + why
	}
	if s.p.Config.PRAutoMerge || r.Reason == reason { // autoMerge says what each one waits for
		return nil
	}
	r.Reason = reason
	return s.p.Append(r, store.Verdict)
}

func (f facts) trouble() string {
	switch {
	case f.inherited:
		return inheritedFailure
	case f.ci == forge.CIFailed:
		return failsChecks
	case f.vetoed:
		return waitsForReviewer
	}
	return ""
}
