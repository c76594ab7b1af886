package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain makes the test binary the program that the tests start, if it is given a role.
func TestMain(m *testing.M) {
	switch os.Getenv("PROC_TEST_ROLE") {
	case "fail":
		fmt.Print("some output")
		fmt.Fprintln(os.Stderr, "it broke")
		os.Exit(3)
	case "wait":
		fmt.Print("+")
		_, _ = io.Copy(io.Discard, os.Stdin) // until the test closes it
	default:
		m.Run()
	}
}

func child(t *testing.T, role string, env ...string) Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return Cmd{Argv: []string{self}, Env: append(env, "PROC_TEST_ROLE="+role, "GOCOVERDIR="+t.TempDir())}
}

// startWaiting starts a child that runs until the test ends, and returns once it is up.
func startWaiting(t *testing.T, env ...string) *Process {
	t.Helper()
	p, stdin, stdout, err := StartPiped(child(t, "wait", env...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = stdin.Close()
		<-p.Done()
		_ = stdout.Close()
	})
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAFailureKeepsItsCodeAndBothStreams(t *testing.T) {
	cmd := child(t, "fail")
	out, err := Output(t.Context(), cmd)
	want := Error{Name: filepath.Base(cmd.Argv[0]), Code: 3, Stderr: "it broke"}
	got, ok := errors.AsType[*Error](err)
	if !ok || *got != want || string(out) != "some output" {
		t.Errorf("got %q, %#v; want some output, %#v", out, err, want)
	}
}

func TestRunStartsNothingOnceCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if out, err := Output(ctx, child(t, "fail")); !errors.Is(err, context.Canceled) || len(out) > 0 {
		t.Errorf("got %q, %v; want nothing but the cancellation", out, err)
	}
}

func TestAnOwnerEndsOnlyItsOwnProcesses(t *testing.T) {
	owner := NewOwner()
	ours := startWaiting(t, owner.Env())
	theirs := startWaiting(t, NewOwner().Env())
	owner.End(time.Minute)
	if code := ExitCode(ours.Wait()); code != 128+int(syscall.SIGTERM) {
		t.Errorf("its process ended with %d, want the code of SIGTERM", code)
	}
	if _, alive := lookup(theirs.PID()); !alive {
		t.Error("another owner's process was ended")
	}
}

func TestAnIdentityIsMoreThanItsPID(t *testing.T) {
	p := startWaiting(t)
	e, _ := lookup(p.PID())
	if !e.Alive() || e.parent != os.Getpid() {
		t.Fatalf("the child was looked up as %+v", e)
	}
	earlier := e.Identity
	earlier.Start--
	if earlier.Alive() || earlier.Signal(syscall.SIGKILL) {
		t.Error("an earlier process with the same id is taken for the child")
	}
}

func TestExitCode(t *testing.T) {
	for want, err := range map[int]error{
		0:  nil,
		7:  fmt.Errorf("wrapped: %w", &Error{Code: 7}),
		-1: io.EOF,
	} {
		if got := ExitCode(err); got != want {
			t.Errorf("ExitCode(%v) = %d, want %d", err, got, want)
		}
	}
}

func TestTail(t *testing.T) {
	for writes, want := range map[string]string{"ab": "ab", "ab cd ef": "cdef", "a bcdefg": "defg", "éabc": "abc"} {
		tail := &Tail{Limit: 4}
		for part := range strings.FieldsSeq(writes) {
			fmt.Fprint(tail, part)
		}
		if got := tail.String(); got != want {
			t.Errorf("after %q: got %q, want %q", writes, got, want)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestCaptureOutlivesAFailingWriter(t *testing.T) {
	var kept strings.Builder
	capture, err := NewCapture(fullDisk{}, &kept)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(capture, "all of it")
	capture.Finish()
	if kept.String() != "all of it\n" {
		t.Errorf("the other writer got %q", kept.String())
	}
}

func TestAStopwatchHardlyCountsASuspension(t *testing.T) {
	s := &Stopwatch{last: time.Now().Add(-time.Hour), total: time.Minute}
	if got := s.Elapsed(); got != time.Minute+Beat {
		t.Errorf("got %v, want %v", got, time.Minute+Beat)
	}
}
