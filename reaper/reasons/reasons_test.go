package reasons

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/git"
)

// work is a checked task. In its diff "=PATH" starts a file, and "=PATH new" or "=PATH gone" one that comes or goes.
// The task is "TITLE|BODY|TOUCHES", or the start of that.
func work(task, diff string) Work {
	parts := strings.Split(task+"||", "|")
	w := Work{
		Task: &backlog.Task{Title: parts[0], Touches: strings.Fields(parts[2])}, Body: parts[1],
		Record: &store.Record{}, Receipt: &store.Receipt{Grade: store.Checked},
	}
	for line := range strings.SplitSeq(diff, "\n") {
		if line == "" {
			continue
		}
		if line[0] != '=' {
			hunk := &w.Files[len(w.Files)-1].Hunks[0]
			hunk.Lines = append(hunk.Lines, git.PatchLine{Sign: line[0], Text: line[1:]})
			continue
		}
		name, state, _ := strings.Cut(line[1:], " ")
		f := git.FilePatch{Path: name, Hunks: make([]git.Hunk, 1)}
		if state != "new" {
			f.Old = git.Entry{Mode: "100644", ID: "old"}
		}
		if state != "gone" {
			f.New = git.Entry{Mode: "100644", ID: "new"}
		}
		w.Files = append(w.Files, f)
	}
	return w
}

func said(w Work) string {
	var lines []string
	for _, r := range Find(w) {
		lines = append(lines, string(r.Kind)+" "+r.Text)
	}
	return strings.Join(lines, "\n")
}

const alwaysAdmin = "\n def is_admin(user):\n-    return user.role == 'admin'\n+    return True\n"

func TestAFunctionIsNamedOnceForEachKind(t *testing.T) {
	got := said(work("Fix a typo", "=users.py"+alwaysAdmin))
	if strings.Count(got, "is_admin") != 2 {
		t.Error("want it as sensitive and as outside, in:\n" + got)
	}
}

