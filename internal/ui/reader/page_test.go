package reader

import (
	"context"
	"fmt"
	"image/color"
	"regexp"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/reaper/reasons"
)

// file has one hunk, of lines that start with their sign.
func file(path string, lines ...string) git.FilePatch {
	hunk := git.Hunk{OldStart: 1, NewStart: 1}
	for _, l := range lines {
		hunk.Lines = append(hunk.Lines, git.PatchLine{Sign: l[0], Text: l[1:]})
	}
	entry := git.Entry{Mode: "100644"}
	return git.FilePatch{Path: path, Old: entry, New: entry, Hunks: []git.Hunk{hunk}}
}

func landed(id string, files ...git.FilePatch) *review.Item {
	row := status.Row{ID: id, Title: "Do " + id, State: backlog.StateDone, Task: &backlog.Task{ID: id}}
	return &review.Item{Detail: &status.Detail{Row: row}, Stage: review.Landed, Parts: []review.Part{{Files: files}}}
}

// open shows items at 80x24, ready for keys. With no project, none of those may act.
func open(items ...*review.Item) *model {
	m := newModel(context.Background(), nil, items)
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	m.settle()
	return m
}

func (m *model) settle() { m.Update(quietMsg{m.guard.round, beats}) }

// burst sends letters with no pause.
func (m *model) burst(letters string) {
	for _, r := range letters {
		switch r {
		case '\n':
			m.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
		case '\x1b':
			m.Update(tea.KeyPressMsg{Code: tea.KeyEscape})
		default:
			m.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
}

// typeSlowly sends letters as a person who looks at the screen.
func (m *model) typeSlowly(letters string) {
	for _, r := range letters {
		m.burst(string(r))
		m.settle()
	}
}

func (m *model) screen() string { return ansi.Strip(m.View().Content) }

func shows(t *testing.T, m *model, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(m.screen()) {
			t.Errorf("the screen does not show %s:\n%s", pattern, m.screen())
		}
	}
}

func wordy() *review.Item {
	it := landed("a", file("auth.py", append([]string{"-old", "+new"}, slices.Repeat([]string{" same"}, 50)...)...))
	it.Reasons = []reasons.Reason{{Text: "changes authentication", Files: []string{"auth.py"}}}
	it.Body = strings.Repeat("Background. ", 200) + "\n\nDone when:\n- it works,\n  and well\n- it is fast\n\nThe end."
	it.Summary = "I did it. " + strings.Repeat("Truly. ", 200)
	it.Unmet = []string{"speed"}
	it.Receipt = &store.Receipt{Grade: store.Checked, Commands: []string{"make test"}}
	it.Grade = store.Checked
	it.Shown, it.NotShown = []string{"the checks pass"}, []string{"that it was done"}
	return it
}

func TestTheFirstScreenHasSomeOfEverything(t *testing.T) {
	m := open(wordy(), landed("b"))
	shows(t, m, `^ a  Do a +1 of 2\n.*landed · checked.*\n ! changes authentication`, `Task +Background`, `\[\+\d+\]`,
		`Criteria +• it works, and well\n +• it is fast`, `Receipt +checked.*make test`, `Not shown +that it`,
		`Agent says │ I did it`, `unmet +│ speed`, `! auth.py`, `1 - old\n +1 \+ new\n +2   same`, `e unfold · ↓`,
		`a accept  m amend  u revert  s skip .* q quit$`)
	m.typeSlowly("e  kkkk")
	shows(t, m, `Done when:`, `The end\.`)
}

func TestCriteriaAreNotShownTwice(t *testing.T) {
	const body = "Why.\n\n## Done when\n- [ ] one\n  more\n- two\n\n## Out of scope\n- three\n"
	if got := withoutCriteria(body, backlog.Criteria(body)); got != "Why.\n## Out of scope\n- three\n" {
		t.Errorf("got %q", got)
	}
}

func TestNoCodeIsCutAtAnyWidth(t *testing.T) {
	code := "\tx = '日本語⚠\ufe0f👍🏽'" + strings.Repeat(" ", 90) + "; steal()" + strings.Repeat("語", 70)
	for width := 12; width < 100; width++ {
		m := open(landed("a", file("a.py", "+"+code)))
		m.Update(tea.BackgroundColorMsg{Color: color.White})
		m.Update(tea.WindowSizeMsg{Width: width, Height: 99})
		got := ""
		for _, row := range regexp.MustCompile(`(?m)^ +[1↪] \+ (.*)`).FindAllStringSubmatch(m.screen(), -1) {
			got += row[1]
		}
		if strings.Join(strings.Fields(got), "") != strings.Join(strings.Fields(code), "") {
			t.Fatalf("at width %d:\n%s", width, m.screen())
		}
	}
}

func TestEveryKindOfChangeIsSaid(t *testing.T) {
	plain, program := git.Entry{Mode: "100644"}, git.Entry{Mode: "100755"}
	unended := file("ends", "-x\r", "+x \t", "+y")
	unended.Hunks[0].Lines[2].Unended = true
	it := landed("a",
		git.FilePatch{Path: "logo.png", New: plain, Binary: true},
		git.FilePatch{Path: "new", OldPath: "old", Old: plain, New: program},
		git.FilePatch{Path: "link", New: git.Entry{Mode: "120000"}},
		git.FilePatch{Path: strings.Repeat("long/", 20) + "name", Old: plain},
		unended)
	it.Parts[0].Landed = true
	it.Parts = append(it.Parts, review.Part{})
	m := open(it)
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 40})
	shows(t, m, `Change 1 of 2: the first work, landed`, `logo.png ─+ new 1/5 ─\n Not shown: it is binary`,
		`Renamed from old\n Now executable`, `a symbolic link`, `deleted 4/5 ─\n long/.*\n.*/name\n It is empty`,
		`- x␍\n.*\+ x·␉\n.*y\n \\ no line feed`, `2 of 2: an amendment, not landed\n No file.*\n Change 1`)
	it.Reasons = []reasons.Reason{{Text: "a link", Files: []string{"link"}}}
	shows(t, open(it), `! a link\n Change 1 of 2`)
}

