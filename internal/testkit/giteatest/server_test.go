package giteatest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/tools"
)

func TestGiteaEndsWithAKilledTestBinary(t *testing.T) {
	tools.Path(t, "gitea")
	if os.Getenv("GITEATEST_CHILD") != "" {
		s, err := shared()
		if err != nil {
			t.Fatal(err)
		}
		_, _ = os.Stdout.WriteString(s.dir + "\n")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	child, stdin, stdout, err := proc.StartPiped(proc.Cmd{
		Argv: []string{os.Args[0], "-test.run=^" + t.Name() + "$"}, Env: append(os.Environ(), "GITEATEST_CHILD=1"),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	defer stdout.Close()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	dir := strings.TrimSpace(line)
	conn, err := new(net.Dialer).DialContext(t.Context(), "unix", filepath.Join(dir, "socket"))
	if err != nil {
		t.Fatalf("the child said %q: %v", line, err)
	}
	defer conn.Close()

	child.Signal(syscall.SIGKILL)
	forgetest.Eventually(t, func() error {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is left behind", dir)
		}
		return nil
	})
	_, _ = io.WriteString(conn, "GET /api/healthz HTTP/1.0\r\n\r\n")
	if reply, _ := io.ReadAll(conn); len(reply) > 0 {
		t.Errorf("Gitea still answers: %s", reply)
	}
}
