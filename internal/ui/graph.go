package ui

import (
	"bufio"
	"fmt"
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

func title(n status.Node) string { return text.Line(text.Head(n.Title, 200)) }

// tree prints each task once, under its deepest dependency, and names the others.
func (u *UI) tree(w *bufio.Writer, g *status.Graph) {
	const deepest = 16 // below this, lines move no further right
	children := map[int][]int{}
	for i, n := range g.Tasks {
		children[n.Parent] = append(children[n.Parent], i)
	}
	var walk func(parent, depth int, indent string)
	walk = func(parent, depth int, indent string) {
		for k, i := range children[parent] {
			n, branch, below, also := g.Tasks[i], "├─ ", "│  ", "also after "
			switch {
			case depth == 0:
				branch, below, also = "", "", "after "
			case depth > deepest:
				branch, below, also = "… ", "", "after "
			case k == len(children[parent])-1:
				branch, below = "└─ ", "   "
			}
			var others []string
			for _, d := range n.Needs {
				if d != parent || depth > deepest {
					others = append(others, g.Tasks[d].ID)
				}
			}
			line := indent + branch + text.Line(n.ID) + "  " + u.outColour.paint(stateColour(n.State), string(n.State)) + "  " + title(n)
			if len(others) > 0 {
				line += "  " + u.outColour.paint(faint, "("+also+text.Line(strings.Join(others, ", "))+")")
			}
			_, _ = fmt.Fprintln(w, line)
			walk(i, depth+1, indent+below)
		}
	}
	walk(-1, 0, "")
	if path := g.CriticalPath; len(path) > 0 {
		_, _ = fmt.Fprintf(w, "\nCritical path (%s): %s\n", text.Count(len(path), "task"), text.Line(strings.Join(path, " -> ")))
	} else if len(g.Tasks) == 0 {
		_, _ = fmt.Fprintln(w, `No tasks yet. Add one with: autobuild add "Title"`)
	}
}

func mermaid(w *bufio.Writer, g *status.Graph) {
	escape := func(s string) string {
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
	_, _ = fmt.Fprintln(w, "flowchart TD\n  classDef critical stroke-width:3px")
	for i, n := range g.Tasks {
		class := ""
		if n.Critical {
			class = ":::critical"
		}
		_, _ = fmt.Fprintf(w, "  n%d[\"%s (%s)<br>%s\"]%s\n", i, escape(text.Line(n.ID)), n.State, escape(title(n)), class)
		for _, d := range n.Needs {
			_, _ = fmt.Fprintf(w, "  n%d --> n%d\n", d, i)
		}
	}
}

func dot(w *bufio.Writer, g *status.Graph) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	_, _ = fmt.Fprintln(w, "digraph tasks {\n  node [shape=box];")
	for i, n := range g.Tasks {
		style := ""
		if n.Critical {
			style = ", penwidth=3"
		}
		_, _ = fmt.Fprintf(w, "  n%d [label=\"%s (%s)\\n%s\"%s];\n", i, escape(text.Line(n.ID)), n.State, escape(title(n)), style)
		for _, d := range n.Needs {
			_, _ = fmt.Fprintf(w, "  n%d -> n%d;\n", d, i)
		}
	}
	_, _ = fmt.Fprintln(w, "}")
}
