package report

import (
	"fmt"
	"slices"

	"autobuild/internal/status"
)

// The sizes of the graph, in pixels.
const (
	nodeWidth  = 158
	nodeHeight = 40
	columnStep = 194
	rowStep    = 50
)

// looseColumns is how many tasks with no edges share a row.
const looseColumns = 5

type node struct {
	status.Row
	X, Y int
}

type graph struct {
	Width, Height int
	Nodes         []node
	Edges         []string // SVG paths
}

// cell is a place in the grid that the graph is drawn on.
type cell struct{ column, row int }

func (c cell) x() int { return c.column * columnStep }
func (c cell) y() int { return c.row * rowStep }

// grid is a graph that is being laid out.
type grid struct {
	graph
	tasks []status.Row
	cells []cell // by task
	taken map[cell]bool
	rows  int
}

// graph puts each task one column right of its last dependency, and as level
// with it as there is room for. Tasks with no edges are packed below.
func (r *Report) graph() graph {
	tasks := r.status.Tasks
	snapshot := r.status.Snapshot
	all := make([]int, len(tasks))
	linked := make([]bool, len(tasks))
	for i := range tasks {
		all[i] = i
		for _, d := range snapshot.Dependencies(i) {
			linked[i], linked[d] = true, true
		}
	}
	g := grid{tasks: tasks, cells: make([]cell, len(tasks)), taken: map[cell]bool{}}
	for _, i := range snapshot.Needs(all...) {
		if linked[i] {
			g.placeAfter(i, snapshot.Dependencies(i))
		}
	}
	firstRow := g.rows
	loose := slices.DeleteFunc(all, func(i int) bool { return linked[i] })
	for n, i := range loose {
		g.place(i, cell{column: n % looseColumns, row: firstRow + n/looseColumns})
	}
	return g.graph
}

// placeAfter places a task, and joins it to its dependencies.
func (g *grid) placeAfter(task int, dependencies []int) {
	c := cell{column: 0, row: g.rows}
	for _, d := range dependencies {
		if from := g.cells[d]; from.column >= c.column {
			c = cell{column: from.column + 1, row: from.row}
		}
	}
	for g.taken[c] {
		c.row++
	}
	g.place(task, c)
	for _, d := range dependencies {
		g.Edges = append(g.Edges, edge(g.cells[d], c))
	}
}

func (g *grid) place(task int, c cell) {
	g.cells[task] = c
	g.taken[c] = true
	g.rows = max(g.rows, c.row+1)
	g.Nodes = append(g.Nodes, node{Row: g.tasks[task], X: c.x(), Y: c.y()})
	g.Width = max(g.Width, c.x()+nodeWidth)
	g.Height = max(g.Height, c.y()+nodeHeight)
}

// edge runs level from the right side of one node, and curves to the other in the gap before it.
func edge(from, to cell) string {
	const gap = columnStep - nodeWidth
	startX, startY := from.x()+nodeWidth, from.y()+nodeHeight/2
	endX, endY := to.x(), to.y()+nodeHeight/2
	level := fmt.Sprintf("M%d %dH%d", startX, startY, endX-gap)
	curve := fmt.Sprintf("C%d %d %d %d %d %d", endX-gap/3, startY, endX-gap*2/3, endY, endX, endY)
	return level + curve
}
