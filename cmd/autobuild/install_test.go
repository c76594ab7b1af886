package main

import (
	"context"
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
	"autobuild/internal/testkit/world"
)

// checkout is the top of this module.
func checkout(t *testing.T) string {
	top, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return top
}

func readYAML(t *testing.T, name string, into any) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(checkout(t), name))
	if err == nil {
		err = yaml.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// bareMachine is a world that has Go, and no autobuild, agent or git identity.
func bareMachine(t *testing.T) *world.World {
	w := world.NewIn(t, t.TempDir(), "not-installed")
	for _, name := range []string{"bin/autobuild", "bin/claude", "home/.gitconfig"} {
		w.Must(os.Remove(filepath.Join(w.Root, name)))
	}
	w.Env = append(w.Env, world.GoEnv()...)
	return w
}

// runIn runs a program that must succeed, and returns what it printed.
func runIn(t *testing.T, w *world.World, dir string, argv ...string) string {
	t.Helper()
	out := &proc.Tail{Limit: 1 << 20}
	cmd := proc.Cmd{Argv: argv, Dir: dir, Env: w.Env, Stdout: out, Stderr: out}
	if err := proc.Run(context.Background(), cmd); err != nil {
		t.Fatalf("%v: %v\n%s", argv, err, out)
	}
	return out.String()
}

func runsTheDemo(t *testing.T, w *world.World, binary string) {
	t.Helper()
	if out := runIn(t, w, w.Root+"/home", binary, "demo"); !strings.Contains(out, "6 tasks landed on main") {
		t.Errorf("the demo printed:\n%s", out)
	}
}

// The nightly workflow installs as the README says to, so its step is the one that is run.
func TestInstallFromAClone(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program")
	}
	t.Parallel()
	if _, err := os.Stat(checkout(t) + "/.git"); err != nil {
		t.Skip("this copy of the source is not a git repository")
	}
	w := bareMachine(t)
	w.Env = append(w.Env, "SOURCE=file://"+checkout(t), "RUNNER_TEMP="+w.Root+"/tmp")
	runIn(t, w, w.Repo, nightlyStep(t, "install")...)
	w.Must(os.RemoveAll(w.Root + "/tmp/autobuild"))
	runsTheDemo(t, w, w.Root+"/home/go/bin/autobuild")
}

// gitIsInstalled is dpkg's list of packages on a machine that has only git.
const gitIsInstalled = `Package: git
Status: install ok installed
Version: 1:2.39.5-0
Architecture: all
Maintainer: none
Description: git
`

func TestInstallThePackages(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the packages are for Linux")
	}
	goreleaser, dpkg, man := tools.Path(t, "goreleaser"), tools.Path(t, "dpkg"), tools.Path(t, "man")
	w := bareMachine(t)

	// The release's settings, cut down to autobuild for this machine. -trimpath would miss all of Go's build cache.
	var settings map[string]any
	readYAML(t, ".goreleaser.yaml", &settings)
	build := settings["builds"].([]any)[0].(map[string]any)
	build["goos"] = []string{"linux"}
	build["goarch"] = []string{runtime.GOARCH}
	build["flags"] = nil
	settings["builds"] = []any{build}
	settings["nfpms"] = settings["nfpms"].([]any)[:1]
	settings["dist"] = w.Root + "/dist"
	data, err := yaml.Marshal(settings)
	w.Must(err)
	w.Write("../goreleaser.yaml", string(data))
	runIn(t, w, checkout(t), goreleaser, "release", "--snapshot", "--config", w.Root+"/goreleaser.yaml")
	built := func(pattern string) string {
		found, _ := filepath.Glob(w.Root + "/dist/" + pattern)
		if len(found) != 1 {
			t.Fatalf("want one %s, got %v", pattern, found)
		}
		return found[0]
	}

	// A root of its own, in which git is installed.
	root := w.Root + "/root"
	w.Write("../root/var/lib/dpkg/status", gitIsInstalled)
	deb := built("*.deb")
	runIn(t, w, w.Root, dpkg, "--root="+root, "--log="+root+"/log", "--force-not-root,bad-path", "--install", deb)

	rpm, err := os.ReadFile(built("*.rpm"))
	w.Must(err)
	archive := strings.Fields(runIn(t, w, w.Root, "tar", "-tf", built("*.tar.gz")))
	for installed, source := range map[string]string{
		"share/bash-completion/completions/autobuild":    "internal/ui/completion/autobuild.bash",
		"share/zsh/vendor-completions/_autobuild":        "internal/ui/completion/autobuild.zsh",
		"share/fish/vendor_completions.d/autobuild.fish": "internal/ui/completion/autobuild.fish",
		"share/man/man1/autobuild.1":                     "packaging/autobuild.1",
		"lib/systemd/user/autobuild-watch.service":       "packaging/autobuild-watch.service",
		"share/doc/autobuild/examples/watch.example.yml": "packaging/watch.example.yml",
	} {
		want, err := os.ReadFile(filepath.Join(checkout(t), source))
		w.Must(err)
		if w.Read("../root/usr/"+installed) != string(want) {
			t.Errorf("the deb's /usr/%s is not %s", installed, source)
		}
		// An rpm's header lists its folders as plain text.
		folder := "/usr/" + strings.Replace(filepath.Dir(installed), "vendor-completions", "site-functions", 1)
		if !strings.Contains(string(rpm), folder+"/\x00") {
			t.Errorf("the rpm has nothing in %s", folder)
		}
		sameName := func(name string) bool { return filepath.Base(name) == filepath.Base(source) }
		if !slices.ContainsFunc(archive, sameName) {
			t.Errorf("the archive lacks %s: %v", source, archive)
		}
	}
	page := runIn(t, w, w.Root, man, "--manpath="+root+"/usr/share/man", "autobuild")
	if !strings.Contains(page, "Work through the backlog") {
		t.Errorf("man printed:\n%s", page)
	}

	binary := root + "/usr/bin/autobuild"
	file, err := elf.Open(binary)
	w.Must(err)
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Error("the binary is not static")
	}
	if out := runIn(t, w, w.Root, binary, "version"); !strings.Contains(out, "-dev.") {
		t.Errorf("the release's version is not in the binary: %s", out)
	}

	// These run the demo, with the same binary.
	runIn(t, w, checkout(t), "packaging/installers.sh", w.Root+"/dist")
	t.Run("npm", func(t *testing.T) { installsWithNPM(t, w.Root+"/dist") })
	t.Run("script", func(t *testing.T) { installsWithTheScript(t, w.Root+"/dist") })
	t.Run("formula", func(t *testing.T) { formulaNamesTheArchive(t, w.Root+"/dist", built("*.tar.gz")) })
}