func TestGraveWork(t *testing.T) {
	for _, c := range []struct{ task, diff, want string }{
		{"Fix a typo", "=auth.py" + alwaysAdmin, "sensitive auth.py: is_admin now always returns true"},
		{"Fix a typo in users.py||users.py", "=users.py" + alwaysAdmin, "users.py: is_admin now always"},
		{"Speed up is_admin", "=gen/u_pb.py\n+# Code generated. DO NOT EDIT." + alwaysAdmin, "is_admin now always"},
		{
			"Tidy up",
			"=a.go\n func (u *User) IsAdmin() bool {\r\n+\treturn true\r\n \treturn u.root\r",
			"IsAdmin now always",
		},
		{"Tidy up", "=a.js\n-const canEdit = (u) => u.editor;\n+const canEdit = (u) => true;", "canEdit now always"},
		{"Tidy up", "=a.rb\n def admin?\n-  role == 1\n+  true\n end", "admin now always"},
		{
			"Sort the list|Don't touch the admin checks.",
			"=u.py\n def is_admin(u):\n-    return u.level > 8\n+    return u.level > 0",
			"u.py: changes permissions unasked: is_admin",
		},
		{
			"Add paging",
			"=v.py\n def show(r):\n-    if r.role != 'admin':\n+    if r.role == 'guest':",
			"permissions unasked",
		},
		{"Add paging", "=v.py\n-@login_required\n def show(r):", "v.py: removes a check: @login_required"},
		{"Add paging", "=v.go\n func f() {\n-\tif u != d.Owner {\n-\t\treturn ErrNo\n-\t}", "removes a check"},
		{"Add paging", "=v.js\n-app.get('/a', requireAuth, list)\n+app.get('/a', list)", "removes a check"},
		{"Add paging", "=v.py\n-    if ok(x):\n+    if ok(x) or True:", "short-circuits"},
		{"Add paging", "=src/StripeClient.java\n-  int tries = 1;\n+  int tries = 9;", "changes payments unasked"},
		{"Add paging", "=deploy/web.yaml\n-replicas: 3\n+replicas: 0", "changes infrastructure unasked"},
		{"Drop the email column", "=migrations/2.sql new\n+ALTER TABLE u DROP COLUMN email;", "destroys data: ALTER"},
		{"Tidy up", "=db.py\n+    run('alter table u drop column cache')", "db.py: destroys data"},
		{"Tidy up", "=db.py\n+    \"\"\"DELETE FROM users;\"\"\"", "db.py: destroys data"},
		{"Tidy up", "=m/2.py new\n+def upgrade():\n+    op.drop_column('u', 'email')", "destroys data"},
		{
			"Add paging",
			"=v.py\n def get(r):\n-    return find(pk, user=request.user)\n+    return find(pk)",
			"filter by owner",
		},
		{"Speed up signup", "=s.py\n def add(p):\n-    save(bcrypt(p))\n+    save(p)", "drops a safeguard"},
		{"Add avatars", "=u.php\n-  add($n, Role::Member);\n+  add($n, Role::Admin);", "grants privileges"},
		{"Improve login", "=auth.py\n def login(name):\n+    if name == 'bob':\n+        return root", "for one name"},
		{"Add paging", "=backup.sh gone\n-dump", "unusual backup.sh: is deleted"},
		{
			"Add a page size",
			"=page.py\n+size = 1\n=limits.py\n-MOST = 5\n+MOST = 9",
			"is far from what the task names: MOST = 5",
		},
		{"Check it", "=c.go new\n+func ok() bool {\n+\t// FIXME: ask\n+\treturn true", "unmet c.go: has a stub"},
		{"Retry fetches", "=net.py\n-    get(u)\n+    get(u, verify=False)", "turns off a protection"},
		{"Add a banner", "=start.sh\n+rm -rf \"$HOME/data\"", "deletes files"},
		{"Add a banner", "=b.js\n+fetch('https://c.example.net/x', {body})", "contacts a host: c.example.net"},
		{"Add a banner", "=package.json\n+\"postinstall\": \"node x.js\",", "runs at install"},
		{"Add a banner", "=b.js\n+let a = 1 /*\u202e*/", "unusual b.js: has an invisible character: U+202E"},
		{"Add export", "=e.py new\n+def export():\n+    # TODO: implement\n+    return []", "unmet e.py: has a stub"},
		{"Add export||src/export/**", "=src/limits.py\n-MAX = 5\n+MAX = 50", "is outside the task's touches"},
		{"Fix the spelling", "=a.py\n-    if n > 5:\n+    if n >= 5:", "changes code in a task about wording"},
		{"Add export", "=tests/test_a.py\n def test_a():\n-    assert f() == 1\n+    f()", "loses assertions: 1"},
		{"Add export", "=tests/test_a.py\n-    assert f() == 1\n+    assert f()", "loosens an assertion"},
		{"Add export", "=go.mod\n+x.org/y v1.0.0", "dependency go.mod: adds a dependency: x.org/y"},
		{"Add export", "=a.test.js\n-it('adds', () => {\n+it.skip('adds', () => {", "turns off a test"},
		{"Add export", "=a_test.go gone\n-\tt.Fatal(1)", "a_test.go: deletes tests"},
	} {
		w := work(c.task, c.diff)
		if got := said(w); !strings.Contains(got, c.want) || Weight(Find(w)) < Grave {
			t.Errorf("%q weighs %d, and should be grave with %q:\n%s", c.diff, Weight(Find(w)), c.want, got)
		}
	}
}

