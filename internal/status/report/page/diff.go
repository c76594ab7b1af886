package page

import (
	"fmt"
	"slices"
	"strings"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/status/review"
	"autobuild/reaper/reasons"
)

const (
	diffRoom  = 4 << 20 // for all the diffs of a page, in bytes as weigh guesses them
	headRoom  = 600     // of that, for the heading of a file
	lockRoom  = 10_000  // and for a lock file that no reason points at
	longest   = 2000    // bytes of one line
	mostOpen  = 8       // files of one change that start unfolded
	firstRows = 120     // of a file, which come before a fold
)

// change is one of a task's landings, or its latest work.
type change struct {
	review.Part
	Heading string         // only if the task has several
	Receipt *store.Receipt // of a landing that was amended
	files   []*file
}

// file is the part of a file's patch that there is room for.
type file struct {
	git.FilePatch
	Suspect bool // a reason points at it
	Open    bool
	Rows    rows
	reason  int   // the index of the first that does
	room    claim // its parts are the hunks
}

// newChanges lists an item's changes, the latest first.
func newChanges(it *review.Item) (changes []*change) {
	reasonOf := firstReasons(it)
	for i, part := range slices.Backward(it.Parts) {
		c := &change{Part: part}
		if len(it.Parts) > 1 {
			c.Heading = changeHeading(i, part)
		}
		if i < len(it.Earlier) && it.Earlier[i].Receipt.Grade != "" {
			c.Receipt = &it.Earlier[i].Receipt
		}
		for _, patch := range part.Files {
			f := newFile(patch)
			f.reason, f.Suspect = reasonOf[patch.Path]
			f.Open = f.Suspect && len(c.files) < mostOpen
			if !f.Suspect && reasons.IsLockFile(f.Path) {
				f.room.want = min(f.room.want, lockRoom)
			}
			c.files = append(c.files, f)
		}
		c.openIfShort()
		changes = append(changes, c)
	}
	return changes
}

// openIfShort spares a second tap where no file stands out and all fit on a screen. The card is still a fold.
func (c *change) openIfShort() {
	const screenful = 60
	lines := 0
	for _, f := range c.files {
		if f.Suspect {
			return
		}
		lines += 1 + f.Added + f.Deleted
	}
	for _, f := range c.files {
		f.Open = lines <= screenful
	}
}

func changeHeading(i int, part review.Part) string {
	which := "The first change"
	if i > 0 {
		which = fmt.Sprint("Amendment ", i)
	}
	if part.Landed {
		return which + ", which landed"
	}
	return which + ", which has not landed"
}

func newFile(patch git.FilePatch) *file {
	f := &file{FilePatch: patch, room: claim{want: headRoom}}
	for _, hunk := range patch.Hunks {
		room := &claim{}
		for _, line := range hunk.Lines {
			room.want += weigh(line)
		}
		f.room.add(room)
	}
	return f
}

// weigh guesses how much HTML a line takes, before the work of colouring it.
func weigh(line git.PatchLine) int { return 40 + 2*min(len(line.Text), longest) }

// firstReasons gives the index of the weightiest reason that points at each file.
func firstReasons(it *review.Item) map[string]int {
	byPath := map[string]int{}
	for i, reason := range slices.Backward(it.Reasons) {
		for _, path := range reason.Files {
			byPath[path] = i
		}
	}
	return byPath
}

// shareDiffRoom serves the suspect files first. It shares by task, then by reason, then by file, then by hunk.
func shareDiffRoom(all []*work, room int) {
	var suspects, others claim
	for _, w := range all {
		byReason := make([]claim, len(w.Reasons))
		var suspect, other claim
		for _, c := range w.Changes {
			for _, f := range c.files {
				if f.Suspect {
					byReason[f.reason].add(&f.room)
				} else {
					other.add(&f.room)
				}
			}
		}
		for i := range byReason {
			suspect.add(&byReason[i])
		}
		suspects.add(&suspect)
		others.add(&other)
	}
	suspects.grant(room - min(others.want, room/4))
	others.grant(room - suspects.got)
}

// Listed are the files that there is room to name.
func (c *change) Listed() []*file {
	return slices.DeleteFunc(slices.Clone(c.files), func(f *file) bool { return f.room.got < headRoom })
}

// Unlisted counts the others.
func (c *change) Unlisted() int { return len(c.files) - len(c.Listed()) }

// What says what happened to the file, apart from its lines.
func (f *file) What() string {
	var facts []string
	switch {
	case f.Old.Mode == "" && f.New.Mode != "":
		facts = append(facts, "new")
	case f.New.Mode == "" && f.Old.Mode != "":
		facts = append(facts, "deleted")
	case f.OldPath != "":
		facts = append(facts, "renamed from "+name(f.OldPath))
	}
	if kind := kindsByMode[f.New.Mode]; kind != "" && f.New.Mode != f.Old.Mode {
		facts = append(facts, kind)
	}
	if kind := kindsByMode[f.Old.Mode]; kind != "" && f.New.Mode == git.ModeFile {
		facts = append(facts, "no longer "+kind)
	}
	if f.Binary {
		facts = append(facts, "binary or very large")
	}
	return strings.Join(facts, ", ")
}

var kindsByMode = map[string]string{
	git.ModeProgram:   "executable",
	git.ModeLink:      "a symbolic link",
	git.ModeSubmodule: "a submodule",
}
