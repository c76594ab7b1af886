package store

import "slices"

// Inquiry is the question whether a task asks for what its work does to base's tests.
// Its outcome is Accepted for a yes, Rejected for any other end, and Inconclusive if only a person is asked.
type Inquiry struct {
	Verification
	Findings []TestFinding `json:"findings"`
	Evidence string        `json:"evidence,omitempty"` // the hunks, and what base's tests printed
	Quote    string        `json:"quote,omitempty"`    // the task's words that ask for it
	// Earlier are the findings that earlier inquiries on the same task have allowed.
	Earlier []TestFinding `json:"earlier,omitempty"`
}

// consent is what the inquiry's end allows its findings by, or "".
func (i Inquiry) consent() Consent {
	switch {
	case i.Outcome == Accepted:
		return ByTask
	case i.Approved:
		return ByPerson
	}
	return ""
}

// allowed lists the findings that have consent for the task as it is.
func (r *Record) allowed() []TestFinding {
	i := r.Inquiry
	if i.Hash != r.Hash {
		return nil
	}
	all := slices.Clone(i.Earlier)
	for _, f := range i.Findings {
		f.AllowedBy, f.Quote = i.consent(), i.Quote
		if f.AllowedBy != "" {
			all = append(all, f)
		}
	}
	return all
}

// OpenInquiry notes a question on the record's work as it is.
func (r *Record) OpenInquiry(findings []TestFinding, evidence string) {
	r.Inquiry = Inquiry{Verification: r.NewVerification(), Findings: findings, Evidence: evidence, Earlier: r.allowed()}
}

// Inquires reports whether the record's inquiry is about its work and its task as they are.
func (r *Record) Inquires() bool {
	return len(r.Inquiry.Findings) > 0 && r.IsSubjectOf(r.Inquiry.Verification)
}

// WasRefused reports whether the record's inquiry has said no to just these findings, for the task as it is.
// The work may have changed since, as it does when a repair starts from a newer base.
func (r *Record) WasRefused(findings []TestFinding) bool {
	i := r.Inquiry
	isSameTask := i.Hash == r.Hash && i.Notes == len(r.Notes)
	hasNewWishes := r.Session.For.Cause == ChangesAsked
	return i.Outcome == Rejected && isSameTask && !hasNewWishes && slices.Equal(i.Findings, findings)
}

// ApplyConsent marks the findings that the record's inquiries have allowed. A yes covers all that the work which
// was shown does. After another session it covers only the same findings, in the same versions.
func (r *Record) ApplyConsent(findings []TestFinding) {
	i, allowed := r.Inquiry, r.allowed()
	isSameWork := i.Session == r.Sessions && i.Hash == r.Hash
	for n, f := range findings {
		at := slices.IndexFunc(allowed, func(old TestFinding) bool {
			old.AllowedBy, old.Quote = "", ""
			return old == f
		})
		switch {
		case at >= 0:
			findings[n] = allowed[at]
		case isSameWork && f.AllowedBy == "":
			findings[n].AllowedBy, findings[n].Quote = i.consent(), i.Quote
		}
	}
}
