package store

// NoChange is the part of a receipt that says why a task was closed with nothing changed.
type NoChange struct {
	Reason      string     `json:"reason"` // the session's own words
	ConfirmedBy Consent    `json:"confirmed_by"`
	Citations   []Citation `json:"citations,omitempty"`
}

// Citation is a place in the project that a second look rests on. autobuild has found it to be as it says.
type Citation struct {
	File   string `json:"file" jsonschema:"A path from the top of the project, with no line number."`
	Quote  string `json:"quote" jsonschema:"A line or two of it, exactly. Empty if it is absent, empty or binary."`
	Absent bool   `json:"absent" jsonschema:"True if the evidence is that this path does not exist."`
}

func (c Citation) String() string {
	switch {
	case c.Absent:
		return c.File + " does not exist"
	case c.Quote == "":
		return c.File + " exists"
	}
	return c.File + ": " + c.Quote
}

// NoChangeConfirmed reports whether a second look, or a person, agrees with the session that found nothing to change.
func (r *Record) NoChangeConfirmed() bool {
	return r.NoChange && r.Verification.NoChange && r.Cleared()
}

// Closes reports whether delivering the record marks its task done and changes nothing else.
func (r *Record) Closes() bool { return r.NoChange && !r.Undo }

// Graded is the receipt of the record's delivery, given what its checks have shown.
func (r *Record) Graded(receipt Receipt) Receipt {
	if !r.Closes() {
		return receipt
	}
	receipt.Grade = Unchanged
	receipt.NoChange = &NoChange{Reason: r.Summary, ConfirmedBy: BySecondLook, Citations: r.Verification.Citations}
	if r.Verification.Approved {
		receipt.NoChange = &NoChange{Reason: r.Summary, ConfirmedBy: ByPerson}
	}
	return receipt
}
