package main

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// browse opens a page in headless Chromium, which can reach no host but loopback.
func browse(t *testing.T, w *world.World, page string, args ...string) string {
	t.Helper()
	w.Write("../page.html", page)
	argv := append([]string{
		tools.Path(t, "chromium"),
		"--headless",
		"--disable-gpu",
		"--disable-quic",
		"--no-first-run",
		"--disable-background-networking",
		"--disable-component-update",
		"--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--hide-scrollbars",
		"--user-data-dir=" + w.Root + "/browser",
	}, args...)
	if os.Geteuid() == 0 {
		argv = append(argv, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), world.Patience)
	defer cancel()
	// Its sockets need a short path, which the world's TMPDIR is not.
	env := []string{"HOME=" + w.Root + "/home", "PATH=" + os.Getenv("PATH"), w.Owner.Env()}
	out, err := proc.Output(ctx, proc.Cmd{Argv: append(argv, "file://"+w.Root+"/page.html"), Env: env})
	w.Must(err)
	return string(out)
}

// pageWithMarkup is the page of a night in which every text is markup that would fetch from an address.
func pageWithMarkup(t *testing.T, w *world.World, address string) string {
	t.Helper()
	markup := `</style></title></svg></pre><script>top.ran++</script><img src=` + address + ` onerror=top.ran++>`
	long := strings.Repeat("unbroken", 40)
	var shot bytes.Buffer
	w.Must(png.Encode(&shot, image.NewGray(image.Rect(0, 0, 1280, 20))))
	w.Write("../evidence/shot.png", shot.String())
	w.Write("../evidence/drawing.svg", `<svg xmlns="http://www.w3.org/2000/svg"><image href="`+address+`"/></svg>`)
	w.Write("../evidence/page.html", markup+long)
	w.Write("../markup", markup+"\n"+long+"\n")
	w.Config("max_repairs: 0", `checks: ['if [ -e broken ]; then cat "$WORLD/markup"; false; fi']`)
	script := `cp "$WORLD/markup" '<img src=x>.html'; write auth/` + long[:200] + `.py; ` +
		`summary='` + markup + long + `'; mkdir -p "$DIR/evidence"; cp "$WORLD"/evidence/* "$DIR/evidence"; cost=1`
	w.Write("tasks/a.md", "---\ntitle: '"+markup+long+"'\n---\n$ "+script+"\n")
	w.Task("red", "write broken", "depends_on: [a]")
	w.Task("later", "", "depends_on: [red]")
	w.Commit()
	w.Run(3, "run")
	return w.Run(0, "report", "--format=html")
}

// measurePage stands outside the frames, since the page allows no script.
const measurePage = `<script>
var ran = 0
onload = () => {
	const frames = [...document.querySelectorAll('iframe')].map(frame => {
		const page = frame.contentDocument
		page.querySelectorAll('details').forEach(fold => fold.open = true)
		const overflow = element => element.scrollWidth - element.clientWidth
		const boxes = page.querySelectorAll('html, .work, .files')
		return {
			Overflow: Math.max(...[...boxes].map(overflow)),
			Background: getComputedStyle(page.body).backgroundColor,
			Images: [...page.images].map(image => image.naturalWidth),
			Active: page.querySelectorAll('script, iframe, object, embed, link, form, image').length,
		}
	})
	document.body.textContent = 'measured ' + JSON.stringify({Ran: ran, Frames: frames})
}
</script>`

func TestPageInABrowser(t *testing.T) {
	t.Parallel()
	var requests sync.Map
	listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests.Store(r.URL.Path, true)
	}))
	defer listener.Close()
	w := world.NewIn(t, t.TempDir(), world.FastBinary(t))
	page := pageWithMarkup(t, w, listener.URL+"/from-the-page")
	inOrder(t, page, "Needs you", "autobuild retry red", "Landed", `class="reason`, "Not shown", "Grade:",
		`class="file suspect" open`, `<ins data-n="1">`, "own evidence", "autobuild undo a", "waiting on red")
	frame := func(scheme, page string) string {
		source := html.EscapeString(page)
		return `<iframe width="360" style="color-scheme: ` + scheme + `" srcdoc="` + source + `"></iframe>`
	}
	// Escaping must do without the policy, and the policy without escaping.
	noPolicy := strings.Replace(page, "Content-Security-Policy", "none", 1)
	unescaped := page + w.Read("../markup")
	dom := browse(t, w, `<!doctype html>`+measurePage+`<img src="`+listener.URL+`/from-the-test">`+
		frame("light", page)+frame("dark", noPolicy)+frame("light", unescaped), "--dump-dom")

	var got struct {
		Ran    int
		Frames []struct {
			Overflow, Active int
			Background       string
			Images           []int
		}
	}
	measured := regexp.MustCompile(`measured (\{.*\})</body>`).FindStringSubmatch(dom)
	if measured == nil {
		t.Fatalf("nothing was measured:\n%.2000s", dom)
	}
	w.Must(json.Unmarshal([]byte(measured[1]), &got))
	for i, background := range []string{"rgb(245, 246, 248)", "rgb(14, 17, 22)"} {
		f := got.Frames[i]
		if f.Overflow > 0 || f.Active > 0 || f.Background != background || !slices.Equal(f.Images, []int{1280}) {
			t.Errorf("frame %d: %+v", i, f)
		}
	}
	_, heard := requests.Load("/from-the-test")
	_, fetched := requests.Load("/from-the-page")
	if got.Ran > 0 || fetched || !heard {
		t.Errorf("%d scripts ran; the listener heard the page: %t, and the test: %t", got.Ran, fetched, heard)
	}
}
