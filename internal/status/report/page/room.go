package page

import (
	"cmp"
	"slices"
)

// claim is a wish for room on the page, in bytes. It is one thing's own, or the sum of its parts'.
type claim struct {
	want, got int
	parts     []*claim
}

// leastShare is the least room that is of any use: a file's name and a few of its lines.
const leastShare = 2000

func (c *claim) add(part *claim) {
	c.parts = append(c.parts, part)
	c.want += part.want
}

// grant shares out some room evenly. What a small part does not need goes to the larger ones,
// so that bulk can cut short only other bulk.
func (c *claim) grant(room int) {
	c.got = min(c.want, room)
	left := c.got
	smallestFirst := slices.Clone(c.parts)
	slices.SortStableFunc(smallestFirst, func(a, b *claim) int { return cmp.Compare(a.want, b.want) })
	for i, part := range smallestFirst {
		share := max(left/(len(smallestFirst)-i), leastShare)
		part.grant(min(share, left))
		left -= part.got
	}
}
