// Package page writes a report as one HTML file, which runs no script and loads nothing.
package page

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"time"

	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/status/report"
	"autobuild/internal/text"
	"autobuild/reaper/reasons"
)

//go:embed *.html
var templates embed.FS

//go:embed page.css
var style string

// page is what page.html is filled in from.
type page struct {
	*report.Report
	Style     template.CSS
	StyleHash string // by which the page's policy allows that style and no other
	Sections  []section
	Graph     graph
	Timeline  timeline
	Costs     []cost
}

// section is one of the report's lists of entries.
type section struct {
	Title, Note string
	Work        []*work
}

// Write writes the page. It reads the attachments from repo.
func Write(w io.Writer, r *report.Report, repo *git.Repo) error {
	styleSum := sha256.Sum256([]byte(style))
	p := page{
		Report:    r,
		Style:     template.CSS(style),
		StyleHash: base64.StdEncoding.EncodeToString(styleSum[:]),
		Sections:  sections(r),
		Graph:     newGraph(r.Backlog()),
		Timeline:  newTimeline(r.Worked(), r.Made),
		Costs:     costs(r.Worked()),
	}
	var all []*work
	for _, s := range p.Sections {
		all = append(all, s.Work...)
	}
	shareTextRoom(all, textRoom)
	shareDiffRoom(all, diffRoom)
	drawDiffs(all, time.Now().Add(colouringTime))
	if err := readAttachments(repo, all, attachmentRoom); err != nil {
		return err
	}
	return p.write(w)
}

func (p page) write(w io.Writer) error {
	t, err := template.New("page.html").Funcs(template.FuncMap{
		"line":    line,
		"name":    name,
		"webURL":  webURL,
		"receipt": status.Lister(status.PlainList).Receipt,
		"brief":   status.Brief,
		"count":   text.Count,
		"dollars": text.Dollars,
		"join":    strings.Join,
		"isGrave": func(r reasons.Reason) bool { return r.Weight >= reasons.Grave },
		"anchor":  anchor,
	}).ParseFS(templates, "*.html")
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	return cmp.Or(t.Execute(buffered, p), buffered.Flush())
}

// sections leaves out the lists that are empty.
func sections(r *report.Report) (all []section) {
	add := func(title, note string, entries []report.Entry) {
		s := section{Title: title, Note: note}
		for place, e := range entries {
			s.Work = append(s.Work, newWork(e, place))
		}
		if len(entries) > 0 {
			all = append(all, s)
		}
	}
	add("Needs you", "what unblocks most comes first", r.NeedsYou)
	add("In review", "checked, and not yet on base", r.InReview)
	add("Landed", "what needs the closest reading comes first", r.Landed)
	add("Nothing to change", "only marked done", r.Unchanged)
	for _, other := range r.Others() {
		add(other.Title, "", other.Entries)
	}
	return all
}

// anchor is the id of a section.
func anchor(title string) string { return strings.ToLower(text.Slug(title, len(title))) }
