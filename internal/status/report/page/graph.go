package page

import (
	"fmt"

	"autobuild/internal/status"
)

// The sizes of the graph, in pixels.
const (
	nodeWidth  = 158
	nodeHeight = 40
	columnStep = 194
	rowStep    = 50
)

type node struct {
	status.Row
	X, Y int
}

type graph struct {
	Width, Height int
	Nodes         []node
	Edges         []string     // SVG paths
	Loose         []status.Row // with no edges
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

// newGraph puts each task one column right of its last dependency, and as level
// with it as there is room for.
func newGraph(s *status.Overview) graph {
	tasks, snapshot := s.Tasks, s.Snapshot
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
	for i, task := range tasks {
		if !linked[i] {
			g.Loose = append(g.Loose, task)
		}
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
