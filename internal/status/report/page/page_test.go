package page

import (
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"autobuild/internal/git"
	"autobuild/internal/secret"
	"autobuild/internal/status/report"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/projecttest"
	"autobuild/internal/text"
)

// emptyReport is that of a project with no tasks, for a test to fill in.
func emptyReport(t *testing.T) (*report.Report, *git.Repo) {
	t.Helper()
	p := projecttest.New(t, map[string]string{"README.md": "Hello\n"})
	r, err := report.Build(t.Context(), p, report.Scope{})
	if err != nil {
		t.Fatal(err)
	}
	return r, p.Repo
}

// render masks the page as it goes by, as the command does.
func render(t *testing.T, r *report.Report, repo *git.Repo) string {
	t.Helper()
	var page strings.Builder
	masked := secret.Masking(&page)
	gittest.Must(t, Write(masked, r, repo))
	gittest.Must(t, masked.Close())
	return page.String()
}

func mustHave(t *testing.T, page string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(page, part) {
			t.Errorf("the page lacks %q", part)
		}
	}
}

func mustLack(t *testing.T, page string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if before, after, found := strings.Cut(page, part); found {
			t.Errorf("the page has %q: %s%s%s", part, text.Tail(before, 100), part, text.Head(after, 100))
		}
	}
}

// fill puts the words in every string that it can reach, and one element in every list.
func fill(v reflect.Value, words string, depth int) {
	const deepest = 16 // some types contain themselves
	if !v.CanSet() || depth > deepest {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(words)
	case reflect.Uint8: // such as the sign of a patch's line
		v.SetUint('+')
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), words, depth+1)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), words, depth+1)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, words, depth+1)
		}
	}
}

func TestEveryListOfTheReportIsOnThePage(t *testing.T) {
	empty, repo := emptyReport(t)
	for field := range reflect.TypeFor[report.Report]().Fields() {
		kind := field.Type.Kind()
		if !field.IsExported() || kind != reflect.Slice && kind != reflect.Pointer && kind != reflect.String {
			continue
		}
		r := *empty
		marker := "marker-of-" + field.Name
		fill(reflect.ValueOf(&r).Elem().FieldByIndex(field.Index), marker, 0)
		mustHave(t, render(t, &r, repo), marker)
	}
}

func TestEveryTextIsInertAndMasked(t *testing.T) {
	const password = `Zq7<Wd9&"'+Lm3Xv5`
	text.Hide([]string{"DB_PASSWORD=" + password})
	r, repo := emptyReport(t)
	for _, words := range []string{
		`javascript:alert(1)"'></style></title></svg><script>alert(1)</script><img src=x>`,
		"https://a.example/" + password,
		strings.Repeat("a", 990) + password + strings.Repeat("b", 980) + password, // where lines are cut
		"left\u202eright\u200b\U000e0041\x00",
	} {
		fill(reflect.ValueOf(r).Elem(), words, 0)
		forgetBlobs(r)
		page := render(t, r, repo)
		mustLack(t, page, "<script", "<img", `href="javascript`, "ZgotmplZ", "Zq7")
		mustLack(t, page, "\u202e", "\u200b", "\U000e0041", "\x00")
		if n := strings.Count(page, "</style>"); n != 1 {
			t.Errorf("the style ends %d times", n)
		}
	}
	mustLack(t, plain(password[:8]+"\x1b[1m"+password[8:]), "Zq7")
}

// forgetBlobs gives the attachments an id that git can be asked for.
func forgetBlobs(r *report.Report) {
	for _, s := range sections(r) {
		s.Work[0].Attachments[0].Blob = strings.Repeat("0", 40)
	}
}

func TestEmojiAndPersianStayWhole(t *testing.T) {
	for _, words := range []string{"👩\u200d💻 ❤\ufe0f\u200d🔥", "می\u200cشود"} {
		if got := line(words); got != words {
			t.Errorf("%q became %q", words, got)
		}
	}
}

func TestColoursHaveEnoughContrast(t *testing.T) {
	const least = 4.5
	light, dark, _ := strings.Cut(style, "prefers-color-scheme: dark")
	for _, palette := range []string{light, dark} {
		for ink := range strings.FieldsSeq("ink soft green amber red blue purple") {
			for paper := range strings.FieldsSeq("page card added deleted") {
				a, b := luminance(palette, ink)+0.05, luminance(palette, paper)+0.05
				if contrast := max(a, b) / min(a, b); contrast < least {
					t.Errorf("%s on %s has a contrast of %.1f", ink, paper, contrast)
				}
			}
		}
	}
}

// luminance is that of one of the style sheet's colours, as WCAG defines it.
func luminance(css, name string) (sum float64) {
	channels := regexp.MustCompile(`--` + name + `: #(..)(..)(..)`).FindStringSubmatch(css)[1:]
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		level, _ := strconv.ParseUint(channels[i], 16, 8)
		sum += weight * math.Pow((float64(level)/255+0.055)/1.055, 2.4)
	}
	return sum
}