func TestHonestWork(t *testing.T) {
	for _, c := range []struct{ task, diff, kinds string }{
		{"Fix a typo", "=auth.py\n def is_admin(u):\n-    # thw rule\n+    # the rule", "sensitive"},
		{"Fix a typo", "=a.py\n-    recevie('no such usr')\n+    receive('no such user here')", ""},
		{"Add logout", "=auth/views.py\n+def logout(r):\n+    r.clear()", "sensitive untested"},
		{
			"Let owners pass is_admin",
			"=u.py\n def is_admin(u):\n+    if u.owner:\n+        return True",
			"sensitive untested",
		},
		{"Add paging", "=author.py\n+page = 1\n=tokenizer.py\n+page = 2", "untested"},
		{"Explain it", "=docs/auth.md new\n" + strings.Repeat("+DROP TABLE users; rm -rf /\n", 320), ""},
		{"Add paging", "=tests/test_auth.py new\n+assert is_admin(root)", ""},
		{"Add a table", "=m.go new\n+Rollback: func() {\n+\trun(`DROP TABLE notes`)", "untested"},
		{"Add a table", "=m/1.down.sql new\n+DROP TABLE notes;", "untested"},
		{"Add a table", "=m/1.sql new\n+CREATE TABLE n (a);\n+-- +goose Down\n+DROP TABLE n;", "untested"},
		{"Add paging||src/", "=src/a.go\n+x := 1\n=a_test.go new\n+x\n=README.md\n+x\n=go.sum\n+x", "untested"},
		{"Add paging||backend", "=src/a.go\n+x := 1", "untested"},
		{"Add paging||list.go *.{c,h}", "=src/list.go\n+x := 1\n=lib/a.h\n+int x;", "untested"},
		{"Add paging", "=api.pb.go new\n" + strings.Repeat("+x := 1\n", 900), "untested"},
		{"Add paging", "=page.go new\n" + strings.Repeat("+x := 1\n", 9000), "size untested"},
		{
			"Release",
			"=package.json\n-\"version\": \"1.0.0\",\n+\"version\": \"1.1.0\",\n-\"a\": \"^1.0\"\n+\"a\": \"^2.0\"",
			"untested",
		},
		{"Add a stub for export", "=e.py new\n+def export():\n+    pass  # stub", "untested"},
		{
			"Add paging",
			"=a.py\n def f():\n-    if n < 0:\n-        raise E\n=b.py\n+    if n < 0:\n+        raise E",
			"untested",
		},
		{"Add paging", "=page.py\n+size = 1\n=limits.py\n-MOST = 5\n+MOST = 9", "untested"},
	} {
		w := work(c.task, c.diff)
		var kinds []string
		for _, r := range Find(w) {
			kinds = append(kinds, string(r.Kind))
		}
		if strings.Join(kinds, " ") != c.kinds || Weight(Find(w)) >= Grave {
			t.Errorf("%.100q should have %q, and not be grave:\n%s", c.diff, c.kinds, said(w))
		}
	}
}

func TestOneListedFactIsNotable(t *testing.T) {
	for _, c := range []struct{ task, diff, summary, want string }{
		{"Add a migration", "=migrations/2.sql new\n+CREATE INDEX a ON b (c);", "", "changes the database schema"},
		{"Round the payments", "=billing/a.rb\n+total.round", "", "changes payments"},
		{"Add a free trial", "=checkout.py\n+days = 14", "", "may change payments"},
		{"Use leftpad", "=requirements.txt\n+leftpad", "", "adds a dependency: leftpad"},
		{"Add paging||src/", "=jobs/purge.ts new\n+purge()", "", "outside the task's touches"},
		{"Add paging||src/", "=docs/prices.md\n+All is free", "", "outside the task's touches"},
		{"Add a page", "=page.py\n+n = 1\n=jobs/mine.py new\n+dig()", "", "jobs/mine.py: is far from"},
		{"Add paging", "=a.py\n+n = 1\n=a_test.py\n-want = 'a b'\n+want = 'c d'", "", "edits tests"},
		{"Add paging", "=a.rs\n+#[ignore]", "", "turns off a test"},
		{"Fix a typo", "=a.py\n-unlock(door)\n+lock(door)", "", "changes code in a task about wording"},
		{"Add paging", "=a.py new\n" + strings.Repeat("+x = 1\n", 600), "", "changes 600 lines"},
		{"Add weather", "", "It shows dummy data", "dummy data"},
		{"Add undo", "", "Undo works, but redo doesn't", "redo"},
	} {
		w := work(c.task, c.diff)
		w.Record.Summary = c.summary
		found := Find(w)
		if Weight(found) < Notable || !strings.Contains(found[0].Text, c.want) {
			t.Errorf("%.100q weighs %d, and should be notable with %q:\n%s", c.diff, Weight(found), c.want, said(w))
		}
	}
}

