package main

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/alecthomas/kong"
	"github.com/google/shlex"
)

var updateDocs = flag.Bool("update-docs", false, "rewrite the command reference and the man page")

// A command's Help method returns any detail, then this heading, then indented lines of shell.
var exampleHeading = regexp.MustCompile(`(?m)^Examples?:\n\n`)

// entry is a command, as the reference shows it.
type entry struct {
	Name, Usage, Help, Detail string
	Examples                  []string
	Inputs                    []input
}

// input is an argument or a flag.
type input struct{ Name, Help string }

type group struct {
	Title    string
	Commands []entry
}

func parser(t *testing.T) *kong.Kong {
	t.Helper()
	k, err := newParser(&cli{})
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func describe(node *kong.Node) entry {
	e := entry{Name: strings.TrimPrefix(node.FullPath(), "autobuild "), Usage: node.FullPath(), Help: node.Help}
	parts := append(exampleHeading.Split(node.Detail, 2), "")
	e.Detail = strings.TrimSpace(parts[0])
	for line := range strings.Lines(parts[1]) {
		e.Examples = append(e.Examples, strings.TrimPrefix(strings.TrimSuffix(line, "\n"), "  "))
	}
	for _, arg := range node.Positional {
		e.Usage += " " + arg.Summary()
		e.Inputs = append(e.Inputs, input{"<" + arg.Name + ">", arg.Help})
	}
	for _, f := range node.Flags {
		if f.Hidden {
			continue
		}
		in := input{f.String(), f.Help}
		if f.Enum != "" {
			in.Name = strings.TrimSuffix(in.Name, f.FormatPlaceHolder()) + strings.Join(f.EnumSlice(), "|")
		}
		if f.HasDefault && !strings.Contains(in.Name, `"`) {
			in.Help += " Default: " + f.Default + "."
		}
		e.Inputs = append(e.Inputs, in)
	}
	if len(e.Inputs) > len(node.Positional) {
		e.Usage += " [flags]"
	}
	return e
}

// groups lists the commands under their headings, those with none last.
func groups(model *kong.Application) (all []group) {
	other := group{Title: "Other"}
	for _, node := range model.Leaves(true) {
		heading := node.ClosestGroup()
		if heading == nil {
			other.Commands = append(other.Commands, describe(node))
			continue
		}
		i := slices.IndexFunc(all, func(g group) bool { return g.Title == heading.Title })
		if i < 0 {
			i = len(all)
			all = append(all, group{Title: heading.Title})
		}
		all[i].Commands = append(all[i].Commands, describe(node))
	}
	return append(all, other)
}

// invocation matches the arguments of autobuild in a line of shell, up to a pipe, a redirection or a comment.
var invocation = regexp.MustCompile(`(?:^|[ (])autobuild((?: +(?:"[^"]*"|'[^']*'|[^\s"'|<>&;#)])+)+)`)

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	t.Parallel()
	for _, node := range parser(t).Model.Leaves(true) {
		e := describe(node)
		shown := false
		for _, match := range invocation.FindAllStringSubmatch(strings.Join(e.Examples, " ; "), -1) {
			args, err := shlex.Split(match[1])
			if err != nil {
				t.Fatal(err)
			}
			if parsed, err := parser(t).Parse(args); err != nil {
				t.Errorf("the example `autobuild%s` does not parse: %v", match[1], err)
			} else if parsed.Selected().FullPath() == node.FullPath() {
				shown = true
			}
		}
		if !shown {
			example := "Example:\n\n  autobuild " + e.Name
			t.Errorf("%s has no example: give it a Help method whose text ends with %q", e.Name, example)
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	escapes := template.FuncMap{
		"anchor": strings.NewReplacer(" ", "-").Replace,
		"cell":   strings.NewReplacer("|", `\|`).Replace,
		"prose":  strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace,
		"roff": strings.NewReplacer(
			`\`, `\e`,
			"-", `\-`,
			"'", `\(aq`,
			"`", `\(ga`,
			`"`, `\(dq`,
			"\n\n", "\n.PP\n\\&",
			"\n", "\n\\&",
		).Replace,
	}
	model := parser(t).Model
	for name, path := range map[string]string{
		"commands.md.tmpl": "docs/reference/commands.md",
		"autobuild.1.tmpl": "packaging/autobuild.1",
	} {
		var page strings.Builder
		layout := template.Must(template.New(name).Funcs(escapes).ParseFiles("testdata/" + name))
		err := layout.Execute(&page, map[string]any{"Root": describe(model.Node), "Groups": groups(model)})
		if err == nil && *updateDocs {
			err = os.WriteFile("../../"+path, []byte(page.String()), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
		if have, _ := os.ReadFile("../../" + path); string(have) != page.String() {
			t.Errorf("%s is stale; regenerate it with: make docs", path)
		}
	}
}
