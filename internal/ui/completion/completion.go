// Package completion answers a shell that asks what could come next on a command line.
//
// It reads the kong model. A value is completed by its enum or else by its name, which is a flag's placeholder or
// an argument's name: ID is a task, FILE a file and DIR a folder. A flag named after a setting takes its choices.
package completion

import (
	"cmp"
	"embed"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/google/shlex"

	"autobuild/internal/config"
	"autobuild/internal/text"
)

// Command is the hidden command that the scripts call, with the line up to the cursor.
const Command = "internal-complete"

//go:embed autobuild.bash autobuild.zsh autobuild.fish
var scripts embed.FS

// Script is what a shell loads.
func Script(shell string) ([]byte, error) { return scripts.ReadFile("autobuild." + shell) }

// Choice is a word that could come next.
type Choice struct{ Word, Help string }

// Tasks lists the tasks of the repository that holds dir, given the overrides of --set.
type Tasks func(dir string, overrides []string) []Choice

// Answer is for the scripts. Its first line is "words", "files" or "dirs", a tab, and the word being typed, without
// its quoting. Each further line is a word that starts with that one, a tab, and its help.
func Answer(root *kong.Node, line string, tasks Tasks) string {
	words := split(line)
	if len(words) < 2 {
		return ""
	}
	typed := words[len(words)-1]
	s := state{node: root, dir: ".", tasks: tasks}
	for _, word := range words[1 : len(words)-1] {
		s.read(word)
	}
	kind, head, choices := s.next(typed)
	answer := []string{kind + "\t" + typed}
	for _, c := range choices {
		if word := head + c.Word; strings.HasPrefix(word, typed) {
			answer = append(answer, word+"\t"+text.Head(text.Line(c.Help), 120))
		}
	}
	return strings.Join(answer, "\n") + "\n"
}

// split unquotes a line's words, and expands nothing. The last word may be empty, or have a quote still open.
func split(line string) []string {
	const cursor = "\x00"
	for _, closer := range []string{"", `"`, `'`} {
		if words, err := shlex.Split(line + cursor + closer); err == nil && len(words) > 0 {
			last, found := strings.CutSuffix(words[len(words)-1], cursor)
			if found && !strings.ContainsAny(last, "\n\t") {
				return append(words[:len(words)-1], last)
			}
		}
	}
	return nil
}

// state is what the finished words have said.
type state struct {
	node      *kong.Node
	args      []string
	waiting   *kong.Flag // for its value
	onlyArgs  bool       // after --
	dir       string
	overrides []string
	tasks     Tasks
}

func (s *state) flags() []*kong.Flag { return slices.Concat(s.node.AllFlags(true)...) }

// flag finds the flag that a word names, if it takes a value.
func (s *state) flag(name string) *kong.Flag {
	for _, f := range s.flags() {
		if (name == "--"+f.Name || f.Short != 0 && name == "-"+string(f.Short)) && !f.IsBool() && !f.IsCounter() {
			return f
		}
	}
	return nil
}

func (s *state) read(word string) {
	switch {
	case s.waiting != nil:
		switch s.waiting.Name {
		case "directory":
			s.dir = word
			if rest, ok := strings.CutPrefix(word, "~/"); ok {
				s.dir = os.Getenv("HOME") + "/" + rest
			}
		case "set":
			s.overrides = append(s.overrides, word)
		}
		s.waiting = nil
	case word == "--":
		s.onlyArgs = true
	case strings.HasPrefix(word, "-") && word != "-" && !s.onlyArgs:
		name, value, joined := strings.Cut(word, "=")
		if s.waiting = s.flag(name); joined && s.waiting != nil {
			s.read(value)
		}
	default:
		if i := slices.IndexFunc(s.node.Children, func(n *kong.Node) bool { return n.Name == word }); i >= 0 {
			s.node = s.node.Children[i]
		} else {
			s.args = append(s.args, word)
		}
	}
}

// next lists what could stand where typed is. Each choice follows head.
func (s *state) next(typed string) (kind, head string, choices []Choice) {
	if s.waiting != nil {
		return s.values(s.waiting.Value, typed)
	}
	if strings.HasPrefix(typed, "-") && !s.onlyArgs {
		if name, value, joined := strings.Cut(typed, "="); joined && s.flag(name) != nil {
			kind, head, choices = s.values(s.flag(name).Value, value)
			return kind, name + "=" + head, choices
		}
		for _, f := range s.flags() {
			choices = append(choices, Choice{"--" + f.Name, f.Help})
		}
		return "words", "", choices
	}
	if args, n := s.node.Positional, len(s.args); n < len(args) || len(args) > 0 && args[len(args)-1].IsCumulative() {
		kind, head, choices = s.values(args[min(n, len(args)-1)], typed)
		return kind, head, slices.DeleteFunc(choices, func(c Choice) bool { return slices.Contains(s.args, c.Word) })
	}
	for _, child := range s.node.Children {
		if !child.Hidden && len(s.args) == 0 {
			choices = append(choices, Choice{child.Name, child.Help})
		}
	}
	return "words", "", choices
}

func (s *state) values(v *kong.Value, typed string) (kind, head string, choices []Choice) {
	switch name := strings.ToUpper(cmp.Or(v.Tag.PlaceHolder, v.Name)); {
	case v.Enum != "":
		choices = bare(v.EnumSlice())
	case name == "FILE":
		return "files", "", nil
	case name == "DIR":
		return "dirs", "", nil
	case name == "ID":
		if v.Flag != nil && v.IsSlice() {
			head = typed[:strings.LastIndex(typed, ",")+1]
		}
		choices = s.tasks(s.dir, s.overrides)
	default:
		key, _, valued := strings.Cut(typed, "=")
		for _, setting := range config.Keys() {
			switch {
			case v.Name == "set" && !valued:
				choices = append(choices, Choice{setting.Name + "=", setting.Description})
			case v.Name == "set" && setting.Name == key:
				head, choices = key+"=", bare(setting.Choices)
			case v.Name == setting.Name:
				choices = bare(setting.Choices)
			}
		}
	}
	return "words", head, choices
}

func bare(words []string) (choices []Choice) {
	for _, word := range words {
		choices = append(choices, Choice{Word: word})
	}
	return choices
}
