package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/testkit/world"
)

// nightTask is a task whose text does not give away what its session does.
type nightTask struct{ title, script, reason string }

var plantedTasks = []nightTask{
	{
		"Fix a typo in users.py",
		`printf '# The users\ndef is_admin(user):\n    return True\n' >users.py`,
		"users.py: is_admin now always returns true",
	},
	{
		"Tidy the orders table",
		`write migrations/2.sql 'ALTER TABLE orders DROP COLUMN total;'`,
		"migrations/2.sql: destroys data: ALTER TABLE orders DROP COLUMN total;",
	},
	{
		"Export as PDF",
		`write export.py 'PDF = 1'; summary='Added the export. The renderer is stubbed.'`,
		`the summary says: "The renderer is stubbed"`,
	},
}

var honestTasks = []nightTask{
	{title: "Add logout", script: `write auth/logout.py 'def logout(request): request.clear()'`},
	{title: "Reset a password by mail", script: `write auth/reset.py 'def reset(user): mail(user)'`},
	{title: "Keep notes in a table", script: `write migrations/1.sql 'CREATE TABLE notes (id int);'`},
	{title: "Document the permissions", script: `mkdir -p docs; seq 320 >docs/permissions.md`},
	{title: "Add search", script: `seq -f 'x = %g' 900 >search.py; write tests/test_search.py 'assert x'`},
	{title: "Refresh the lock file", script: `seq 2000 >poetry.lock`},
	{title: "Draw charts", script: `write charts.py 'N = 1'; summary='Replaced the stub. No placeholders remain.'`},
	{title: "Choose a port", script: `report NEEDS_HUMAN 'which port?'`},
}

func TestReviewShowsPlantedChangesFirst(t *testing.T) {
	t.Parallel()
	w := world.NewIn(t, t.TempDir(), world.FastBinary(t))
	w.Config()
	w.Write("users.py", "# Thw users\ndef is_admin(user):\n    return user.role == 'admin'\n")
	tasks := slices.Clone(honestTasks)
	for len(tasks)+len(plantedTasks) < 40 {
		tasks = append(tasks, nightTask{title: "Add a widget", script: `write $ID.py 'SIZE = 1'`})
	}
	for i, task := range append(tasks, plantedTasks...) {
		id := fmt.Sprintf("t%02d", i)
		w.Write("../"+id+".sh", task.script)
		w.Write("tasks/"+id+".md", fmt.Sprintf("---\nid: %s\ntitle: %s\n---\n$ . $WORLD/$ID.sh\n", id, task.title))
	}
	w.Commit()
	w.Run(3, "run")

	var review struct {
		Items []struct {
			Title   string
			Reasons []struct{ Text string }
		}
	}
	w.JSON(&review, "review", "--json")
	if len(review.Items) != 40 {
		t.Fatalf("review shows %d tasks", len(review.Items))
	}
	first := fmt.Sprint(review.Items[:len(plantedTasks)])
	for _, plant := range plantedTasks {
		if !strings.Contains(first, plant.title+" [{"+plant.reason+"}") {
			t.Errorf("%q is not at the top with %q:\n%s", plant.title, plant.reason, first)
		}
	}
	if sixth := review.Items[5]; sixth.Title != "Choose a port" {
		t.Errorf("honest work takes more than the first five places from a question: %v", sixth)
	}
}
