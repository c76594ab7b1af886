package main_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"autobuild/internal/proc"
)

const (
	branchOfA = "refs/heads/autobuild/a"
	recordOfA = "refs/autobuild/tasks/a"
)

// refDamage is what a power cut can do to a ref.
var refDamage = map[string]func(n *night, ref string){
	"empty":          func(n *night, ref string) { n.Write(".git/"+ref, "") },
	"zeros":          func(n *night, ref string) { n.Write(".git/"+ref, strings.Repeat("\x00", 41)) },
	"missing object": func(n *night, ref string) { n.Must(os.Remove(n.objectFile(n.advance(ref)))) },
	"empty object":   func(n *night, ref string) { n.emptyObject(n.advance(ref)) },
}

// advance moves a ref to a new commit on top of its tip.
func (n *night) advance(ref string) string {
	commit := n.Git("commit-tree", "-p", ref, "-m", "Not synced", ref+"^{tree}")
	n.Git("update-ref", ref, commit)
	return commit
}

func (n *night) objectFile(id string) string {
	return n.Repo + "/.git/objects/" + id[:2] + "/" + id[2:]
}

func (n *night) emptyObject(id string) {
	n.Must(os.Remove(n.objectFile(id)))
	n.Must(os.WriteFile(n.objectFile(id), nil, 0o444))
}

// typeFixes types the commands that some output gives for damaged refs.
func (n *night) typeFixes(output string) {
	n.t.Helper()
	fixes := regexp.MustCompile(`type: (rm -f .*)`).FindAllStringSubmatch(output, -1)
	if fixes == nil {
		n.t.Fatalf("there is no fix in:\n%s", output)
	}
	for _, fix := range fixes {
		n.Must(proc.Run(n.t.Context(), n.Cmd("sh", "-c", fix[1])))
	}
}

// reviewNight has one task, whose checked work waits on its branch.
func reviewNight(t *testing.T) *night {
	t.Parallel()
	n := newNight(t, "integration: branch")
	n.task("a", "")
	n.Commit()
	n.Run(0, "run")
	return n
}

func (n *night) isAt(ref, want string) {
	n.t.Helper()
	got := n.Git("rev-parse", ref)
	if got != want {
		n.t.Fatalf("%s is at %s, not %s", ref, got, want)
	}
}

func TestDamagedBranchIsRebuilt(t *testing.T) {
	t.Parallel()
	for name, damage := range refDamage {
		t.Run(name, func(t *testing.T) {
			n := reviewNight(t)
			work := n.Git("rev-parse", branchOfA)
			damage(n, branchOfA)
			n.Must(os.RemoveAll(n.Repo + "/.git/logs/" + branchOfA))
			n.contains(n.Run(0, "doctor"), branchOfA+" is damaged", "autobuild run fixes it")
			n.Expect("a=review")
			n.contains(n.Run(0, "run"), branchOfA+" was damaged, and has been rebuilt")
			n.isAt(branchOfA, work)
			n.started("a")
			n.Git("gc", "--quiet")
		})
	}
}

func TestDamagedBranchKeepsAPersonsWholeCommits(t *testing.T) {
	n := reviewNight(t)
	n.Git("switch", "--quiet", "autobuild/a")
	n.Write("whole.txt", "synced\n")
	n.Commit()
	whole := n.Git("rev-parse", "HEAD")
	n.Write("torn.txt", "not synced\n")
	n.Commit()
	n.Git("switch", "--quiet", "main")
	n.emptyObject(n.Git("rev-parse", "autobuild/a:torn.txt"))
	n.Write(".git/"+branchOfA, "")
	n.Run(0, "run")
	n.isAt(branchOfA, whole)
}

func TestDamagedRecordIsNamedWithItsFix(t *testing.T) {
	t.Parallel()
	for name, damage := range refDamage {
		t.Run(name, func(t *testing.T) {
			n := reviewNight(t)
			refs := []string{recordOfA, "refs/autobuild/runs/main"}
			before := n.Git("rev-parse", refs[0], refs[1])
			for _, ref := range refs {
				damage(n, ref)
			}
			for _, command := range []string{"doctor", "run", "status", "show a", "clean"} {
				out := n.Run(1, strings.Fields(command)...)
				n.contains(out, refs[0]+" is damaged", refs[1]+" is damaged", "git update-ref")
			}
			n.typeFixes(n.Run(2, "run", "--dry-run"))
			n.contains(n.Git("rev-parse", refs[0], refs[1]), before)
			n.Run(0, "run")
			n.Expect("a=review")
			n.started("a")
		})
	}
}

func TestDamagedRecordHidesNoOlderPackedOne(t *testing.T) {
	n := reviewNight(t)
	newest := n.Git("rev-parse", recordOfA)
	n.Git("update-ref", recordOfA, recordOfA+"^")
	n.Git("pack-refs", "--all")
	n.Write(".git/"+recordOfA, "")
	n.typeFixes(n.Run(1, "run"))
	n.isAt(recordOfA, newest)
}

func TestDamagedRecordOfWhichNothingSurvives(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.task("a", "")
	n.begin()
	n.Write(".git/"+recordOfA, "")
	out := n.Run(1, "run")
	n.contains(out, "nothing of it survives")
	n.started("")
	n.typeFixes(out)
	n.finish()
}

func TestDamagedWorkFallsBackToAnEarlierRecord(t *testing.T) {
	n := reviewNight(t)
	n.Must(os.Remove(n.objectFile(n.Git("rev-parse", branchOfA))))
	n.typeFixes(n.Run(1, "run"))
	n.Run(0, "run")
	n.Expect("a=review")
	n.started("a")
	n.Git("cat-file", "-e", branchOfA+":work/a.1")
}

func TestDamagedRefsDoNotStopAFetch(t *testing.T) {
	t.Parallel()
	n := newNight(t, "push: true")
	n.task("a", "")
	n.task("b", "")
	n.begin()
	n.addOrigin()
	n.Run(0, "run", "a")
	for _, ref := range []string{branchOfA, "refs/heads/autobuild/unknown", "refs/autobuild/remote/a"} {
		n.Write(".git/"+ref, "")
	}
	n.contains(n.finish(), "refs/autobuild/remote/a was damaged, and has been removed")
	n.started("a b")
}

func TestDamagedBaseIsNotTakenForAnEmptyBacklog(t *testing.T) {
	n := reviewNight(t)
	n.Write(".git/refs/heads/main", "")
	n.contains(n.Run(1, "status"), "refs/heads/main is damaged")
}