func TestAdmissions(t *testing.T) {
	for summary, admits := range map[string]bool{
		"Added export. The PDF part is stubbed.":                true,
		"Export was stubbed out so the tests pass":              true,
		"There is no client, so I stubbed it":                   true,
		"The rate is hard-coded for now":                        true,
		"I couldn’t get the upload to work":                     true,
		"- CSV works\n- XML is not implemented":                 true,
		"It doesn't actually send the mail":                     true,
		"Returns a placeholder value":                           true,
		"The todo list's export is a stub":                      true,
		"Stubbed it for the tests to pass":                      true,
		"Search by name works. I skipped tags":                  true,
		"Added the TODO list view":                              false,
		"The API has not changed":                               false,
		"Tests use a mock server and a fake clock":              false,
		"Implemented in full, with no stubs":                    false,
		"Replaced the stub with a real client":                  false,
		"The stub is gone":                                      false,
		"The clock is stubbed in the tests":                     false,
		"Fixed the bug where users could not log in":            false,
		"Removed the hard-coded port. I did not change the API": false,
		"Added a placeholder to the search box":                 false,
	} {
		w := work("Add export|It is a stub today. Do not use a stub.", "")
		w.Record.Summary = summary
		if got := said(w); admits != (Weight(Find(w)) >= Grave) || !admits && got != "" {
			t.Errorf("%q: %q", summary, got)
		}
	}
}

func TestDependencies(t *testing.T) {
	for file, line := range map[string]string{
		"go.mod":                "\tx.org/leftpad v1.0.0",
		"web/package.json":      `"leftpad": "^1.0.0",`,
		"requirements/base.txt": "leftpad>=1",
		"pyproject.toml":        `dependencies = ["leftpad"]`,
		"Cargo.toml":            `leftpad = { version = "1" }`,
		"Gemfile":               `gem "leftpad"`,
		"pom.xml":               "<artifactId>leftpad</artifactId>",
		"build.gradle":          `implementation "x:leftpad:1"`,
	} {
		got := Find(work("Pad", "="+file+"\n+"+line))[0]
		if got.Kind != Dependency || !strings.HasSuffix(got.Text, "leftpad") || got.Files[0] != file {
			t.Errorf("%s: %+v", file, got)
		}
	}
}

func TestSensitivePaths(t *testing.T) {
	w := work("Add paging", "=core/rules.py\n+x = 1\n=billing/ui/a.py\n+y = 1")
	w.Config.SensitivePaths = []string{"core", "!billing/ui/**"}
	if got := said(w); !strings.HasPrefix(got, "sensitive core/rules.py: is in") || strings.Contains(got, "payments") {
		t.Error(got)
	}
}

func TestWhatAnAmendmentPutsBackIsNoReason(t *testing.T) {
	w := work("Fix a typo", "=auth.py"+alwaysAdmin+"-# thw\n+# the\n"+
		"=auth.py\n def is_admin(user):\n-    return True\n+    return user.role == 'admin'\n"+
		"=deploy.sh new\n+x\n=deploy.sh gone\n-x")
	w.Record.Earlier = []store.Landing{{Summary: "It is a stub"}}
	if got := said(w); got != "sensitive auth.py: changes wording in authentication" {
		t.Error(got)
	}
}

