package reader

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/status"
	"autobuild/internal/status/review"
	"autobuild/internal/testkit/gittest"
	"autobuild/internal/testkit/projecttest"
	"autobuild/internal/ui"
	"autobuild/internal/workspace"
)

func ask(t *testing.T, p *workspace.Project, task, question string) {
	projecttest.Record(t, p, task, store.Verdict, func(r *store.Record) {
		r.Sessions++
		r.Set(backlog.StateNeedsHuman, store.Question, question)
	})
}

func unread(t *testing.T, p *workspace.Project) []*review.Item {
	t.Helper()
	overview, err := status.Read(t.Context(), p, false)
	gittest.Must(t, err)
	items, err := review.Unread(t.Context(), p, overview)
	gittest.Must(t, err)
	return items
}

// openQuestions shows the tasks a, b and c, each of which asks something.
func openQuestions(t *testing.T) *model {
	p := projecttest.New(t, map[string]string{
		"tasks/a.md": projecttest.Task("a"), "tasks/b.md": projecttest.Task("b"), "tasks/c.md": projecttest.Task("c"),
	})
	for _, task := range []string{"a", "b", "c"} {
		ask(t, p, task, "Which?")
	}
	m := open(unread(t, p)...)
	m.ctx, m.project = t.Context(), p
	return m
}

func TestTextActsOnNoItemThatIsNotDrawn(t *testing.T) {
	m := openQuestions(t)
	m.Update(tea.PasteMsg{Content: "aaa"})
	m.burst("a")
	stale := quietMsg{m.guard.round, beats}
	m.burst("a")
	m.Update(stale)
	m.burst("status\nquora")
	shows(t, m, `2 of 3`, `a is read, but still waits for you: autobuild answer a`)
	if left := unread(t, m.project); len(left) != 2 || m.outcome.NeedsRun {
		t.Errorf("%d are unread, and the outcome is %+v", len(left), m.outcome)
	}
	m.settle()
	m.burst("bb")
	m.settle()
	m.burst("ssa") // a person may leaf on, but not act
	shows(t, m, `3 of 3`)

	var out strings.Builder
	m.sumUp(&ui.UI{Out: &out})
	if !strings.HasPrefix(out.String(), "Accepted 1 task: a\n") || !strings.Contains(out.String(), "2 tasks left") {
		t.Errorf("on leaving:\n%s", out.String())
	}
}

func TestAPersonCanScrollAtOnce(t *testing.T) {
	var g guard
	g.raise()
	if !g.admits(tea.KeyPressMsg{Code: 'j', Text: "j"}) || g.admits(tea.KeyPressMsg{Code: 'a', Text: "a"}) {
		t.Error("j should scroll, and a should not yet accept")
	}
}

func TestARefusalKeepsTheItemAndTheSentence(t *testing.T) {
	m := openQuestions(t)
	ask(t, m.project, "a", "And now?")
	m.typeSlowly("u")
	shows(t, m, `nothing to revert`)
	m.typeSlowly("w\nblue\n")
	shows(t, m, `1 of 3`, `has just moved on`, `Agent asks │ And now\?`)
	if len(unread(t, m.project)) != 3 {
		t.Error("it was marked as read")
	}
	m.typeSlowly("w")
	shows(t, m, `> blue`)
	m.typeSlowly("\nb")
	shows(t, m, `✓ answered`, `\n s skip`)
}

func TestAnApprovalCoversOnlyWhatWasShown(t *testing.T) {
	m := openQuestions(t)
	p := m.project
	base := gittest.Run(t, p.Repo, "rev-parse", "main")
	work := gittest.Commit(t, p.Repo, gittest.Files{"seen.txt": "seen\n"}, base)
	projecttest.Record(t, p, "a", store.Verdict, func(r *store.Record) { r.Fork, r.Work = base, work })
	m.current().Item = unread(t, p)[0]
	later := gittest.Commit(t, p.Repo, gittest.Files{"auth.txt": "unseen\n"}, work)
	gittest.Run(t, p.Repo, "branch", "--force", "autobuild/a", later)
	m.typeSlowly("o")
	shows(t, m, `1 of 3`, `is not approved`, `\+ unseen`)
	m.typeSlowly("o")
	shows(t, m, `Approved a`)
}

func TestARevertTakesAYesThatWasTypedAfterTheQuestion(t *testing.T) {
	m := openQuestions(t)
	m.current().Stage = review.Landed
	m.burst("uy")
	shows(t, m, `Revert a\?`)
	m.settle()
	m.typeSlowly("d") // it has no dependents
	shows(t, m, `1 of 3`, `u revert`)
}

func TestEditingALine(t *testing.T) {
	var f field
	f.insert("one 日本\r\ntwo three")
	for _, key := range []tea.KeyPressMsg{
		{Code: 'w', Mod: tea.ModCtrl},
		{Code: tea.KeyBackspace},
		{Code: tea.KeyHome},
		{Code: tea.KeyDelete},
		{Code: 'é', Text: "é"},
		{Code: tea.KeyEnd},
		{Code: tea.KeyLeft},
	} {
		f.edit(key)
	}
	rows, x, y := f.draw(5, 2)
	if f.String() != "éne 日本 two" || strings.Join(rows, "|") != "日本 |two " || x != 2 || y != 1 {
		t.Errorf("%q is drawn as %q, with the cursor at %d, %d", f.String(), rows, x, y)
	}
}
