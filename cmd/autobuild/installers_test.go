package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// withoutGo is a bare machine whose PATH has git, the standard utilities and the named programs, and so no Go or Node.
func withoutGo(t *testing.T, more ...string) *world.World {
	w := bareMachine(t)
	standard := strings.Fields("git sh awk cat chmod cp cut dirname env grep gzip mkdir mktemp mv readlink rm sed " +
		"sha256sum sleep tar uname")
	for _, name := range slices.Concat(standard, more) {
		w.Must(os.Symlink(tools.Path(t, name), w.Root+"/bin/"+name))
	}
	w.Env = append(w.Env, "PATH="+w.Root+"/bin")
	return w
}

// codeBlock is the first block in a language on a page of the docs.
func codeBlock(t *testing.T, page, language string) string {
	data, err := os.ReadFile(filepath.Join(checkout(t), "docs", page))
	_, rest, found := strings.Cut(string(data), "```"+language+"\n")
	if !found {
		t.Fatalf("%s has no %s block: %v", page, language, err)
	}
	block, _, _ := strings.Cut(rest, "```")
	return block
}

// installCommand is the guide's line that starts with a program.
func installCommand(t *testing.T, program string) string {
	for line := range strings.Lines(codeBlock(t, "guides/install.md", "sh")) {
		if strings.HasPrefix(line, program+" ") {
			return line
		}
	}
	t.Fatalf("the guide has no line for %s", program)
	return ""
}

func installsWithNPM(t *testing.T, dist string) {
	w := withoutGo(t, "node", "npm")
	prefix := w.Root + "/home/my npm"
	w.Env = append(w.Env, "npm_config_prefix="+prefix, "npm_config_offline=true", "npm_config_ignore_scripts=true")
	runIn(t, w, dist, "sh", "-c", installCommand(t, "npm"))
	installed := prefix + "/bin/autobuild"
	runsTheDemo(t, w, installed)

	// It starts itself in a sandbox, though HOME is hidden there. It hears signals, and its exit code gets out.
	b := box(t, world.NewIn(t, t.TempDir(), installed), "bubblewrap")
	b.Task("a", "write a.txt")
	b.Task("b", `echo >"$DIR/waiting"; sleep 600`, "depends_on: [a]")
	b.Commit()
	run := b.Start("run")
	b.Await("the second session", func() bool { return b.sessionFile("b-1", "waiting") != "" })
	b.Must(syscall.Kill(run.PID(), syscall.SIGTERM))
	run.Exits(143)
	b.Expect("a=done", "b=todo")
}

func installsWithTheScript(t *testing.T, dist string) {
	w := withoutGo(t, "curl")
	runIn(t, w, dist, "sh", "-c", installCommand(t, "sh"))
	installed := w.Root + "/home/.local/bin/autobuild"
	runsTheDemo(t, w, installed)

	// Piped to a shell, it downloads the archive, and installs none that has been changed.
	files := http.FileServer(http.Dir(dist))
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/changed/") {
			_, _ = out.Write([]byte("something else"))
			return
		}
		files.ServeHTTP(out, r)
	}))
	defer server.Close()
	const piped = `curl -fsS "$0/install.sh" | AUTOBUILD_FROM="$0$1" sh -s "$PWD/my bin"; echo "exit $?"`
	for _, try := range []struct{ folder, want string }{
		{"/changed", "so nothing was installed\nexit 1"},
		{"/nowhere", "cannot get autobuild_"},
		{"/", "not on your PATH"},
	} {
		out := runIn(t, w, w.Root, "sh", "-c", piped, server.URL, try.folder)
		if !strings.Contains(out, try.want) || w.Marked("my bin/autobuild") != (try.folder == "/") {
			t.Errorf("from %s, it printed:\n%s", try.folder, out)
		}
	}
}

func formulaNamesTheArchive(t *testing.T, dist, archive string) {
	formula, _ := os.ReadFile(dist + "/autobuild.rb")
	data, _ := os.ReadFile(archive)
	want := fmt.Sprintf("url \"file://%s\"\n      sha256 \"%x\"\n", archive, sha256.Sum256(data))
	if !strings.Contains(string(formula), want) || strings.Contains(string(formula), "@") {
		t.Errorf("want %s in:\n%s", want, formula)
	}
}

func TestTheInstallersTakeAnyAddressAndUmask(t *testing.T) {
	t.Parallel()
	w := bareMachine(t)
	const script = `umask 077; echo '{"version":"1"}' >metadata.json; echo >autobuild; chmod 755 autobuild
tar -czf autobuild_1_linux_amd64.tar.gz autobuild
echo '0  autobuild_1_linux_amd64.tar.gz' >autobuild_1_checksums.txt
"$0/packaging/installers.sh" . "file:///it's \"here\"/"
sh -n install.sh; grep url autobuild.rb; tar -tvzf autobuild-1.tgz`
	out := runIn(t, w, w.Root+"/tmp", "sh", "-ec", script, checkout(t))
	if !strings.Contains(out, `"file:///it%27s%20%22here%22/autobuild_1_`) || strings.Contains(out, "------") {
		t.Errorf("it printed:\n%s", out)
	}
}

func TestUseTheLibraryFromAClone(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	t.Parallel()
	w := bareMachine(t)
	flags, err := proc.Output(t.Context(), proc.Cmd{Argv: []string{"go", "env", "GOFLAGS"}}) // to share the build cache
	w.Must(err)
	w.Env = append(w.Env, "GOSUMDB=off", "GOFLAGS="+strings.TrimSpace(string(flags)))
	w.Write("../hello/main.go", codeBlock(t, "guides/library.md", "go"))
	commands := strings.Replace(codeBlock(t, "guides/library.md", "sh"), "../autobuild", `"$0"`, 1)
	if out := runIn(t, w, w.Root+"/hello", "sh", "-ec", commands, checkout(t)); !strings.Contains(out, "SAY HELLO") {
		t.Errorf("it printed:\n%s", out)
	}
}
