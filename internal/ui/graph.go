package ui

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"autobuild/internal/status"
	"autobuild/internal/text"
)

// Graph prints the tasks as a tree, or for mermaid or dot.
func (u *UI) Graph(g *status.Graph, format string) error {
	w := bufio.NewWriter(u.Out)
	switch format {
	case "mermaid":
		mermaid(w, g)
	case "dot":
		dot(w, g)
	default:
		u.tree(w, g)
	}
	return w.Flush()
}

func nodeTitle(n status.Node) string { return text.Line(text.Head(n.Title, 200)) }

// deepestIndent is the depth below which the lines of a tree move no further right.
const deepestIndent = 16

// tree prints each task once, under its deepest dependency, and names the others.
func (u *UI) tree(w io.Writer, g *status.Graph) {
	if len(g.Tasks) == 0 {
		_, _ = fmt.Fprintln(w, noTasks)
		return
	}
	children := map[int][]int{}
	for i, n := range g.Tasks {
		children[n.Parent] = append(children[n.Parent], i)
	}
	var walk func(parent, depth int, indent string)
	walk = func(parent, depth int, indent string) {
		for k, i := range children[parent] {
			branch, below := treeLines(depth, k == len(children[parent])-1)
			_, _ = fmt.Fprintln(w, indent+branch+u.treeNode(g, g.Tasks[i], depth))
			walk(i, depth+1, indent+below)
		}
	}
	walk(-1, 0, "")
	if len(g.CriticalPath) > 0 {
		length := text.Count(len(g.CriticalPath), "task")
		chain := text.Line(strings.Join(g.CriticalPath, " -> "))
		_, _ = fmt.Fprintf(w, "\nCritical path (%s): %s\n", length, chain)
	}
}

// treeLines gives what is drawn before a task, and before all the tasks below it.
func treeLines(depth int, lastChild bool) (branch, below string) {
	switch {
	case depth == 0:
		return "", ""
	case depth > deepestIndent:
		return "… ", ""
	case lastChild:
		return "└─ ", "   "
	}
	return "├─ ", "│  "
}

// treeNode describes a task, with the dependencies that its place in the tree does not show.
func (u *UI) treeNode(g *status.Graph, n status.Node, depth int) string {
	line := text.Line(n.ID) + "  " + u.paint(stateColour(n.State), string(n.State)) + "  " + nodeTitle(n)
	showsParent := depth > 0 && depth <= deepestIndent
	var others []string
	for _, d := range n.Needs {
		if d != n.Parent || !showsParent {
			others = append(others, g.Tasks[d].ID)
		}
	}
	if len(others) == 0 {
		return line
	}
	note := text.Line(after(others))
	if showsParent {
		note = "also " + note
	}
	return line + "  " + u.paint(faint, "("+note+")")
}

func mermaid(w io.Writer, g *status.Graph) {
	_, _ = fmt.Fprintln(w, "flowchart TD\n  classDef critical stroke-width:3px")
	for i, n := range g.Tasks {
		class := ""
		if n.Critical {
			class = ":::critical"
		}
		id := escapeMermaid(text.Line(n.ID))
		title := escapeMermaid(nodeTitle(n))
		_, _ = fmt.Fprintf(w, "  n%d[\"%s (%s)<br>%s\"]%s\n", i, id, n.State, title, class)
		for _, d := range n.Needs {
			_, _ = fmt.Fprintf(w, "  n%d --> n%d\n", d, i)
		}
	}
}

func escapeMermaid(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -,.", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

func dot(w io.Writer, g *status.Graph) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	_, _ = fmt.Fprintln(w, "digraph tasks {\n  node [shape=box];")
	for i, n := range g.Tasks {
		style := ""
		if n.Critical {
			style = ", penwidth=3"
		}
		id := escape(text.Line(n.ID))
		title := escape(nodeTitle(n))
		_, _ = fmt.Fprintf(w, "  n%d [label=\"%s (%s)\\n%s\"%s];\n", i, id, n.State, title, style)
		for _, d := range n.Needs {
			_, _ = fmt.Fprintf(w, "  n%d -> n%d;\n", d, i)
		}
	}
	_, _ = fmt.Fprintln(w, "}")
}
