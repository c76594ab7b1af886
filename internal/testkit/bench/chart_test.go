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
	if figures = append(figures, figure{label, value, target, unit}); *chartPath != "" {
		if err := os.WriteFile(*chartPath, []byte(chart(figures)), 0o666); err != nil {
			b.Fatal(err)
		}
	}
}

// chart draws each figure as a share of its target.
func chart(figures []figure) string {
	const left, scale, top, row = 270, 280, 36, 28
	var svg strings.Builder
	bottom := top + row*len(figures)
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 %d" font-family="sans-serif" font-size="13" fill="#1f2328">`+"\n", bottom+10)
	fmt.Fprintf(&svg, `<rect width="820" height="%d" rx="6" fill="#fff"/><text x="%d" y="22" text-anchor="middle">target (shorter is better)</text>`+"\n", bottom+10, left+scale)
	for i, f := range figures {
		y, colour := top+row*i, "#2da44e"
		if f.value > f.target {
			colour = "#d1242f"
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="18" fill="%s"/><text x="810" y="%[2]d" text-anchor="end">%.2[8]f of %[9]g %[10]s</text>`+"\n",
			left-10, y+14, html.EscapeString(f.label), left, y, max(2, scale*min(f.value/f.target, 1.45)), colour, f.value, f.target, strings.TrimSuffix(f.unit, "x"))
	}
	fmt.Fprintf(&svg, `<path d="M%d %dV%d" stroke="#1f2328" stroke-dasharray="4 3"/>`+"\n</svg>\n", left+scale, top-6, bottom)
	return svg.String()
}