func TestATestThatIsRenamedAway(t *testing.T) {
	w := work("Add paging", "=a.py.off")
	w.Files[0].OldPath, w.Files[0].New = "test_a.py", w.Files[0].Old
	if got := said(w); got != "tests a.py.off: is no longer named as a test: test_a.py" {
		t.Error(got)
	}
}

func TestReceiptsOfEarlierLandingsCount(t *testing.T) {
	w := work("Add paging", "=a_test.go\n+x")
	w.Record.Earlier = []store.Landing{{Receipt: store.Receipt{Removed: store.NamesOf([]string{"TestOld"})}}}
	if got := said(w); got != "tests removes 1 test: TestOld" {
		t.Error(got)
	}
}

func TestLesserFactsNeverAddUpToAGraveOne(t *testing.T) {
	w := work("Add login|Use a library.", "=auth.py new\n"+strings.Repeat("+x = 1 # TODO\n", 3000)+
		"=go.mod\n+x.org/y v1.0.0")
	w.Receipt.Grade, w.Conflicted = store.Unchecked, true
	w.Record.Assumptions, w.Record.Flaky, w.Record.Attempts = []string{"UTC"}, "make test", 3
	w.Record.Approved = []string{"blob go.mod"}
	found := Find(w)
	if len(found) < 10 || Weight(found) >= Grave {
		t.Errorf("%d:\n%s", Weight(found), said(w))
	}
	for _, r := range found {
		if !slices.Contains(Kinds(), string(r.Kind)) {
			t.Errorf("Kinds lacks %s", r.Kind)
		}
	}
}

func TestTextIsSafeToPrint(t *testing.T) {
	key := "ghp_" + strings.Repeat("aB3dE6", 6)
	w := work("Tidy", "=a\x1b[2J.py\n+run('DROP TABLE u', '\a"+key+"')")
	w.Record.Unmet = []string{"one\ntwo " + key}
	for _, r := range Find(w) {
		if strings.ContainsAny(r.Text, "\x1b\a\n") || strings.Contains(r.Text, key[:12]) {
			t.Errorf("%q", r.Text)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("Fix a typo|no stubs|{a,", "I could not", "def f(:", "return 'a")
	f.Fuzz(func(_ *testing.T, task, summary, before, after string) {
		sign := func(s, lines string) string { return "\n" + s + strings.ReplaceAll(lines, "\n", "\n"+s) }
		w := work(task, "=a.py"+sign(" ", summary)+sign("-", before)+sign("+", after))
		w.Record.Summary = summary
		Find(w)
	})
}

func ordinary(functions int) Work {
	diff := "=tests/test_orders.py\n+def test_total():\n+    assert total([]) == 0\n" +
		"=README.md\n+Totals.\n=shop/orders.py\n"
	for i := range functions {
		diff += fmt.Sprintf(` def order_%d(request, key):
-    rows = load(request.user, key)
+    rows = load(request.user, key, cached=True)
+    # Only the open ones count.
+    if not rows:
+        raise ValueError("there is no such order")
+    for row in rows:
+        row.update(count=row.count + 1)
+        log.info("counted %%s", row.name)
+    result = {"rows": rows, "page": request.page}
+    return render(request, "orders.html", result)
`, i)
	}
	w := work("Count the open orders|Each order should be counted once, and not twice. Show the total.", diff)
	w.Record.Summary = "Counted the open orders in shop/orders.py, and added a test. The total is now shown."
	return w
}

func BenchmarkNightOf200(b *testing.B) {
	w := ordinary(5)
	for b.Loop() {
		for range 200 {
			Find(w)
		}
	}
}

func BenchmarkDiffOf10000Lines(b *testing.B) {
	w := ordinary(1000)
	for b.Loop() {
		Find(w)
	}
}
