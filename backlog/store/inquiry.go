package store

import "slices"

// Inquiry is the question whether a task asks for what its work does to base's tests.
// Its outcome is Accepted for a yes, Rejected for a no or for no valid reply, and Inconclusive if only a person is asked.
type Inquiry struct {
	Verification
	Findings []TestFinding `json:"findings"`
	Evidence string        `json:"evidence,omitempty"` // the hunks, and what base's tests printed
	Quote    string        `json:"quote,omitempty"`    // the task's words that ask for it
}

// OpenInquiry notes a question on the record's work as it is.
func (r *Record) OpenInquiry(findings []TestFinding, evidence string) {
	r.Inquiry = Inquiry{Verification: r.NewVerification(), Findings: findings, Evidence: evidence}
}

// Inquires reports whether the record's inquiry is about its work and its task as they are.
func (r *Record) Inquires() bool {
	return len(r.Inquiry.Findings) > 0 && r.IsSubjectOf(r.Inquiry.Verification)
}

// ApplyConsent marks the findings that the record's inquiry has allowed.
// Consent for a named test holds for as long as the task's text. Any other is too broad to outlast a session.
func (r *Record) ApplyConsent(findings []TestFinding) {
	i := r.Inquiry
	if i.Hash != r.Hash || i.Outcome != Accepted && !i.Approved {
		return
	}
	for n, f := range findings {
		wasAsked := slices.Contains(i.Findings, f)
		switch {
		case !wasAsked, !f.IsNamed() && i.Session != r.Sessions:
		case i.Outcome == Accepted:
			findings[n].AllowedBy, findings[n].Quote = ByTask, i.Quote
		default:
			findings[n].AllowedBy = ByPerson
		}
	}
}
