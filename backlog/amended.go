package backlog

// amendedKey names the latest amendment of a done task. It lands with that amendment's work, as the status did
// with the first, so its arrival shows after any kind of merge.
const amendedKey = "amended"

// StampAmended returns a task file that names an amendment as its latest.
func StampAmended(data []byte, amendment string) ([]byte, error) {
	return SetKey(data, amendedKey, amendment)
}

// Awaits reports whether the task's work has landed, and an amendment of that has yet to. "" is no amendment.
func (t *Task) Awaits(amendment string) bool {
	hasLanded := t.Status == Done && !t.ClosedByHand()
	return hasLanded && amendment != "" && t.Amended != amendment
}
