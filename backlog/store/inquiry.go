package store

// Inquiry is the question whether a task asks for what its work does to base's tests.
// Its outcome is Accepted for a yes, and Rejected for a no or for no valid reply.
type Inquiry struct {
	Verification
	Findings []TestFinding `json:"findings"`
	Evidence string        `json:"evidence,omitempty"` // the hunks, and what base's tests printed
	Quote    string        `json:"quote,omitempty"`    // the task's words that ask for it
}
