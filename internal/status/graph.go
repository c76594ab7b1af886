package status

import (
	"slices"

	"autobuild/backlog"
	"autobuild/internal/workspace"
)

// Graph is the tasks and their dependencies, as `graph --json` prints it.
type Graph struct {
	Version int    `json:"version"`
	Tasks   []Node `json:"tasks"`
	// CriticalPath is the longest chain of tasks that are not done, first task first.
	CriticalPath []string `json:"critical_path"`
}

// Node is one task of a Graph.
type Node struct {
	ID        string        `json:"id"`
	Title     string        `json:"title"`
	State     backlog.State `json:"state"`
	DependsOn []string      `json:"depends_on"`
	Critical  bool          `json:"critical"`

	Needs  []int `json:"-"` // DependsOn, as positions
	Parent int   `json:"-"` // its deepest dependency, or -1; these form a tree even if there is a cycle
}

// Graph takes time in proportion to the tasks and their dependencies.
func (s *Overview) Graph() *Graph {
	g := &Graph{Version: workspace.JSONVersion, Tasks: make([]Node, len(s.Tasks)), CriticalPath: []string{}}
	all := make([]int, len(s.Tasks))
	for i := range s.Tasks {
		all[i] = i
		g.Tasks[i] = s.node(i)
	}
	order := s.Snapshot.Needs(all...)
	g.findParents(order)
	g.findCriticalPath(order)
	return g
}

func (s *Overview) node(i int) Node {
	row := s.Tasks[i]
	node := Node{ID: row.ID, Title: row.Title, State: row.State, DependsOn: noIDs, Needs: s.Snapshot.Dependencies(i)}
	for _, needed := range node.Needs {
		node.DependsOn = append(node.DependsOn, s.Tasks[needed].ID)
	}
	return node
}

// findParents sets each Parent. In order, a task comes after its dependencies, but for
// one that closes a cycle. That one has no depth yet, so it is never chosen.
func (g *Graph) findParents(order []int) {
	depth := make([]int, len(g.Tasks))
	for _, i := range order {
		parent, deepest := greatest(g.Tasks[i].Needs, depth)
		g.Tasks[i].Parent = parent
		depth[i] = deepest + 1
	}
}

func (g *Graph) findCriticalPath(order []int) {
	length := make([]int, len(g.Tasks)) // of the longest chain of open tasks that ends at each
	before := make([]int, len(g.Tasks)) // the task before each in that chain
	for _, i := range order {
		previous, longest := greatest(g.Tasks[i].Needs, length)
		before[i] = previous
		if g.Tasks[i].State != backlog.StateDone {
			length[i] = longest + 1
		}
	}
	end, _ := greatest(order, length)
	for i := end; i >= 0; i = before[i] {
		g.Tasks[i].Critical = true
		g.CriticalPath = append(g.CriticalPath, g.Tasks[i].ID)
	}
	slices.Reverse(g.CriticalPath)
}

// greatest returns the first of the tasks with the greatest score, and that score. It is -1 if none scores above 0.
func greatest(tasks, scores []int) (task, score int) {
	task = -1
	for _, i := range tasks {
		if scores[i] > score {
			task = i
			score = scores[i]
		}
	}
	return task, score
}
