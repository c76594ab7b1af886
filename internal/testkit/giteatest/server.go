package giteatest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/forgetest"
	"autobuild/internal/testkit/tools"
)

const (
	admin    = "acme"
	password = "only-for-tests"
	nobody   = 65534
)

// Gitea listens on a socket file, so that it races nobody for a port. Each Repo forwards a loopback port to it.
const settings = `RUN_MODE = prod
WORK_PATH = %[1]s
[server]
PROTOCOL = http+unix
HTTP_ADDR = %[1]s/socket
ROOT_URL = http://127.0.0.1/
PUBLIC_URL_DETECTION = auto
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
; On a busy machine a channel can lose track of a pull request, which then is never mergeable.
[queue.pr_patch_checker]
TYPE = level
[log]
LEVEL = Warn
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
`

// keeper runs Gitea until its own stdin closes, as it does however the test binary ends.
const keeper = `
dir=$1 gitea=$2 admin=$3 password=$4
"$gitea" -c "$dir/app.ini" migrate &&
	"$gitea" -c "$dir/app.ini" admin user create --admin --username "$admin" --password "$password" \
		--email "$admin@example.invalid" --must-change-password=false && {
	"$gitea" -c "$dir/app.ini" web &
	pid=$!
	read -r _
	kill -KILL "$pid"
	wait "$pid"
}
rm -rf "$dir"
`

type server struct {
	dir       string
	keeper    *proc.Process
	lifeline  io.Closer
	transport *http.Transport
}

var (
	running atomic.Pointer[server]
	shared  = sync.OnceValues(start)
)

// Stop ends Gitea, if it was started, and waits until its files are gone. Call
// it at the end of TestMain; otherwise that happens just after the binary exits.
func Stop() {
	if s := running.Swap(nil); s != nil {
		// Gitea is killed, so how it ends says nothing.
		_ = s.lifeline.Close()
		_ = s.keeper.Wait()
	}
}

func start() (*server, error) {
	// Not $TMPDIR, which may be closed to other users, or too long a path for a socket.
	dir, err := os.MkdirTemp("/tmp", "giteatest")
	if err != nil {
		return nil, err
	}
	argv, err := prepare(dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	stdin, lifeline, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	defer stdin.Close()
	// A file, because a pipe to a dead test binary would end the keeper before it has cleaned up.
	log, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	defer log.Close()
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(dir, "socket"))
	}
	s := &server{dir: dir, lifeline: lifeline, transport: &http.Transport{DialContext: dial}}
	s.keeper, err = proc.Start(proc.Cmd{
		Argv:   argv,
		Dir:    dir,
		Stdin:  stdin,
		Stdout: log,
		Stderr: log,
		Env:    []string{"HOME=" + dir, "USER=gitea", "PATH=" + os.Getenv("PATH")},
	})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	running.Store(s)
	if err := s.awaitReady(); err != nil {
		Stop()
		output, _ := io.ReadAll(io.NewSectionReader(log, 0, 1<<20)) // it only adds to the message
		return nil, fmt.Errorf("start gitea: %w\n%s", err, output)
	}
	return s, nil
}

// prepare fills dir, and returns the command that runs Gitea there.
func prepare(dir string) ([]string, error) {
	binary, err := tools.Find("gitea")
	if err != nil {
		return nil, err
	}
	binary, err = filepath.EvalSymlinks(binary)
	if err != nil {
		return nil, err
	}
	ini := filepath.Join(dir, "app.ini")
	if err := os.WriteFile(ini, fmt.Appendf(nil, settings, dir), 0o600); err != nil {
		return nil, err
	}
	if os.Geteuid() != 0 {
		return []string{"sh", "-c", keeper, "sh", dir, binary, admin, password}, nil
	}
	// Gitea refuses to run as root, and the checkout may be closed to anyone else.
	reachable := filepath.Join(dir, "gitea")
	if os.Link(binary, reachable) != nil {
		if err := proc.Run(context.Background(), proc.Cmd{Argv: []string{"cp", binary, reachable}}); err != nil {
			return nil, err
		}
	}
	argv := []string{
		"setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups",
		"sh", "-c", keeper, "sh", dir, reachable, admin, password,
	}
	return argv, errors.Join(os.Chown(dir, nobody, nobody), os.Chown(ini, nobody, nobody))
}

func (s *server) awaitReady() error {
	var gone error
	err := forgetest.Poll(func() error {
		select {
		case <-s.keeper.Done():
			gone = errors.New("it exited")
			return nil
		default:
			_, _, err := s.client(admin).GetMyUserInfo()
			return err
		}
	})
	return errors.Join(err, gone)
}
