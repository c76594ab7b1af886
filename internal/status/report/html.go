package report

import (
	_ "embed"
	"html/template"
	"io"
	"strings"

	"autobuild/internal/status"
	"autobuild/internal/text"
)

//go:embed page.html
var page string

// pageData is what page.html is filled in from.
type pageData struct {
	*Report
	Graph    graph
	Timeline timeline
	Costs    []cost
}

// HTML writes the report as one page, which runs no script and loads nothing.
func (r *Report) HTML(w io.Writer) error {
	t, err := template.New("").Funcs(template.FuncMap{
		"line":     func(s string) string { return text.Head(text.Line(s), 1000) },
		"evidence": func(s string) string { return strings.Join(text.LastLines(s, EvidenceLines), "\n") },
		"receipt":  status.Lister(status.PlainList).Receipt,
		"brief":    status.Brief,
		"dollars":  text.Dollars,
		"join":     strings.Join,
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, pageData{
		Report:   r,
		Graph:    r.graph(),
		Timeline: r.timeline(),
		Costs:    r.costs(),
	})
}
