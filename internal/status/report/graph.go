package report

import (
	"fmt"

	"autobuild/internal/status"
)

// The sizes of the graph, in pixels.
const nodeWidth, nodeHeight, columnStep, rowStep, looseColumns = 158, 40, 194, 50, 5

type node struct {
	status.Row
	X, Y int
}

type graph struct {
	Width, Height int
	Nodes         []node
	Edges         []string // SVG paths
}

// graph puts each task one column right of its last dependency, and as level
// with it as there is room for. Tasks with no edges are packed below.
func (r *Report) graph() (g graph) {
	tasks, b := r.status.Tasks, r.status.Snapshot
	all, linked := make([]int, len(tasks)), make([]bool, len(tasks))
	for i := range tasks {
		all[i] = i
		for _, d := range b.Dependencies(i) {
			linked[i], linked[d] = true, true
		}
	}
	type cell struct{ column, row int }
	at, taken, rows := make([]cell, len(tasks)), map[cell]bool{}, 0
	place := func(i int, c cell) {
		at[i], taken[c], rows = c, true, max(rows, c.row+1)
		g.Nodes = append(g.Nodes, node{tasks[i], c.column * columnStep, c.row * rowStep})
		g.Width, g.Height = max(g.Width, c.column*columnStep+nodeWidth), (rows-1)*rowStep+nodeHeight
	}
	for _, i := range b.Needs(all...) {
		if !linked[i] {
			continue
		}
		c := cell{0, rows}
		for _, d := range b.Dependencies(i) {
			if at[d].column >= c.column {
				c = cell{at[d].column + 1, at[d].row}
			}
		}
		for taken[c] {
			c.row++
		}
		place(i, c)
		for _, d := range b.Dependencies(i) {
			const bend = columnStep - nodeWidth
			x, y := c.column*columnStep, c.row*rowStep+nodeHeight/2
			fromX, fromY := at[d].column*columnStep+nodeWidth, at[d].row*rowStep+nodeHeight/2
			g.Edges = append(g.Edges, fmt.Sprintf("M%d %dH%dC%d %d %d %d %d %d", fromX, fromY, x-bend, x-bend/3, fromY, x-bend*2/3, y, x, y))
		}
	}
	first, n := rows, 0
	for i := range tasks {
		if !linked[i] {
			place(i, cell{n % looseColumns, first + n/looseColumns})
			n++
		}
	}
	return g
}
