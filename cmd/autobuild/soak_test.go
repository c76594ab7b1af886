package main_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/world"
)

var (
	soakKills  = flag.Int("soak.kills", 12, "how many kills TestSoak makes at least")
	soakSeed   = flag.Int("soak.seed", 1, "the seed of TestSoak's first world")
	soakWorlds = flag.Int("soak.worlds", 2, "how many worlds TestSoak runs at once")
)

var targets = []string{"supervisor", "runner", "agent", "check", "git", "everything"}

// faults are what a task's sessions do after the prologue. Each comes right in the end.
var faults = []string{
	``,
	`[ $N != 1 ] || write "broken-$ID"; [ $N = 1 ] || rm -f "broken-$ID"`,
	`touch shared; sed -i '/^[<=>]\{7\}/d' shared; echo "$ID" >>shared`,
	`report COMPLETE`,
	`[ $N != 1 ] || exit 1`,
	`commit; write "more-$ID"; : >"$(git rev-parse --git-dir)/index.lock"; report COMPLETE`,
	`git commit -qm Aside --allow-empty && git checkout -q --detach HEAD^`,
	`setsid sleep 600 >/dev/null 2>&1 &`,
	`[ $N != 1 ] || { echo '{"status":' >"$DIR/result.json"; exit 0; }`,
	// An agent's git habits.
	`commit; git fetch -q "$WORLD/repo" main && git reset -q --soft FETCH_HEAD`,
	`commit; git fetch -q "$WORLD/repo" main && { git merge -q --no-edit FETCH_HEAD || git merge --abort; }`,
	`commit; write "more-$ID"; git add -A; git commit -q --amend -m Amended`,
	`commit && write "aside-$ID" && git stash -qu`, // if the commit is killed, the stash would take the work too
	`git stash pop -q; git config core.hooksPath /dev/null; git update-index --assume-unchanged notes.txt`,
}

// scenario is one world: its backlog, and what happens to it.
type scenario struct {
	Parallel int
	Style    string
	Tasks    []scenarioTask
	Upsets   []upset
}

type scenarioTask struct {
	Fault int
	Needs []string
}

// upset is a kill or a person's act. It waits for progress, not for time, so that it reaches as far on a busy machine.
type upset struct {
	What  string
	After int // git commands since the last upset
	Pick  int
}

func drawScenario(t *rapid.T) scenario {
	// rapid favours small numbers, and every choice here should be as likely as the next.
	below := func(n int, label string) (choice int) {
		for range 12 {
			choice *= 2
			if rapid.Bool().Draw(t, label) {
				choice++
			}
		}
		return choice % n
	}
	sc := scenario{
		Parallel: 1 + below(4, "parallel"),
		Style:    rapid.SampledFrom([]string{"merge", "squash"}).Draw(t, "style"),
	}
	for i := range 6 + below(8, "tasks") {
		task := scenarioTask{Fault: below(len(faults), "fault")}
		for j := range i {
			if below(i+1, "edge") == 1 {
				task.Needs = append(task.Needs, fmt.Sprint("t", j))
			}
		}
		sc.Tasks = append(sc.Tasks, task)
	}
	byAPerson := []string{"commit", "edit", "add a task", "delete the logs", "stash", "gc"}
	acts := slices.Concat(byAPerson, slices.Repeat(targets, 2))
	for range 4 * len(sc.Tasks) {
		sc.Upsets = append(sc.Upsets, upset{
			What:  acts[below(len(acts), "act")],
			After: below(12, "after"),
			Pick:  below(1000, "pick"),
		})
	}
	return sc
}

// TestSoak kills at random in random worlds.
// The seed fixes a world and its upsets, but not the instants at which they come.
func TestSoak(t *testing.T) {
	t.Parallel()
	var (
		mu                  sync.Mutex
		wg                  sync.WaitGroup
		kills, broken       = map[string]int{}, map[string]int{}
		total, worlds, done int
	)
	next := func() (seed int, more bool) {
		mu.Lock()
		defer mu.Unlock()
		more = total < *soakKills && !t.Failed() && worlds < *soakKills
		if more {
			worlds++
		}
		return *soakSeed + worlds - 1, more
	}
	for range *soakWorlds {
		wg.Go(func() {
			for seed, more := next(); more; seed, more = next() {
				t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
					s := newSoak(t, rapid.Custom(drawScenario).Example(seed))
					gitConfig := s.Read(".git/config")
					s.play()
					if now := s.Read(".git/config"); now != gitConfig {
						t.Errorf("the person's git config is now:\n%s", now)
					}
					found := s.kept()
					s.survivesRebase()
					mu.Lock()
					defer mu.Unlock()
					done += len(s.tasks)
					for target, n := range s.kills {
						kills[target] += n
						total += n
					}
					for kind, list := range found {
						broken[kind] += len(list)
					}
				})
			}
		})
	}
	wg.Wait()
	report := fmt.Sprintf("%d kills in %d worlds of %d tasks in all", total, worlds, done)
	for _, target := range slices.Sorted(maps.Keys(kills)) {
		report += fmt.Sprintf("\n%6d %s", kills[target], target)
	}
	report += "\nbroken promises"
	for _, kind := range []string{lost, landedTwice, redTips, strays, workLost, restarted, dirtied, litter} {
		report += fmt.Sprintf("\n%6d %s", broken[kind], kind)
	}
	t.Log(report)
	if total < *soakKills && !t.Failed() && done > 0 {
		t.Errorf("only %d kills found a victim", total)
	}
}

// soak is a scenario being played.
type soak struct {
	*night
	scenario
	run     *world.Command
	kills   map[string]int
	log     strings.Builder
	unsaved []string // what the person has yet to commit
}

