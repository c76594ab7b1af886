package live

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"autobuild/internal/ui/tui"
)

// segment is a part of a bar.
type segment struct {
	share  float64 // of 1
	colour ansi.Attr
}

// bar draws shares of a whole. Only the first is thick, so it reads without colour.
func bar(width int, segments ...segment) (line string) {
	drawn := 0
	sum := 0.0
	for i, s := range segments {
		stroke := "─"
		if i == 0 {
			stroke = "━"
		}
		sum += s.share
		end := min(width, int(sum*float64(width)+0.5))
		length := max(0, end-drawn)
		line += tui.Paint(s.colour, strings.Repeat(stroke, length))
		drawn += length
	}
	return line + tui.Paint(tui.Faint, strings.Repeat("─", width-drawn))
}
