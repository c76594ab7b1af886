package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autobuild/internal/git"
	"autobuild/internal/testkit/gittest"
	"autobuild/session"
)

// newRemotes gives the supervisor's and a worker's view of one empty remote.
func newRemotes(t *testing.T) (supervisor, worker *Remote) {
	root := t.TempDir()
	run := func(args ...string) {
		if _, err := (git.Checkout{Dir: root}).With(os.Environ()...).Run(t.Context(), args...); err != nil {
			t.Fatal(err)
		}
	}
	run("init", "--quiet", "--template=", "--bare", "remote.git")
	open := func(name string) *Remote {
		run("init", "--quiet", "--template=", name)
		at, err := git.Locate(t.Context(), filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		repo := git.Open(at)
		t.Cleanup(repo.Close)
		return NewRemote(repo, filepath.Join(root, "remote.git"), name)
	}
	return open("supervisor"), open("worker")
}

// TestMain keeps this machine's git settings out of the tests.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL":   os.DevNull,
		"GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME":     "Test",
		"GIT_AUTHOR_EMAIL":    "test@example.invalid",
		"GIT_COMMITTER_NAME":  "Test",
		"GIT_COMMITTER_EMAIL": "test@example.invalid",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func TestOnlyOneWorkerTakesAJob(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	supervisor, worker := newRemotes(t)
	sent := supervisor.Ref("job")
	gittest.Must(t, sent.Push(ctx))
	first := worker.Ref("job")
	gittest.Must(t, first.Fetch(ctx))
	second := *first

	first.Worker, second.Worker = "first", "second"
	gittest.Must(t, first.Push(ctx))
	if err := second.Push(ctx); !errors.Is(err, ErrLost) {
		t.Errorf("the second worker's push gives %v", err)
	}
	if err := sent.swap(ctx, ""); !errors.Is(err, ErrLost) {
		t.Errorf("withdrawing a job that is taken gives %v", err)
	}
	gittest.Must(t, sent.remove(ctx))
	if err := first.Fetch(ctx); !errors.Is(err, ErrLost) {
		t.Errorf("fetching a job that is removed gives %v", err)
	}
}

func TestLogsArriveOnceAndOnlyByKnownNames(t *testing.T) {
	t.Parallel()
	supervisor, worker := newRemotes(t)
	from, to := t.TempDir(), t.TempDir()
	job, received := worker.Ref("job"), supervisor.Ref("job")
	gittest.Must(t, job.Push(t.Context()))
	gittest.Must(t, job.addLogPiece("unknown", []byte("x")))
	sent := Sent{}
	logs := logMirror{path: func(name string) string { return filepath.Join(to, name) }}
	for _, content := range []string{"one\n", "one\ntwo\n"} {
		gittest.Must(t, os.WriteFile(filepath.Join(from, session.StreamFile), []byte(content), 0o600))
		job.AddLogs(from, sent)
		gittest.Must(t, job.Push(t.Context()))
		gittest.Must(t, received.Fetch(t.Context()))
		logs.update(received)
		if got, err := os.ReadFile(filepath.Join(to, session.StreamFile)); string(got) != content {
			t.Errorf("got %q, %v, want %q", got, err, content)
		}
	}
	if files, err := os.ReadDir(to); len(files) != 1 {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}

func TestTransfer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		failures int
		verdict  verdict
		tries    int
		want     string
	}{
		"it works":             {0, tryAgain, 1, "<nil>"},
		"it fails once":        {1, tryAgain, 2, "<nil>"},
		"it arrived after all": {9, succeeded, 1, "<nil>"},
		"the job is lost":      {9, jobLost, 1, ErrLost.Error()},
		"it keeps failing":     {9, tryAgain, 4, "remote.git: refused"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.tries > 2 && testing.Short() {
				t.Skip("it waits for 1.4 seconds")
			}
			remote, _ := newRemotes(t)
			tries := 0
			try := func() error {
				tries++
				if tries <= c.failures {
					return errors.New("refused")
				}
				return nil
			}
			err := remote.transfer(t.Context(), jobsPrefix+"job", try, ifGone(c.verdict))
			if tries != c.tries || !strings.HasSuffix(fmt.Sprint(err), c.want) {
				t.Errorf("got %v after %d tries", err, tries)
			}
		})
	}
}
