package main

import (
	"flag"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"autobuild/internal/testkit/world"
)

var pictures = flag.String("pictures", "", "remake the pictures of the docs in this `folder`, named by its full path")

const (
	darkPalette  = "background:#14181f;color:#dfe5ec;--c31:#ff7b72;--c32:#56d364;--c33:#e3b341;--c36:#56c8d8"
	lightPalette = "background:#fff;color:#1c2128;--c31:#cf222e;--c32:#1a7f37;--c33:#9a6700;--c36:#1b7c83"
)

// screenPage draws tmux's capture of a screen as a page.
func screenPage(screen, palette string) string {
	var out strings.Builder
	weight, colour := "", ""
	styleOrText := regexp.MustCompile(`\x1b\[([\d;]*)m|[^\x1b]+`)
	for _, m := range styleOrText.FindAllStringSubmatch(strings.TrimSuffix(screen, "\n"), -1) {
		if m[0][0] != '\x1b' {
			fmt.Fprintf(&out, `<span style="%s;color:var(--c%s)">%s</span>`, weight, colour, html.EscapeString(m[0]))
			continue
		}
		for code := range strings.SplitSeq(m[1], ";") {
			switch {
			case code == "0":
				weight, colour = "", ""
			case code == "1":
				weight = "font-weight:700"
			case code == "2":
				weight = "opacity:.62"
			case strings.HasPrefix(code, "3"):
				colour = code
			}
		}
	}
	const pre = `<pre style="margin:0;font:15px/20px 'DejaVu Sans Mono',monospace">`
	return `<meta charset="utf-8"><body style="margin:16px;` + palette + `">` + pre + out.String()
}

// TestPictures photographs a real run of the scripted agent.
func TestPictures(t *testing.T) {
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
	shoot := func(name, size, page string) {
		browse(t, w, page, "--screenshot="+*pictures+"/"+name+".png", "--window-size="+size)
	}
	shoot("report", "1020,1600", w.Run(0, "report", "--format=html"))
	shoot("live", "756,512", screenPage(screen, darkPalette))
	shoot("live-light", "756,512", screenPage(screen, lightPalette))
}
