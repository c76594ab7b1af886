package forge_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/proc"
	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/giteatest"
	"autobuild/internal/testkit/githubtest"
)

func TestMain(m *testing.M) {
	defer giteatest.Stop()
	m.Run()
}

// fixture is a repository with one commit on main, a clone of it, and the Forge under test.
type fixture struct {
	*testing.T
	repo   forgetest.Repo
	forge  forge.Forge
	dir    string
	env    []string
	quirks quirks
}

// quirks is where the contract lets forges differ.
type quirks struct {
	pageSize int
	conflict forge.Conflict // of a pull request that conflicts
	etags    bool
}

var quirksOf = map[string]quirks{
	"github": {pageSize: 100, conflict: forge.ConflictYes, etags: true},
	"gitea":  {pageSize: 50, conflict: forge.ConflictUnknown},
}

// onBoth runs one part of the contract on each forge.
func onBoth(t *testing.T, test func(f *fixture)) {
	t.Parallel()
	t.Run("github", func(t *testing.T) { test(newFixture(t, githubtest.New(t))) })
	t.Run("gitea", func(t *testing.T) { test(newFixture(t, giteatest.New(t))) })
}

func newFixture(t *testing.T, repo forgetest.Repo) *fixture {
	f := &fixture{T: t, repo: repo, dir: t.TempDir(), quirks: quirksOf[repo.Kind()]}
	f.env = append(repo.Env(forgetest.Bot), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "GIT_CONFIG_NOSYSTEM=1")
	f.forge = f.open(repo.RemoteURL())
	f.git("init", "--initial-branch=main")
	f.git("remote", "add", "origin", repo.RemoteURL())
	f.git("commit", "--allow-empty", "-m", "Start")
	f.git("push", "origin", "main")
	return f
}

func getenv(env ...string) func(string) string {
	return func(name string) string {
		for _, entry := range slices.Backward(env) {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func (f *fixture) open(remote string, env ...string) forge.Forge {
	f.Helper()
	options := forge.Options{RemoteURL: remote, Getenv: getenv(slices.Concat(f.env, env)...), MaxRetries: 2}
	opened, err := hosts.Open(f.Context(), options)
	f.ok(err)
	return opened
}

func (f *fixture) tryGit(args ...string) (string, error) {
	argv := append([]string{"git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"}, args...)
	out, err := proc.Output(f.Context(), proc.Cmd{Argv: argv, Dir: f.dir, Env: f.env})
	return strings.TrimSpace(string(out)), err
}

func (f *fixture) git(args ...string) string {
	f.Helper()
	out, err := f.tryGit(args...)
	f.ok(err)
	return out
}

// commit makes branch one commit, of one file, on top of from.
func (f *fixture) commit(branch, from, file string) {
	f.Helper()
	f.git("checkout", "-B", branch, from)
	f.ok(os.WriteFile(filepath.Join(f.dir, file), []byte(branch+"\n"), 0o600))
	f.git("add", file)
	f.git("commit", "-m", "Write "+file)
}

func (f *fixture) push(branch, from, file string) (sha string) {
	f.Helper()
	f.commit(branch, from, file)
	f.git("push", "origin", branch)
	return f.git("rev-parse", "HEAD")
}

func (f *fixture) propose(branch, base, file string) forge.PR {
	f.Helper()
	f.push(branch, base, file)
	pr, err := f.forge.CreatePR(f.Context(), forge.NewPR{Head: branch, Base: base, Title: "Add " + file, Body: "Why"})
	f.ok(err)
	return pr
}

// await reads a pull request until it is as wanted.
func (f *fixture) await(number int, want func(forge.PR) bool) (pr forge.PR) {
	f.Helper()
	forgetest.Eventually(f, func() (err error) {
		pr, err = f.forge.PR(f.Context(), number)
		if err == nil && !want(pr) {
			return fmt.Errorf("the pull request stays %+v", pr)
		}
		return err
	})
	return pr
}

func clean(pr forge.PR) bool { return pr.Conflict == forge.ConflictNo }

// merge asks until the forge has made up its mind.
func (f *fixture) merge(pr forge.PR, style forge.Style) (err error) {
	f.Helper()
	forgetest.Eventually(f, func() error {
		if err = f.forge.Merge(f.Context(), pr.Number, pr.HeadSHA, style); errors.Is(err, forge.ErrNotYet) {
			return err
		}
		return nil
	})
	return err
}

// count is how many requests so far contain all of parts.
func (f *fixture) count(parts ...string) int {
	return len(slices.DeleteFunc(f.repo.Requests(), func(request string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(request, part) })
	}))
}

func (f *fixture) ok(err error) {
	f.Helper()
	f.is(err, nil)
}

func (f *fixture) is(err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Fatalf("got error %v, want %v", err, want)
	}
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Fatalf("got  %+v\nwant %+v", got, want)
	}
}
