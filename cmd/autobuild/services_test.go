package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// unboxed is a world with no sandbox.
func unboxed(t *testing.T) *boxed {
	t.Parallel()
	return &boxed{World: world.New(t), t: t}
}

// withRedis puts the real server and its client on PATH.
func (b *boxed) withRedis() {
	server, err := filepath.EvalSymlinks(tools.Path(b.t, "redis-server"))
	b.Must(err)
	b.Must(os.Symlink(tools.Path(b.t, "redis-server"), b.Root+"/bin/redis-server"))
	b.Must(os.Symlink(filepath.Join(filepath.Dir(server), "redis-cli"), b.Root+"/bin/redis-cli"))
}

// serviceDataIsGone checks the folder that a service has named in a file, as its $SERVICE_DIR or the like.
func (b *boxed) serviceDataIsGone(named string) {
	b.t.Helper()
	_, rest, found := strings.Cut(named, "/tmp/autobuild-services-")
	name, _, _ := strings.Cut(rest, "/")
	if _, err := os.Stat("/tmp/autobuild-services-" + name); !found || err == nil {
		b.t.Errorf("the data is left, or was never named, in: %s", named)
	}
}

func TestEachSessionAndCheckHasItsOwnPostgresAndRedisAtTheUsualPorts(t *testing.T) {
	tools.Path(t, "psql")
	b := newBox(t, "bubblewrap")
	b.withRedis()
	b.config("services: [PostgreSQL, redis]", "copy: [.env]", "sandbox_check_network: false", "checks:",
		`  - psql -c 'create table t (n int); insert into t values (1)' && redis-cli incr n`,
		`  - . ./.env && test "$(psql "$DATABASE_URL" -Atc 'select count(*) from t') $(redis-cli get n)" = "1 1"`)
	b.Write(".gitignore", ".env\n")
	b.Write(".env", "DATABASE_URL=postgres://shop:shop@localhost:5432/shop_dev\n")
	b.Task("a", `psql "$DATABASE_URL" -Atc 'create table t (n int); select user, current_database()' >seen
redis-cli -u "$REDIS_URL" incr n >>seen
psql -Atc 'show data_directory' >"$DIR/data"`)
	b.Commit()
	b.Run(0, "run")
	b.Expect("a=done")
	b.says(b.Read("seen"), "shop|shop_dev\n1\n")
	b.says(b.sessionFile("a-1", "prompt.md"), "PostgreSQL: $DATABASE_URL", "Redis: $REDIS_URL")
	b.serviceDataIsGone(b.sessionFile("a-1", "data"))
	if landed := b.Git("diff", "--name-only", "HEAD^"); landed != "seen\ntasks/a.md" {
		t.Errorf("these landed: %s", landed)
	}
}

func TestWithNoSandboxServicesTakeFreePortsAndAPassword(t *testing.T) {
	tools.Path(t, "psql")
	b := unboxed(t)
	b.withRedis()
	b.config("services: [postgres, redis]", "verify_checks: false")
	b.Task("a", `psql "$DATABASE_URL" -Atc 'show listen_addresses' >seen
PGPASSWORD=wrong psql -c 'select 1' 2>>seen
redis-cli -p "${REDIS_URL##*:}" ping >>seen
redis-cli -u "$REDIS_URL" ping >>seen
test "$PGPORT" != 5432 && echo a free port >>seen`)
	b.Commit()
	b.Run(0, "run")
	b.says(b.Read("seen"), "127.0.0.1\n", "password authentication failed", "NOAUTH", "PONG", "a free port")
}

// fileServer is a service that serves its own folder, which holds a file with that folder's path.
const fileServer = `echo "$SERVICE_DIR" >"$SERVICE_DIR/where"; exec busybox httpd -f -p "$HOST:$PORT" -h "$SERVICE_DIR"`

const askFileServer = `busybox wget -Y off -qO- "http://127.0.0.1:$SERVICE_PORT/where"`

func TestAServiceCanBeACommandInEachSandbox(t *testing.T) {
	tools.Path(t, "busybox")
	for _, kind := range []string{"podman", "srt"} {
		t.Run(kind, func(t *testing.T) {
			b := newBox(t, kind)
			b.config("services:", "  - "+fileServer, "checks:", "  - "+askFileServer)
			b.Task("a", askFileServer+" >seen")
			b.Commit()
			b.Run(0, "run")
			b.Expect("a=done")
			b.serviceDataIsGone(b.Read("seen"))
		})
	}
}

func TestAServiceThatCannotStartBlamesNoTask(t *testing.T) {
	b := unboxed(t)
	b.config("services:", "  - echo no licence; exit 3")
	b.Task("a", "write a.txt")
	b.Commit()
	b.says(b.Run(1, "doctor"), "exited with 3: no licence")
	c := b.Start("run")
	if c.Code() == 0 || len(b.Starts()) > 0 || b.Tasks()["a"].Attempts > 0 {
		t.Errorf("the run went on:\n%s", c.Output())
	}
	b.says(c.Output(), "exited with 3: no licence")
	b.Expect("a=todo")
}

func TestAServiceThatFailsForTheChecksLeavesTheWorkQueued(t *testing.T) {
	b := unboxed(t)
	b.config("services: [redis]")
	b.Script("redis-server", `#!/bin/sh
test ! -e "$WORLD/full" || { echo no memory; exit 1; }
echo Ready to accept connections; exec sleep 600`)
	b.Task("a", "write a.txt; mark full")
	b.Commit()
	b.says(b.Run(3, "run"), "Redis cannot start: it exited with 1: no memory")
	b.Expect("a=queued")
}

func TestWorkThatBreaksAServiceIsRepaired(t *testing.T) {
	tools.Path(t, "busybox")
	b := unboxed(t)
	b.config("services: [sh serve.sh]", "checks:", "  - "+askFileServer)
	b.Write("serve.sh", fileServer)
	b.Task("a", `write a.txt
if [ $N = 1 ]; then cp serve.sh good.sh; write serve.sh 'echo a typo; exit 1'; else mv good.sh serve.sh; fi`,
		"may_change: [serve.sh]")
	b.Commit()
	b.Run(0, "run")
	b.Expect("a=done")
	b.says(b.sessionFile("a-2", "prompt.md"), "`sh serve.sh` cannot start: it exited with 1: a typo")
}

func TestAServiceEndsWithAKilledSupervisor(t *testing.T) {
	tools.Path(t, "busybox")
	b := unboxed(t)
	b.config("services:", "  - "+fileServer, "checks:",
		"  - test ! -e a.txt || { "+askFileServer+` >"$WORLD/new"; mv "$WORLD/new" "$WORLD/where"; exec sleep 600; }`)
	b.Task("a", "write a.txt")
	b.Commit()
	run := b.Start("run")
	b.Await("the check", func() bool { return b.Marked("where") })
	dir := strings.TrimSpace(b.Read("../where"))
	run.Signal(syscall.SIGKILL)
	b.Await("the service to end", func() bool {
		_, err := os.Stat(dir)
		return err != nil && len(processesWith(dir)) == 0
	})
	b.Run(0, "clean")
	b.serviceDataIsGone(dir)
}
