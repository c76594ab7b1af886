package backlog

import "cmp"

// closedKey marks a status that a person gave a task, with their note. It is in the
// file, as the status is, so that it holds in every clone and after any kind of merge.
const closedKey = "closed_by_hand"

// ClosedByHand reports whether the task is done because a person said so, and not because its work landed.
func (t *Task) ClosedByHand() bool { return t.Status == Done && t.ClosingNote != "" }

// Close is Stamp for a status that a person gives a task. It also writes down that they did, and why.
func Close(data []byte, status, note string) ([]byte, error) {
	stamped, err := Stamp(data, status)
	if err != nil {
		return nil, err
	}
	return SetKey(stamped, closedKey, cmp.Or(note, "no reason given"))
}
