package evidence

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/text"
)

const png = "\x89PNG\r\n\x1a\n\x00\x00"

func sessionWith(t *testing.T, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "session")
	for name, content := range files {
		name = filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666))
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestWhatIsTaken(t *testing.T) {
	const token = "dummy-Zq81xLw03mPv72Kd"
	text.Hide([]string{"SHOP_TOKEN=" + token})
	dir := sessionWith(t, map[string]string{
		"evidence/deep/shot.txt": png,
		"evidence/page.png":      "<html><script>",
		"evidence/bmi.txt":       "BMI is 22",
		"evidence/utf16.log":     "\xff\xfeo\x00k\x00\r\x00\n\x00",
		"evidence/latin.log":     "caf\xe9",
		"evidence/env.log":       token[:9] + "\x1b[0m" + token[9:],
		"evidence/key.png":       png + " " + token,
		"evidence/a.zip":         "PK\x03\x04\x00",
		"evidence/huge.log":      strings.Repeat("x", largestFile+1),
		"Screenshot.PNG":         png,
		"out.log":                "named",
		"plan.md":                "not named",
		"../outside.txt":         "private",
	})
	outside := filepath.Join(dir, "../outside.txt")
	err := errors.Join(
		os.Symlink(outside, dir+"/evidence/soft"), os.Link(outside, dir+"/evidence/hard"),
		os.Symlink("..", dir+"/up"), syscall.Mkfifo(dir+"/evidence/fifo", 0o666))
	if err != nil {
		t.Fatal(err)
	}
	files, leftOut := Collect(dir, []string{
		"$AUTOBUILD_SESSION_DIR/out.log", dir + "/out.log", "bmi.txt",
		outside, "../outside.txt", "up/outside.txt", "", ".",
	})
	got := map[string]string{}
	for _, f := range files {
		got[f.Name] += f.Type + " " + string(f.Data)
	}
	want := map[string]string{
		"deep/shot.txt":  "image/png " + png,
		"Screenshot.PNG": "image/png " + png,
		"page.png":       "text/plain <html><script>",
		"bmi.txt":        "text/plain BMI is 22",
		"utf16.log":      "text/plain ok\n",
		"latin.log":      "text/plain caf\uFFFD",
		"env.log":        "text/plain [secret]",
		"out.log":        "text/plain named",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	wantLeftOut := []string{
		"a.zip: " + errBinary.Error(),
		text.List([]string{"fifo", "hard", "soft"}) + ": " + errNotPlain.Error(),
		"huge.log: " + errTooLarge.Error(),
		"key.png: " + errSecret.Error(),
	}
	if !slices.Equal(leftOut, wantLeftOut) {
		t.Errorf("left out %q", leftOut)
	}
}

func TestEvidenceIsBounded(t *testing.T) {
	left := map[string]string{"evidence/0.log": "first" + strings.Repeat("\n", 2*longestText) + "last"}
	for i := range 3 {
		left[fmt.Sprintf("evidence/1-%d.png", i)] = png + strings.Repeat("\x00", mostBytes/3)
	}
	for i := range MostFiles {
		left[fmt.Sprintf("evidence/2-%02d.log", i)] = "ok"
	}
	files, leftOut := Collect(sessionWith(t, left), nil)
	if len(files) != MostFiles || len(leftOut) != 2 || leftOut[0] != "1-2.png: "+errTooMuch.Error() {
		t.Fatalf("took %d, and left out %q", len(files), leftOut)
	}
	long := string(files[0].Data)
	if len(long) > longestText+100 || !strings.HasPrefix(long, "first") || !strings.HasSuffix(long, "last") {
		t.Errorf("a long text keeps %d bytes", len(long))
	}
}
