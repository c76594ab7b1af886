package store

import "slices"

// Admission is the work and the task as they were when a session last called work with unmet criteria finished.
type Admission struct {
	Fork string `json:"fork"`
	Work string `json:"work"`
	Hash string `json:"hash"`
}

// Unwaived lists the unmet criteria that keep the work from landing.
func (o Output) Unwaived() []string {
	isWaived := func(criterion string) bool { return slices.Contains(o.Waived, criterion) }
	return slices.DeleteFunc(slices.Clone(o.Unmet), isWaived)
}

// keepWord takes over what an agent has said and shown of work that stays, such as a landing that is amended.
func (o *Output) keepWord(of Output) {
	o.Unmet, o.Waived = of.Unmet, of.Waived
	o.Assumptions = of.Assumptions
	o.Attachments, o.Unattached = of.Attachments, of.Unattached
	o.Admission = Admission{}
}
