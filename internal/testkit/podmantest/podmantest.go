// Package podmantest gives a test a podman store of its own, with one image made from this machine's programs.
package podmantest

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
)

// Image holds busybox, git, bash and the C library.
const Image = "localhost/autobuild-test:1"

// The host's network lets a container reach a test's servers. The limits are below those of any host.
const engineSettings = `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
netns = "host"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
tmp_dir = "%s/tmp"
`

const storeSettings = "[storage]\ndriver = \"vfs\"\ngraphroot = \"%[1]s/store\"\nrunroot = \"%[1]s/run\"\n"

// Env makes the store, and returns the variables that point podman at it.
func Env(t testing.TB) []string {
	t.Helper()
	tools.Path(t, "podman")
	tools.Path(t, "runc")
	image := archive(t)
	dir, err := os.MkdirTemp("", "podman") // its runroot must have a short path
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"CONTAINERS_CONF=" + dir + "/engine.conf", "CONTAINERS_STORAGE_CONF=" + dir + "/store.conf"}
	if err := errors.Join(
		os.WriteFile(dir+"/engine.conf", fmt.Appendf(nil, engineSettings, dir), 0o600),
		os.WriteFile(dir+"/store.conf", fmt.Appendf(nil, storeSettings, dir), 0o600),
		os.WriteFile(dir+"/image.tar", image, 0o600),
	); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		Run(t, env, "rm", "--all", "--force", "--time=0")
		_ = os.RemoveAll(dir) // at worst a temporary folder is left
	})
	Run(t, env, "import", "--quiet", "--change", "ENV PATH=/usr/bin:/bin", dir+"/image.tar", Image)
	return env
}

// Run runs podman, which must succeed, and returns its output.
func Run(t testing.TB, env []string, args ...string) string {
	t.Helper()
	return output(t, append(os.Environ(), env...), append([]string{"podman"}, args...)...)
}

func output(t testing.TB, env []string, argv ...string) string {
	t.Helper()
	out, err := proc.Output(context.Background(), proc.Cmd{Argv: argv, Env: env})
	if err != nil {
		t.Fatalf("%v: %v", argv, err)
	}
	return strings.TrimSpace(string(out))
}

// imageFiles maps each program and library of the image to its source on this machine.
func imageFiles(t testing.TB, busybox string) map[string]string {
	files := map[string]string{"/bin/busybox": busybox}
	for _, name := range []string{"git", "bash"} {
		files["/usr/bin/"+name] = tools.Path(t, name)
		for word := range strings.FieldsSeq(output(t, nil, "ldd", tools.Path(t, name))) {
			if filepath.IsAbs(word) {
				files[word] = word
			}
			if dir, ok := strings.CutSuffix(word, "/libc.so.6"); ok { // Claude Code needs these
				for _, lib := range []string{"/librt.so.1", "/libpthread.so.0", "/libdl.so.2", "/libm.so.6"} {
					files[dir+lib] = dir + lib
				}
			}
		}
	}
	return files
}

// archive is the image, as a tar file.
func archive(t testing.TB) []byte {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	busybox := tools.Path(t, "busybox")
	var image bytes.Buffer
	w := tar.NewWriter(&image)
	must(w.WriteHeader(&tar.Header{Name: "tmp/", Typeflag: tar.TypeDir, Mode: 0o1777}))
	for name, source := range imageFiles(t, busybox) {
		data, err := os.ReadFile(source)
		must(err)
		must(w.WriteHeader(&tar.Header{Name: name[1:], Mode: 0o755, Size: int64(len(data))}))
		_, err = w.Write(data)
		must(err)
	}
	for name := range strings.FieldsSeq(output(t, nil, busybox, "--list")) {
		if name != "busybox" {
			must(w.WriteHeader(&tar.Header{Name: "bin/" + name, Typeflag: tar.TypeSymlink, Linkname: "busybox"}))
		}
	}
	must(w.Close())
	return image.Bytes()
}