func newSoak(t *testing.T, sc scenario) *soak {
	s := &soak{scenario: sc, kills: map[string]int{}}
	s.night = newNight(t, fmt.Sprint("max_parallel: ", sc.Parallel), "merge_style: "+sc.Style, "max_repairs: 100")
	s.Env = append(s.Env, "GIT_TRACE="+s.Root+"/trace")
	s.Write("../on-check", "sleep 0.05\n")
	for i, task := range sc.Tasks {
		script := "tool; sleep 0.05; tool_done\n" + faults[task.Fault]
		s.task(fmt.Sprint("t", i), script, "depends_on: ["+strings.Join(task.Needs, ", ")+"]")
	}
	s.begin()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%+v\n%s", sc, s.log.String())
		}
	})
	return s
}

func (s *soak) play() {
	s.run = s.Start("run")
	for i, u := range s.Upsets {
		if !s.progress(u.After) {
			break
		}
		fmt.Fprintf(&s.log, "%s upset: %s\n", time.Now().Format(time.TimeOnly), u.What)
		switch u.What {
		case "commit":
			s.Write(fmt.Sprint("person/", i), "by a person\n")
			s.commit(fmt.Sprint("person/", i))
		case "edit":
			s.edit(fmt.Sprintln("edit", i))
		case "add a task":
			s.task(fmt.Sprint("late", i), faults[u.Pick%len(faults)])
			s.commit(fmt.Sprintf("tasks/late%d.md", i))
		case "stash":
			// Git stash reads the index before it locks it, and so can undo the write of any git command beside it.
			s.try(`export GIT_INDEX_FILE="$WORLD/index"; cp .git/index "$GIT_INDEX_FILE" &&
				git stash store --quiet "$(git stash create)"`)
		case "gc":
			s.try("git gc --quiet")
		case "delete the logs":
			_ = os.RemoveAll(s.Repo + "/.autobuild/sessions") // a session may be writing there
		default:
			if s.kill(u) {
				s.kills[u.What]++
			}
		}
	}
	// The last upset may yet end this run. Those after it have no excuse.
	s.collect()
	s.run = s.Start("run")
	s.collect()
	if len(s.unsaved) > 0 {
		s.Git(append([]string{"add", "--"}, s.unsaved...)...)
		s.Git(append([]string{"commit", "--quiet", "--allow-empty", "--message=Mine", "--"}, s.unsaved...)...)
		s.run = s.Start("run")
	}
	if s.run.Code() != 0 {
		s.t.Errorf("a run that nothing disturbed failed:\n%s", s.run.Output())
	}
}

// collect waits for the run, and does what a person would on finding it ended.
func (s *soak) collect() int {
	code := s.run.Code()
	fmt.Fprintf(&s.log, "%s\nexit %d\n", s.run.Output(), code)
	if code == 3 {
		for id, row := range s.night.Tasks() {
			// Even restarts that are nobody's fault are bounded.
			if row.State == "blocked" && slices.Contains([]string{"runner-died", "vanished", "conflict"}, row.Cause) {
				s.Run(0, "retry", id)
			}
		}
	}
	return code
}

// progress waits until about n more git commands have begun, and keeps a run going.
// It is false once the backlog is drained.
func (s *soak) progress(n int) bool {
	const traceLine, quiet = 200, 3 * time.Second
	size := func() int64 {
		info, err := os.Stat(s.Root + "/trace")
		s.Must(err)
		return info.Size()
	}
	goal := size() + int64(n*traceLine)
	for start := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		if exited(s.run) {
			if s.collect() == 0 {
				return false
			}
			s.run = s.Start("run")
		}
		if size() >= goal || time.Since(start) > quiet {
			return true
		}
	}
}

// kill reports whether it found a victim.
func (s *soak) kill(u upset) bool {
	if u.What == "everything" {
		defer s.run.Code()
		return s.killAll()
	}
	for start := time.Now(); !exited(s.run) && time.Since(start) < 2*time.Second; time.Sleep(10 * time.Millisecond) {
		victims := slices.DeleteFunc(s.processes(), func(p process) bool {
			// The git processes that stay up are mostly idle, so they get only a part of the upsets.
			server := strings.Contains(p.args, "--batch-command") || strings.Contains(p.args, "update-ref --stdin")
			return p.role != u.What || server && u.Pick%3 != 0
		})
		if len(victims) == 0 {
			continue
		}
		if victim := victims[u.Pick/3%len(victims)]; s.signal(victim, syscall.SIGKILL) {
			fmt.Fprintf(&s.log, "killed %s\n", victim.args[max(0, len(victim.args)-150):])
			return true
		}
	}
	return false
}

// commit is a person committing one file. If a lock keeps them from it, they come back to it at the end.
func (s *soak) commit(name string) {
	script := `echo "$0" >>"$WORLD/wrote"; git add -- "$0" && git commit --quiet --message=Mine -- "$0"`
	if !s.try(script, name) {
		s.unsaved = append(s.unsaved, name)
	}
}

// try runs a person's script, which a lock of the run's may refuse.
func (s *soak) try(script string, args ...string) bool {
	argv := append([]string{"sh", "-c", script}, args...)
	return proc.Run(s.t.Context(), s.Cmd(argv...)) == nil
}

// survivesRebase is the morning's `git pull --rebase`, which must change no file.
func (s *soak) survivesRebase() {
	before := s.Git("rev-parse", "main")
	s.Git("rebase", "--quiet", "--autostash", "--force-rebase", s.Git("rev-list", "--max-parents=0", "main"))
	if changed := s.Git("diff", "--name-only", before, "main"); changed != "" {
		s.t.Errorf("a rebase of base changed %q", changed)
	}
}
