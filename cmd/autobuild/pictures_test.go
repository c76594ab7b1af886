package main

import (
	"flag"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/rogpeppe/go-internal/txtar"

	"autobuild/internal/testkit/world"
)

var pictures = flag.String("pictures", "", "remake the pictures of the docs in this `folder`, named by its full path")

// theme is a terminal's colours.
type theme struct{ suffix, background, colours string }

var themes = []theme{
	{"", "#14181f", "--c:#dfe5ec;--c31:#ff7b72;--c32:#56d364;--c33:#e3b341;--c35:#d2a8ff;--c36:#56c8d8"},
	{"-light", "#ffffff", "--c:#1c2128;--c31:#cf222e;--c32:#1a7f37;--c33:#9a6700;--c35:#8250df;--c36:#1b7c83"},
}

// screenPage draws tmux's capture of a screen as a page.
func screenPage(screen string, th theme) string {
	var out strings.Builder
	weight, colour, tint := "", "", ""
	column := 0
	styleOrText := regexp.MustCompile(`\x1b\[([\d;]*)m|[^\x1b\n]+|\n`)
	codes := regexp.MustCompile(`48;2;\d+;\d+;\d+|\d+`)
	for _, m := range styleOrText.FindAllStringSubmatch(strings.TrimSuffix(screen, "\n"), -1) {
		if m[0] == "\n" && column == 0 { // tmux ends a tint only at the next character
			out.WriteString("\n")
			continue
		}
		if m[0] == "\n" { // tmux leaves out the blanks that end a tinted line
			fmt.Fprintf(&out, `<span style="padding:1px 0;%s">%*s</span>`+"\n", tint, max(0, 80-column), "")
			column = 0
			continue
		}
		if m[0][0] != '\x1b' {
			column += ansi.StringWidth(m[0])
			const span = `<span style="padding:1px 0;%s;color:var(--c%s);%s">%s</span>`
			fmt.Fprintf(&out, span, weight, colour, tint, html.EscapeString(m[0]))
			continue
		}
		for _, code := range codes.FindAllString(m[1], -1) {
			switch {
			case code == "0":
				weight, colour, tint = "", "", ""
			case code == "1":
				weight = "font-weight:700"
			case code == "2":
				weight = "-webkit-text-fill-color:color-mix(in srgb,currentcolor 62%,transparent)"
			case code == "39":
				colour = ""
			case code == "49":
				tint = ""
			case strings.HasPrefix(code, "3"):
				colour = code
			case strings.HasPrefix(code, "48"):
				tint = "background:rgb(" + strings.ReplaceAll(code[len("48;2;"):], ";", ",") + ")"
			}
		}
	}
	const pre = `<pre style="margin:0;font:15px/20px 'DejaVu Sans Mono',monospace">`
	body := `<body style="margin:16px;background:` + th.background + ";" + th.colours + `">`
	return `<meta charset="utf-8">` + body + pre + out.String()
}

func shoot(t *testing.T, w *world.World, name, size, page string) {
	browse(t, w, page, "--screenshot="+*pictures+"/"+name+".png", "--window-size="+size)
}

// TestPicturesOfTheMorning photographs the report and the review of the night in testdata/night.txtar.
func TestPicturesOfTheMorning(t *testing.T) {
	if *pictures == "" {
		t.Skip("remake the pictures with: make pictures")
	}
	w := world.New(t)
	night, err := txtar.ParseFile("testdata/night.txtar")
	w.Must(err)
	for _, file := range night.Files {
		w.Write("../"+file.Name, string(file.Data))
	}
	w.Script("scripted", w.Read("../bin/claude"))
	w.Script("claude", w.Read("../agent"))
	w.Config("checks: [python3 -B -m unittest]")
	w.Commit()
	w.Run(3, "run")
	shoot(t, w, "report", "1020,1600", w.Run(0, "report", "--format=html"))
	for _, th := range themes {
		term := openTerminal(t, w, "review"+th.suffix, "read go; COLORTERM=truecolor autobuild review")
		term.tmux("set", "window-style", "bg="+th.background) // which tmux then gives as the terminal's
		term.press("Enter")
		term.shows(`1 of \d+`, `\+ +return True`)
		term.awaitKeys()
		shoot(t, w, "review"+th.suffix, "756,512", screenPage(term.tmux("capture-pane", "-peN"), th))
	}
}

// TestPicturesOfARun photographs a real run of the scripted agent.
func TestPicturesOfARun(t *testing.T) {
	if *pictures == "" {
		t.Skip("remake the pictures with: make pictures")
	}
	w := world.New(t)
	const check = `sleep 1; while [ -e slow ] && [ ! -e "$WORLD/go" ]; do sleep 0.1; done; test ! -e broken`
	w.Config("checks: ['"+check+"']", "run_budget_usd: 25")
	task := func(id, title, needs, work string) {
		script := strings.ReplaceAll("sleep 2\n"+work, "\n", "\n$ ")
		w.Write("tasks/"+id+".md", fmt.Sprintf("---\ntitle: %s\ndepends_on: [%s]\n---\n$ %s\n", title, needs, script))
	}
	task("skeleton", "Serve a health check", "",
		`write go.mod; seq 90 >main.go; seq 40 >main_test.go; cost=0.84 summary="An HTTP server with /healthz."`)
	task("store", "Keep quotes in SQLite", "skeleton",
		`seq 420 >store.go; [ $N = 1 ] && write broken || rm broken; cost=1.31 summary="A store with migrations."`)
	task("auth", "Require an API key", "skeleton",
		`cost=0.37; report NEEDS_HUMAN "Should keys expire, and when?"`)
	task("list", "List quotes by page", "store",
		`write slow; seq 60 >list_test.go; cost=0.96 summary="GET /quotes takes a cursor."`)
	task("search", "Search by author", "store",
		doing("go test ./search")+`await go; seq 130 >search_test.go; cost=1.12 summary="Full-text search."`)
	task("limits", "Limit request rates", "store",
		doing("go vet ./...")+`await go; seq 70 >limits.go; cost=0.68 summary="A token bucket per client."`)
	task("docs", "Write the API guide", "list, search, auth", "")
	w.Commit()
	run := openTerminal(t, w, "run", "autobuild run")
	run.shows(`Running 2`, `go vet`, `go test`, `list .* checking [2-9]`)
	run.press("Tab", "Tab")
	run.shows(`Next: autobuild answer`)
	screen := run.tmux("capture-pane", "-pe")
	w.Mark("go")
	run.shows(`exit 3`)
	for _, th := range themes {
		shoot(t, w, "live"+th.suffix, "756,512", screenPage(screen, th))
	}
}
