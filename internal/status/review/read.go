package review

import (
	"fmt"
	"slices"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/workspace"
)

// MarkRead remembers that a person has read some items as they were when they were described.
func MarkRead(p *workspace.Project, items ...*Item) error {
	if len(items) == 0 {
		return nil
	}
	marks := map[string]store.Mark{}
	for _, it := range items {
		marks[it.ID] = it.mark
	}
	if err := p.AddMarks(p.Config.BaseBranch, marks); err != nil {
		return err
	}
	for _, it := range items {
		it.Read = true
	}
	return nil
}

// IsAsIn reports whether an item has the same state, record and work as in another look at it.
func (it *Item) IsAsIn(other *Item) bool {
	recordID := func(it *Item) string {
		if it.Record == nil {
			return ""
		}
		return it.Record.ID
	}
	sameSpan := func(a, b Part) bool { return a.Span == b.Span }
	sameWork := slices.EqualFunc(it.Parts, other.Parts, sameSpan)
	return sameWork && it.State == other.State && recordID(it) == recordID(other)
}

func (it *Item) newMark() store.Mark {
	m := store.Mark{Lines: digest(it.Parts), Waited: waitsFor(it.Row)}
	if it.Unreadable == "" && !it.AddedTo {
		m.Checked = checkedAs(it.Row)
	}
	if it.Record != nil {
		m.Sessions = it.Record.Sessions
	}
	return m
}

// isCoveredBy goes by the changed lines. So work that was read on its branch is still read once it has landed.
// No mark outlasts a session, which may have moved those lines, or said something new.
func (it *Item) isCoveredBy(m store.Mark) bool {
	if m.Checked != "" && m.Checked == it.mark.Checked {
		return true
	}
	if it.Record != nil && m.Sessions != it.mark.Sessions {
		return false
	}
	return m.Lines == it.mark.Lines && (it.Stage != Waiting || m.Waited == it.mark.Waited)
}

// checkedAs is the commit of the receipt of work that is on base or in review.
func checkedAs(row status.Row) string {
	stage := stageOf(row)
	if stage == Waiting || stage == Underway || row.Receipt == nil {
		return ""
	}
	return row.Receipt.Commit
}

// waitsFor tells one reason to wait for a person from the next.
func waitsFor(row status.Row) string {
	if stageOf(row) != Waiting {
		return ""
	}
	if row.Record == nil {
		return string(row.State) + " " + row.Task.Hash
	}
	return fmt.Sprint(row.State, " ", row.Cause)
}

// digest stands for the lines that some changes add and delete.
func digest(parts []Part) string {
	var files []git.FilePatch
	for _, part := range parts {
		files = append(files, part.Files...)
	}
	return git.DigestOf(files)
}
