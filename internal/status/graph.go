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
	n := len(s.Tasks)
	g := &Graph{Version: workspace.JSONVersion, Tasks: make([]Node, n), CriticalPath: []string{}}
	all, depth, chain, before := make([]int, n), make([]int, n), make([]int, n), make([]int, n)
	for i := range all {
		all[i] = i
	}
	end := -1
	for _, i := range s.Snapshot.Needs(all...) {
		row := s.Tasks[i]
		node := Node{ID: row.ID, Title: row.Title, State: row.State, DependsOn: noIDs, Needs: s.Snapshot.Dependencies(i), Parent: -1}
		deepest, longest := 0, 0
		before[i] = -1
		for _, d := range node.Needs { // one that closes a cycle has no depth yet
			node.DependsOn = append(node.DependsOn, s.Tasks[d].ID)
			if depth[d] > deepest {
				deepest, node.Parent = depth[d], d
			}
			if chain[d] > longest {
				longest, before[i] = chain[d], d
			}
		}
		if g.Tasks[i], depth[i] = node, deepest+1; row.State != backlog.StateDone {
			if chain[i] = longest + 1; end < 0 || chain[i] > chain[end] {
				end = i
			}
		}
	}
	for i := end; i >= 0; i = before[i] {
		g.Tasks[i].Critical, g.CriticalPath = true, append(g.CriticalPath, g.Tasks[i].ID)
	}
	slices.Reverse(g.CriticalPath)
	return g
}
