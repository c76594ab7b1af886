package completion

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

type cli struct {
	Directory string   `short:"C" placeholder:"DIR" help:"Where."`
	Set       []string `help:"Override."`
	Run       struct {
		IDs         []string `arg:"" optional:"" name:"id"`
		After       []string `placeholder:"ID"`
		Format      string   `enum:"text,json" default:"text"`
		Force       bool
		Integration string
	} `cmd:"" help:"Run tasks."`
	Read struct {
		File string `arg:""`
	} `cmd:"" help:"Read a file."`
	Retired struct{} `cmd:"" hidden:""`
}

func TestAnswer(t *testing.T) {
	parser, err := kong.New(&cli{})
	if err != nil {
		t.Fatal(err)
	}
	// Each task's help says what the list was asked for with.
	tasks := func(dir string, overrides []string) []Choice {
		help := dir + strings.Join(overrides, "")
		return []Choice{{"a1", help}, {"b 2", help}}
	}
	// In want, a bar stands for a line break and a colon for a tab.
	for line, want := range map[string]string{
		"x":                       "",
		"x r":                     "words:r|run:Run tasks.|read:Read a file.|",
		"x nothing ":              "words:|",
		"x run ":                  "words:|a1:.|b 2:.|",
		"x run a1 --force ":       "words:|b 2:.|",
		"x run 'b ":               "words:b |b 2:.|",
		"x run --fo":              "words:--fo|--format:|--force:|",
		"x run -- --fo":           "words:--fo|",
		"x run --format ":         "words:|text:|json:|",
		"x run --format=j":        "words:--format=j|--format=json:|",
		"x run --after=a1,b":      "words:--after=a1,b|--after=a1,b 2:.|",
		"x run --integration p":   "words:p|pr:|",
		"x --set integration=b":   "words:integration=b|integration=branch:|",
		"x -C /p --set=k=v run a": "words:a|a1:/pk=v|",
		"x -C ":                   "dirs:|",
		"x read no":               "files:no|",
		"x read notes.md ":        "words:|",
	} {
		got := strings.NewReplacer("\n", "|", "\t", ":").Replace(Answer(parser.Model.Node, line, tasks))
		if got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
