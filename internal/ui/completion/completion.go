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
	o := s.next(typed)
	answer := []string{o.kind + "\t" + typed}
	for _, c := range o.choices {
		word := o.prefix + c.Word
		if strings.HasPrefix(word, typed) {
			answer = append(answer, word+"\t"+text.Head(text.Line(c.Help), 120))
		}
	}
	return strings.Join(answer, "\n") + "\n"
}

// split unquotes a line's words, and expands nothing. The last word may be empty, or have a quote still open.
func split(line string) []string {
	const cursor = "\x00" // keeps an empty last word from being dropped
	for _, closingQuote := range []string{"", `"`, `'`} {
		words, err := shlex.Split(line + cursor + closingQuote)
		if err != nil || len(words) == 0 {
			continue
		}
		last, found := strings.CutSuffix(words[len(words)-1], cursor)
		if found && !strings.ContainsAny(last, "\n\t") {
			return append(words[:len(words)-1], last)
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
		isShortName := f.Short != 0 && name == "-"+string(f.Short)
		takesValue := !f.IsBool() && !f.IsCounter()
		if takesValue && (name == "--"+f.Name || isShortName) {
			return f
		}
	}
	return nil
}

// read takes one finished word.
func (s *state) read(word string) {
	switch {
	case s.waiting != nil:
		s.readValue(word)
	case word == "--":
		s.onlyArgs = true
	case strings.HasPrefix(word, "-") && word != "-" && !s.onlyArgs:
		name, value, joined := strings.Cut(word, "=")
		s.waiting = s.flag(name)
		if joined && s.waiting != nil {
			s.readValue(value)
		}
	default:
		s.readCommandOrArg(word)
	}
}

// readValue takes the value of the waiting flag. Only those that decide which tasks there are matter.
func (s *state) readValue(value string) {
	switch s.waiting.Name {
	case "directory":
		s.dir = value
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			s.dir = os.Getenv("HOME") + "/" + rest
		}
	case "set":
		s.overrides = append(s.overrides, value)
	}
	s.waiting = nil
}

func (s *state) readCommandOrArg(word string) {
	for _, child := range s.node.Children {
		if child.Name == word {
			s.node = child
			return
		}
	}
	s.args = append(s.args, word)
}

// The kinds of offer. The shell lists files and folders itself.
const (
	kindWords = "words"
	kindFiles = "files"
	kindDirs  = "dirs"
)

// offer is what could stand where the cursor is.
type offer struct {
	kind    string
	prefix  string // the start of the word, which each choice follows
	choices []Choice
}

// next lists what could stand where typed is.
func (s *state) next(typed string) offer {
	if s.waiting != nil {
		return s.values(s.waiting.Value, typed)
	}
	if strings.HasPrefix(typed, "-") && !s.onlyArgs {
		return s.nextFlag(typed)
	}
	if arg := s.nextArg(); arg != nil {
		o := s.values(arg, typed)
		o.choices = slices.DeleteFunc(o.choices, func(c Choice) bool { return slices.Contains(s.args, c.Word) })
		return o
	}
	o := offer{kind: kindWords}
	for _, child := range s.node.Children {
		if !child.Hidden && len(s.args) == 0 {
			o.choices = append(o.choices, Choice{child.Name, child.Help})
		}
	}
	return o
}

// nextFlag lists the flags or, after "--flag=", the values of that one.
func (s *state) nextFlag(typed string) offer {
	name, value, joined := strings.Cut(typed, "=")
	if f := s.flag(name); joined && f != nil {
		o := s.values(f.Value, value)
		o.prefix = name + "=" + o.prefix
		return o
	}
	o := offer{kind: kindWords}
	for _, f := range s.flags() {
		o.choices = append(o.choices, Choice{"--" + f.Name, f.Help})
	}
	return o
}

// nextArg is the argument that the next word would be, or nil if the command takes no more.
func (s *state) nextArg() *kong.Value {
	args := s.node.Positional
	if len(s.args) < len(args) {
		return args[len(s.args)]
	}
	if len(args) > 0 && args[len(args)-1].IsCumulative() {
		return args[len(args)-1]
	}
	return nil
}

// values lists those of a flag or an argument.
func (s *state) values(v *kong.Value, typed string) offer {
	if v.Enum != "" {
		return offer{kind: kindWords, choices: withoutHelp(v.EnumSlice())}
	}
	switch strings.ToUpper(cmp.Or(v.Tag.PlaceHolder, v.Name)) {
	case "FILE":
		return offer{kind: kindFiles}
	case "DIR":
		return offer{kind: kindDirs}
	case "ID":
		o := offer{kind: kindWords, choices: s.tasks(s.dir, s.overrides)}
		if v.Flag != nil && v.IsSlice() {
			o.prefix = typed[:strings.LastIndex(typed, ",")+1]
		}
		return o
	}
	if v.Name == "set" {
		return overrideValues(typed)
	}
	return offer{kind: kindWords, choices: settingChoices(v.Name)}
}

// overrideValues completes the KEY=VALUE of --set.
func overrideValues(typed string) offer {
	if key, _, hasValue := strings.Cut(typed, "="); hasValue {
		return offer{kind: kindWords, prefix: key + "=", choices: settingChoices(key)}
	}
	o := offer{kind: kindWords}
	for _, setting := range config.Keys() {
		o.choices = append(o.choices, Choice{setting.Name + "=", setting.Description})
	}
	return o
}

func settingChoices(name string) []Choice {
	for _, setting := range config.Keys() {
		if setting.Name == name {
			return withoutHelp(setting.Choices)
		}
	}
	return nil
}

func withoutHelp(words []string) (choices []Choice) {
	for _, word := range words {
		choices = append(choices, Choice{Word: word})
	}
	return choices
}
