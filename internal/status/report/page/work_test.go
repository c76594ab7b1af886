package page

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/gif"
	"image/png"
	"strings"
	"testing"
	"time"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/status/report"
	"autobuild/internal/status/review"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/text"
	"autobuild/reaper/reasons"
)

func landed(id string, files ...git.FilePatch) report.Entry {
	detail := &status.Detail{Row: status.Row{ID: id, Task: &backlog.Task{}}}
	return report.Entry{Item: &review.Item{Detail: detail, Stage: review.Landed, Parts: []review.Part{{Files: files}}}}
}

// patch has a hunk for each text, whose lines start with their signs.
func patch(path string, hunks ...string) git.FilePatch {
	f := git.FilePatch{Path: path}
	for _, lines := range hunks {
		hunk := git.Hunk{OldStart: 10, NewStart: 20}
		for line := range strings.Lines(lines) {
			hunk.Lines = append(hunk.Lines, git.PatchLine{Sign: line[0], Text: strings.TrimSuffix(line[1:], "\n")})
		}
		f.Hunks = append(f.Hunks, hunk)
	}
	return f
}

func pointAt(files ...git.FilePatch) reasons.Reason {
	reason := reasons.Reason{Text: "look here"}
	for _, f := range files {
		reason.Files = append(reason.Files, f.Path)
	}
	return reason
}

func TestDiffHasNumbersAndColours(t *testing.T) {
	r, repo := emptyReport(t)
	auth := patch("auth.py", " x\n-return a\n+return b\n y")
	r.Landed = []report.Entry{landed("a", auth, patch("notes", "+<b>"))}
	r.Landed[0].Reasons = []reasons.Reason{pointAt(auth)}
	page := render(t, r, repo)
	mustHave(t, page,
		`<details class="file suspect" open>`,
		`<del data-n="11"><b class="keyword">return</b> a</del>`,
		`<ins data-n="21"><b class="keyword">return</b> b</ins>`,
		`<div data-n="22">y</div>`,
		`<details class="file">`, `<ins data-n="20">&lt;b&gt;</ins>`,
		"autobuild undo a", "autobuild amend a",
	)
	mustLack(t, page, "left out", "Not all of this", "risk")
}

func TestALatePageLosesOnlyItsColours(t *testing.T) {
	all := []*work{newWork(landed("a", patch("auth.py", "+return b")), 0)}
	shareDiffRoom(all, diffRoom)
	drawDiffs(all, time.Time{})
	mustHave(t, string(all[0].Changes[0].files[0].Rows.First), ">return b<")
}

func TestAKeyOnManyLinesIsMasked(t *testing.T) {
	r, repo := emptyReport(t)
	keyLine := "+" + strings.Repeat("Ab3d", 16) + "\n"
	r.Landed = []report.Entry{landed("a", patch("key.py", "+-----BEGIN PRIVATE"+" KEY-----\n"+keyLine+keyLine))}
	mustLack(t, render(t, r, repo), "Ab3d")
}

func TestALongTaskIsFoldedBelowItsCriteria(t *testing.T) {
	r, repo := emptyReport(t)
	r.InReview = []report.Entry{landed("a"), landed("b")}
	background := strings.Repeat("Background.\n", 20)
	r.InReview[0].Body = background + "## Acceptance criteria\n- It streams."
	r.InReview[0].PRURL = "https://forge.example/pulls/1"
	r.InReview[1].Body = "Do this.\n" + background
	mustHave(t, render(t, r, repo), "<li>It streams.</li>", "<h5>Acceptance criteria</h5>", "<li>Do this. Background.",
		`<a href="https://forge.example/pulls/1">`)
}

