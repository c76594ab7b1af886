package review

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/git"
	"autobuild/internal/syntax"
	"autobuild/internal/text"
)

// How many lines of each item's patch are printed.
const (
	BriefPatch = 200
	WholePatch = math.MaxInt
)

// Entry is an item as `review --json` prints it.
type Entry struct {
	*Item
	Body     string   `json:"body"`
	Criteria []string `json:"criteria"`
	Actions  []Action `json:"actions"`
	Patch    string   `json:"patch"`
	Omitted  int      `json:"patch_lines_omitted,omitempty"`
}

// ForScripts gives each item at most so many lines of its patch.
func ForScripts(items []*Item, lines int) []Entry {
	entries := make([]Entry, len(items))
	for i, it := range items {
		entries[i] = Entry{Item: it, Body: it.Body, Criteria: backlog.Criteria(it.Body), Actions: it.Actions()}
		entries[i].Patch, entries[i].Omitted = it.Patch(lines)
	}
	return entries
}

// Patch gives the first lines of the work as a unified diff with its secrets masked, and counts the rest.
// It is not yet safe for a terminal.
func (it *Item) Patch(lines int) (patch string, omitted int) {
	var all []string
	for i, part := range it.Parts {
		if len(it.Parts) > 1 {
			all = append(all, fmt.Sprintf("# change %d of %d, up to %s", i+1, len(it.Parts), git.Short(part.To)))
		}
		for _, f := range part.Files {
			all = append(all, fileHeader(f)...)
			for _, hunk := range f.Hunks {
				all = append(all, hunkLines(hunk)...)
			}
		}
	}
	if len(all) == 0 {
		return "", 0
	}
	shown := all[:min(len(all), lines)]
	return text.Redact(strings.Join(shown, "\n") + "\n"), len(all) - len(shown)
}

func fileHeader(f git.FilePatch) []string {
	name := func(side, path string, file git.Entry) string {
		if file == (git.Entry{}) {
			return "/dev/null"
		}
		return side + syntax.Visible(path)
	}
	header := []string{"--- " + name("a/", cmp.Or(f.OldPath, f.Path), f.Old), "+++ " + name("b/", f.Path, f.New)}
	for _, note := range FileNotes(f) {
		header = append(header, "# "+note)
	}
	return header
}

func hunkLines(hunk git.Hunk) []string {
	lines := make([]string, 1, 1+len(hunk.Lines))
	var before, after int
	for _, line := range hunk.Lines {
		lines = append(lines, string(line.Sign)+line.Text)
		if line.Unended {
			lines = append(lines, `\ No newline at end of file`)
		}
		if line.Sign != '+' {
			before++
		}
		if line.Sign != '-' {
			after++
		}
	}
	position := fmt.Sprintf("@@ -%d,%d +%d,%d @@ ", hunk.OldStart, before, hunk.NewStart, after)
	lines[0] = strings.TrimSpace(position + hunk.Section)
	return lines
}

var modeNames = map[string]string{
	git.ModeFile:      "an ordinary file",
	git.ModeProgram:   "executable",
	git.ModeLink:      "a symbolic link",
	git.ModeSubmodule: "a submodule",
}

// FileNotes says what a file's lines do not show.
func FileNotes(f git.FilePatch) (notes []string) {
	if f.OldPath != "" {
		notes = append(notes, "Renamed from "+syntax.Visible(f.OldPath))
	}
	was, is := modeNames[f.Old.Mode], modeNames[f.New.Mode]
	switch {
	case was != "" && is != "" && was != is:
		notes = append(notes, "Now "+is+"; it was "+was+".")
	case is != "" && f.New.Mode != git.ModeFile && (was == "" || f.New.Mode != git.ModeProgram):
		notes = append(notes, "It is "+is+".")
	}
	switch {
	case f.Binary:
		notes = append(notes, "Not shown: it is binary, or too large to show.")
	case len(f.Hunks) == 0 && len(notes) == 0:
		notes = append(notes, "It is empty.")
	}
	return notes
}
