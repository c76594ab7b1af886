package main_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// coveredElsewhere names the test that kills at the crash points of a package
// when a plain run does not reach them.
var coveredElsewhere = map[string]string{
	"internal/watch":   "TestWatchFromIssueToFollowUp",
	"internal/fleet":   "TestSupervisorKilledAtEachStep",
	"integrate/pr":     "TestPulls",
	"integrate/byhand": "TestOpenKilledAtEachStep",
	"reaper/verifier":  "TestVerifierKilled",
	"internal/request": "TestDoKilledAtEachStep",
}

// detours lead a run to the crash points that are off its usual path.
var detours = map[string]func(*night){
	"review-recorded": func(n *night) { n.Config("integration: branch", "checks: [night-check]") },
	"base-pushed": func(n *night) {
		n.Git("clone", "--quiet", "--bare", "--template=", ".", "../remote.git")
		n.Git("remote", "add", "origin", n.Root+"/remote.git")
		n.Write(".autobuild/config.yml", n.Read(".autobuild/config.yml")+"push: true\n")
	},
	"pause-recorded": func(n *night) {
		n.task("limited", `[ $N != 1 ] || { `+usageLimit(1)+`; }`)
		n.Git("add", "tasks")
		n.Git("commit", "--quiet", "--message=Add a task")
	},
}

// crashPoints finds the name of every crash point in the source that is not covered elsewhere.
func crashPoints(t *testing.T) (names []string) {
	root, call, tests := os.DirFS("../.."), regexp.MustCompile(`\bcrash\.Point\((.*)\)`), ""
	err := fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		isHidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		if err == nil && d.IsDir() && isHidden {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		source, err := fs.ReadFile(root, name)
		_, covered := coveredElsewhere[path.Dir(name)]
		if strings.HasSuffix(name, "_test.go") {
			tests += string(source)
		} else if !covered {
			for _, match := range call.FindAllSubmatch(source, -1) {
				names = append(names, strings.Trim(string(match[1]), `"`))
			}
		}
		return err
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d crash points: %v", len(names), err)
	}
	for where, test := range coveredElsewhere {
		if !strings.Contains(tests, "\nfunc "+test) {
			t.Errorf("the crash points of %s are left to %s, and there is no such test", where, test)
		}
	}
	return names
}

func TestKillAtEveryCrashPoint(t *testing.T) {
	t.Parallel()
	for _, point := range crashPoints(t) {
		for victim, mode := range map[string]string{"alone": "kill", "everything": "wait"} {
			t.Run(point+"/"+victim, func(t *testing.T) {
				t.Parallel()
				n := newNight(t)
				// The first session of a ends away from its branch, with a file uncommitted, and fails the check.
				n.task("a", `if [ $N = 1 ]; then
	git commit -qm Aside --allow-empty; git checkout -q --detach HEAD^; write broken-a; report COMPLETE
fi
rm -f broken-a; mark go`)
				n.task("slow", "await go")
				n.begin()
				if detour := detours[point]; detour != nil {
					detour(n)
				}
				n.Write("../crash/"+point, mode)
				first, hit := n.Start("run"), "crash/"+point+".hit"
				n.Await(point, func() bool { return n.Marked(hit) || exited(first) })
				if !n.Marked(hit) {
					t.Fatalf("the run never came there; add to detours or coveredElsewhere:\n%s", first.Output())
				}
				if mode == "wait" {
					n.killAll()
				}
				n.Mark("go")
				code := first.Code()
				t.Log(first.Output())
				n.finish("--set", "integration=auto-merge")
				if mode == "kill" && code == 128+int(syscall.SIGKILL) && point != "pause-recorded" {
					n.started("a a slow") // the supervisor's death costs no session
				} else if mode == "kill" && point != "pause-recorded" && code != 0 {
					t.Errorf("a runner's death ended the run with %d", code)
				}
			})
		}
	}
}

func TestKillBetweenALandingsRecordAndItsBranch(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.task("a", "")
	n.begin()
	n.Write("../crash/landing-recorded", "kill")
	n.Start("run").Code()
	n.Git("branch", "autobuild/a", "main^2^") // as if git had not come to delete it
	n.finish()
}
