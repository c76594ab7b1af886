package bench

import (
	"flag"
	"fmt"
	"html"
	"os"
	"strings"
	"testing"
)

var chartPath = flag.String("chart", "", "draw the benchmarks' figures against their targets in this SVG file")

type figure struct {
	label         string
	value, target float64
	unit          string
}

var figures []figure

// score reports a figure that has a target, and redraws the chart.
func score(b *testing.B, label string, value, target float64, unit string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	b.ReportMetric(target, "target")
	figures = append(figures, figure{label: label, value: value, target: target, unit: unit})
	if *chartPath == "" {
		return
	}
	if err := os.WriteFile(*chartPath, []byte(chart(figures)), 0o666); err != nil {
		b.Fatal(err)
	}
}

// The parts of the chart, as formats.
const (
	svgOpen = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 %d" ` +
		`font-family="sans-serif" font-size="13" fill="#1f2328">` + "\n"
	svgBackground = `<rect width="820" height="%d" rx="6" fill="#fff"/>`
	svgHeading    = `<text x="%d" y="22" text-anchor="middle">target (shorter is better)</text>` + "\n"
	svgLabel      = `<text x="%d" y="%d" text-anchor="end">%s</text>`
	svgBar        = `<rect x="%d" y="%d" width="%.0f" height="18" fill="%s"/>`
	svgValue      = `<text x="810" y="%d" text-anchor="end">%.2f of %g %s</text>` + "\n"
	svgTargetLine = `<path d="M%d %dV%d" stroke="#1f2328" stroke-dasharray="4 3"/>` + "\n"
)

// chart draws each figure as a share of its target.
func chart(figures []figure) string {
	const left, scale, top, row = 270, 280, 36, 28
	var svg strings.Builder
	bottom := top + row*len(figures)
	fmt.Fprintf(&svg, svgOpen, bottom+10)
	fmt.Fprintf(&svg, svgBackground, bottom+10)
	fmt.Fprintf(&svg, svgHeading, left+scale)
	for i, f := range figures {
		y := top + row*i
		colour := "#2da44e"
		if f.value > f.target {
			colour = "#d1242f"
		}
		width := max(2, scale*min(f.value/f.target, 1.45))
		fmt.Fprintf(&svg, svgLabel, left-10, y+14, html.EscapeString(f.label))
		fmt.Fprintf(&svg, svgBar, left, y, width, colour)
		fmt.Fprintf(&svg, svgValue, y+14, f.value, f.target, strings.TrimSuffix(f.unit, "x"))
	}
	fmt.Fprintf(&svg, svgTargetLine, left+scale, top-6, bottom)
	svg.WriteString("</svg>\n")
	return svg.String()
}
