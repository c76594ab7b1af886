package ui

import (
	"autobuild/internal/status/review"
	"autobuild/internal/text"
)

// Review lists the work to read.
func (u *UI) Review(items []*review.Item) {
	for _, it := range items {
		u.print(it.ID + "  " + text.Line(it.Title))
		for _, reason := range it.Reasons {
			u.print("  ! " + reason.Text)
		}
	}
}