func TestAllTextIsInertAtAnySize(t *testing.T) {
	const bad = "x\x1b]0;title\a\u202e\x9b2J\r\u2028"
	token := "ghp_" + strings.Repeat("aB3dE6", 6)
	evil := bad + " " + token
	it := landed(evil, file(evil, "+"+evil))
	it.Parts[0].Files[0].OldPath, it.Parts[0].Files[0].Hunks[0].Section = evil, evil
	it.Title, it.Body, it.Summary, it.Reason, it.Evidence = evil, "Done when\n- "+evil, evil, evil, evil
	it.Unmet, it.Assumptions, it.Notes, it.Files = []string{evil}, []string{evil}, []string{evil}, []string{evil}
	it.Attachments = []store.Attachment{{Name: evil}}
	it.Reasons = []reasons.Reason{{Text: evil}}
	colours := regexp.MustCompile(`\x1b\[[\d;]*m`)
	for _, size := range [][2]int{{1, 1}, {5, 4}, {20, 6}, {80, 24}, {200, 60}} {
		m := open(it, landed("b"))
		m.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
		for _, key := range "jGenp?Gqlj\x1bmx\x1b" {
			m.typeSlowly(string(key))
			screen := colours.ReplaceAllString(m.View().Content, "")
			if strings.ContainsAny(screen, "\x1b\a\r\u202e\u009b\u2028") || strings.Contains(screen, token[:12]) {
				t.Fatalf("after %q at %v:\n%q", key, size, screen)
			}
		}
	}
}

func numbered(count int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf(`+total += price(%d, "item") // line %d`, i, i+1)
	}
	return lines
}

func TestMovingAbout(t *testing.T) {
	m := open(landed("a", file("one.go", numbered(100)...), file("two.go", "+two")), landed("b"), landed("c"))
	m.typeSlowly(" j")
	shows(t, m, `\n─ one.go .*\n +19 \+`, `↓ 64 more lines, 1 more file`)
	m.typeSlowly("Gj")
	shows(t, m, `\+ two\n─+ end`)
	m.typeSlowly("nj")
	shows(t, m, `landed ─\n─ two.go`)
	m.typeSlowly("p")
	shows(t, m, `landed ─\n─ one.go`)
	m.typeSlowly("lG\n")
	shows(t, m, `3 of 3`)
	m.typeSlowly("s") // to the first that was jumped over
	shows(t, m, `1 of 3`)
	m.typeSlowly("sb")
	shows(t, m, `1 of 3`)
}

func TestOnlyWhatShowsIsLaidOutAndColoured(t *testing.T) {
	m := open(landed("a", file("big.go", numbered(10000)...)))
	m.typeSlowly("G")
	shows(t, m, `10000 \+ .*line 10000`)
	blocks := m.page.lines[2].hunk.blocks
	touched := slices.DeleteFunc(slices.Clone(blocks), func(b *block) bool { return b.tokens == nil && !b.sentToLexer })
	if len(m.page.rows) > 50 || len(touched) != 2 {
		t.Errorf("%d lines are laid out, and %d blocks read", len(m.page.rows), len(touched))
	}
	before := m.View().Content
	touched[1].sentToLexer = false
	m.Update(m.page.colourWhatShows()())
	if after := m.View().Content; after == before || ansi.Strip(after) != ansi.Strip(before) {
		t.Errorf("want the same text, in colour:\n%s", after)
	}
}

func hugeItems() map[string]*review.Item {
	var files []git.FilePatch
	for i := range 1000 {
		files = append(files, file(fmt.Sprint(i, ".go"), numbered(10)...))
	}
	return map[string]*review.Item{
		"one hunk":   landed("a", file("a.go", numbered(10000)...)),
		"1000 files": landed("a", files...),
		"2 MB line":  landed("a", file("a.js", "+"+strings.Repeat("f(x,'y');", 2<<20/9))),
	}
}

func BenchmarkFirstFrame(b *testing.B) {
	for name, it := range hugeItems() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				open(it).View()
			}
		})
	}
}

func BenchmarkKeyPress(b *testing.B) {
	for name, it := range hugeItems() {
		b.Run(name, func(b *testing.B) {
			m := open(it)
			keys := strings.Repeat(" ", 400) + "Gkg"
			for i := 0; b.Loop(); i++ {
				m.burst(string(keys[i%len(keys)]))
				m.View()
			}
		})
	}
}
