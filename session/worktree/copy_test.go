package worktree

import "testing"

func TestCopiedScriptsLeadIntoTheWorktree(t *testing.T) {
	t.Parallel()
	slot := poolAt("/app", "/$pool").PreviewSlot("task")
	for text, want := range map[string]string{
		"/app":                            "/$pool/autobuild-0",
		"#!/app/.venv/bin/python\n":       "#!/$pool/autobuild-0/.venv/bin/python\n",
		"VIRTUAL_ENV='/app'\n/app/src\n":  "VIRTUAL_ENV='/$pool/autobuild-0'\n/$pool/autobuild-0/src\n",
		`{"url": "file:///app"}`:          `{"url": "file:///$pool/autobuild-0"}`,
		"/app:/app/lib":                   "/$pool/autobuild-0:/$pool/autobuild-0/lib",
		"cc -I/app/include ${X:-/app/x}":  "cc -I/$pool/autobuild-0/include ${X:-/$pool/autobuild-0/x}",
		`"first\n/app/second"`:            `"first\n/$pool/autobuild-0/second"`,
		"${ROOT-/app/bin}":                "${ROOT-/$pool/autobuild-0/bin}",
		"file://localhost/app/x":          "file://localhost/$pool/autobuild-0/x",
		"/app/a/../b":                     "/$pool/autobuild-0/a/../b",
		"/app2 /application /app.js /usr": "/app2 /application /app.js /usr",
	} {
		got := string(slot.relocate([]byte(text)))
		if got != want {
			t.Errorf("%q became %q, not %q", text, got, want)
		}
	}
}

func TestOtherPathsThatEndLikeTheCheckoutsStay(t *testing.T) {
	t.Parallel()
	slot := poolAt("/app", "/pool").PreviewSlot("task")
	for _, text := range []string{
		`require("./app")`,
		"../app/index.js",
		`import App from "next/app"`,
		"/usr/src/app/main.py",
		"/opt/-x/app/main.py",
		"https://example.invalid/app/",
	} {
		got := string(slot.relocate([]byte(text)))
		if got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
