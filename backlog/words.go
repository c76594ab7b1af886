package backlog

import (
	"slices"
	"strconv"
	"strings"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

// keys are the front matter keys that a task has.
var keys = [...]string{
	"id", "title", "status", "priority", "depends_on", "checks", "touches", "may_change",
	"agent", "model", "timeout_seconds", "imported_from", closedKey, amendedKey,
}

// canonical returns the key that this spelling stands for, or "".
func canonical(key string) string {
	if slices.Contains(keys[:], key) {
		return key
	}
	key = keyval.Fold(key)
	switch key {
	case "id", "title", "status", "priority", "checks", "touches", "agent", "model":
		return key
	case "dependson", "dependencies", "dependency", "depends", "deps", "blockedby":
		return "depends_on"
	case "check":
		return "checks"
	case "maychange":
		return "may_change"
	case "timeoutseconds":
		return "timeout_seconds"
	case "importedfrom":
		return "imported_from"
	case "closedbyhand":
		return closedKey
	}
	return ""
}

// nearMiss returns the key that a folded, unknown one was probably meant to be,
// and whether it is a slip of the fingers rather than another word for it.
func nearMiss(folded string) (key string, misspelt bool) {
	switch folded {
	case "state":
		return "status", false
	case "prio":
		return "priority", false
	case "requires", "needs", "after", "prerequisites":
		return "depends_on", false
	case "timeout", "timeoutsecs", "timeoutminutes":
		return "timeout_seconds", false
	case "touch":
		return "touches", false
	case "mode", "dependents", "dependants", // words in their own right, then Backlog.md's usual keys
		"assignee", "createddate", "updateddate", "labels", "milestone", "references", "parenttaskid", "ordinal":
		return "", false
	}
	if len(folded) > 20 || strings.HasPrefix(folded, "x") {
		return "", false
	}
	nearest, edits := text.Nearest(folded, []string{
		"title", "status", "priority", "dependson", "dependencies", "checks", "touches", "maychange",
		"agent", "model", "timeoutseconds",
	})
	// Two edits make another word of a short one, unless they only swap its letters.
	twoSlips := edits == 2 && (len(nearest) > 7 || sameLetters(folded, nearest))
	if edits == 1 || twoSlips {
		return canonical(nearest), true
	}
	return "", false
}

func sameLetters(a, b string) bool {
	x, y := []byte(a), []byte(b)
	slices.Sort(x)
	slices.Sort(y)
	return slices.Equal(x, y)
}

func example(key string) string {
	switch key {
	case "depends_on":
		return key + ": [task-1, task-2]"
	case "checks":
		return key + `: ["make test"]`
	case "touches", "may_change":
		return key + ": [docs/, Makefile]"
	}
	return key + ": value"
}

func parseStatus(s string) (status Status, known bool) {
	switch keyval.Fold(s) {
	case "todo", "open", "pending", "ready", "new", "notstarted", "claimed", "inprogress", "doing", "wip":
		return Todo, true
	case "done", "complete", "completed", "finished", "closed", "merged":
		return Done, true
	case "draft", "deferred", "hold", "onhold", "held":
		return Draft, true
	case "blocked":
		return Blocked, true
	case "timeout", "timedout":
		return Timeout, true
	case "review", "inreview":
		return Review, true
	case "cancelled", "canceled", "wontdo", "won'tdo", "wontfix", "won'tfix":
		return Cancelled, true
	case "human", "needshuman":
		return Human, true
	}
	return Todo, false
}

func parsePriority(s string) (priority int, known bool) {
	s = strings.ToLower(s)
	if n, err := strconv.Atoi(strings.TrimPrefix(s, "p")); err == nil {
		return n, true
	}
	switch s {
	case "critical", "urgent", "highest":
		return 0, true
	case "high":
		return 1, true
	case "medium", "normal":
		return 2, true
	case "low":
		return 3, true
	case "lowest":
		return 4, true
	}
	return DefaultPriority, s == "none"
}