func TestBulkCannotPushASuspectChangeOffThePage(t *testing.T) {
	r, repo := emptyReport(t)
	bulk := strings.Repeat("+"+strings.Repeat("data ", 200)+"\n", 3000)
	var many []git.FilePatch
	for i := range 3000 {
		many = append(many, patch(fmt.Sprint("vendor/", i), bulk[:1000]))
	}
	padded := patch("padded", bulk, "+after the padding")
	hidden := patch("hidden", strings.Repeat("+x\n", 50)+"+among many files")
	r.Landed = []report.Entry{
		landed("huge", padded, patch("lock", bulk), patch("minified", "+"+strings.Repeat("x", 1<<20))),
		landed("many", append([]git.FilePatch{hidden}, many...)...),
		landed("small", patch("small", "+in a quiet task")),
	}
	r.Landed[0].Reasons = []reasons.Reason{pointAt(padded)}
	r.Landed[1].Reasons = []reasons.Reason{pointAt(hidden), pointAt(many...)}
	page := render(t, r, repo)
	mustHave(t, page, "after the padding", "among many files", "in a quiet task",
		"lines left out", "more files left out", "autobuild review huge", "autobuild review many")
	if len(page) > diffRoom {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestALockFileLeavesTheRoomToALongDiff(t *testing.T) {
	r, repo := emptyReport(t)
	long := strings.Repeat("+a line of code\n", 10_000) + "+its last line"
	r.Landed = []report.Entry{landed("a", patch("yarn.lock", long+" of versions"), patch("code", long))}
	page := render(t, r, repo)
	mustHave(t, page, "its last line<", "The rest of this file", "lines left out")
	mustLack(t, page, "of versions")
}

func attach(t *testing.T, repo *git.Repo, e report.Entry, name, kind string, data []byte) {
	t.Helper()
	blob, err := repo.Write("blob", data)
	gittest.Must(t, err)
	e.Attachments = append(e.Attachments, store.Attachment{Name: name, Type: kind, Size: len(data), Blob: blob})
}

func picture(t *testing.T) []byte {
	t.Helper()
	var file bytes.Buffer
	gittest.Must(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 3, 2))))
	return file.Bytes()
}

func TestAttachments(t *testing.T) {
	const password = "Hn4&Rt8<Kp2Yw6Bc"
	text.Hide([]string{"API_TOKEN=" + password})
	var bomb bytes.Buffer
	gittest.Must(t, gif.Encode(&bomb, image.NewGray(image.Rect(0, 0, 1, 1)), nil))
	copy(bomb.Bytes()[len("GIF89a"):], "\xff\xff\xff\xff") // its width and height
	empty, repo := emptyReport(t)
	for _, c := range []struct{ kind, data, want string }{
		{"image/png", string(picture(t)), base64.StdEncoding.EncodeToString(picture(t)) + `" width="3" height="2"`},
		{"image/jpeg", string(picture(t)), "data:image/png;"},
		{"image/png", string(picture(t)) + password, "looks like a secret"},
		{"image/gif", bomb.String(), "too many pixels"},
		{"image/svg+xml", "<svg/>", "not a readable image"},
		{"text/plain", "<svg/> " + password, "<pre>&lt;svg/&gt; [secret]</pre>"},
		{"text/plain", "\xff\xfeo\x00k\x00\r\x00\n\x00", "<pre>ok\n</pre>"},
		{"text/plain", "start" + strings.Repeat(".", 1<<20) + "end", "..end</pre>"},
	} {
		r := *empty
		r.Landed = []report.Entry{landed("a")}
		attach(t, repo, r.Landed[0], "shot.png", c.kind, []byte(c.data))
		mustHave(t, render(t, &r, repo), c.want, "own evidence <small>not verified")
	}
}

func TestTasksTakeTurnsAtTheRoomForImages(t *testing.T) {
	r, repo := emptyReport(t)
	large := append(picture(t), make([]byte, attachmentRoom/3)...)
	r.Landed = []report.Entry{landed("a"), landed("b")}
	for range 3 {
		attach(t, repo, r.Landed[0], "a.png", "image/png", large)
	}
	attach(t, repo, r.Landed[1], "b.png", "image/png", large)
	page := render(t, r, repo)
	mustHave(t, page, "image a.png", "image b.png", "no more room", "git show ")
	if n := strings.Count(page, "<img"); n != 2 {
		t.Errorf("the page has %d images", n)
	}
}
