package sandbox

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/sandbox/proxy"
	"autobuild/session/sandbox/srtinit"
)

// srt is Anthropic's sandbox runtime: Seatbelt on macOS, and bubblewrap on Linux.
// Seatbelt only allows or denies a path, so with srt everything is where it is on the host.

const (
	srtPackage = "@anthropic-ai/sandbox-runtime@0.0.84"
	// srtPortOnLinux is where srt shows the proxy in a network of its own.
	srtPortOnLinux = "3128"
	// srtFolders is short, because the path of a socket has at most 103 bytes.
	srtFolders = "/tmp/autobuild-srt-"
)

// srtRun is what one command under srt has besides.
type srtRun struct {
	folder  string     // removed with the command
	mark    proc.Owner // of this command alone
	port    int        // the proxy's on the host, or 0
	signals *os.File   // set while it runs
}

// own is srt's folder, which the command can only read. srt starts there, and not in the worktree: below its
// working directory it forbids writing files such as .gitmodules, and on Linux puts empty ones in their place.
func (r *srtRun) own() string { return filepath.Join(r.folder, "srt") }

// temp is the command's TMPDIR.
func (r *srtRun) temp() string { return filepath.Join(r.folder, "tmp") }

func (r *srtRun) settingsFile() string { return filepath.Join(r.own(), "settings.json") }
func (r *srtRun) signalsFile() string  { return filepath.Join(r.own(), "signals") }

// CanMount reports whether the sandbox can show a file at another path than its own.
func (s Sandbox) CanMount() bool { return s.On() && s.Config.Sandbox != config.SRT }

// underSRT makes the command start under srt.
func (c *Command) underSRT(state string) error {
	for _, m := range c.mounts {
		if m.extra && !sameFile(m.Host, m.At) {
			return fmt.Errorf("srt cannot show %s at another path, %s: write the mount as %[1]s:%[1]s",
				text.Quote(m.Host), text.Quote(m.At))
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	r := &srtRun{folder: srtFolders + string(c.spec.Owner) + "-" + rand.Text()[:8], mark: proc.NewOwner()}
	c.srt = r
	c.env = lastOfEachName(slices.Concat([]string{"TMPDIR=" + r.temp()}, c.env, []string{r.mark.Env()}))
	c.mounts = append(c.mounts,
		Mount{Host: self, At: self},
		Mount{Host: r.own(), At: r.own()},
		Mount{Host: r.temp(), At: r.temp(), Writable: true},
	)
	c.addHostMounts(state)
	c.Argv = append([]string{c.box.ownProgram(), "--settings", r.settingsFile(), "--", self, srtinit.Word}, c.Argv...)
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // nil if it is missing, and then it is like no other
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// serveProxyOnHost serves the proxy on a free port of this machine's loopback, and gives the command that address.
func (c *Command) serveProxyOnHost() error {
	if c.srt == nil || c.out == nil {
		return nil
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(proxyHost)})
	if err != nil {
		return err
	}
	c.out.proxy = proxy.New(c.out.rules)
	c.out.proxy.Serve(listener)
	c.srt.port = listener.Addr().(*net.TCPAddr).Port

	port := strconv.Itoa(c.srt.port)
	if runtime.GOOS == "linux" {
		port = srtPortOnLinux
	}
	moved := strings.NewReplacer(proxyAddress, proxyHost+":"+port, "proxyPort="+proxyPort, "proxyPort="+port)
	for _, words := range [][]string{c.env, c.Argv} {
		for i, word := range words {
			words[i] = moved.Replace(word)
		}
	}
	for name, data := range c.access.Files {
		c.access.Files[name] = []byte(moved.Replace(string(data)))
	}
	return nil
}

// startSRT writes srt's settings, and starts it with nothing of the command's environment.
func (c *Command) startSRT() (*proc.Process, error) {
	r := c.srt
	if err := r.open(); err != nil {
		return nil, err
	}
	settings, err := json.Marshal(c.srtSettings(runtime.GOOS, r.port))
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(r.settingsFile(), settings, 0o600); err != nil {
		return nil, err
	}
	orders := srtinit.Orders{Dir: c.Dir, Env: c.env, Interactive: c.Interactive, Signals: r.signalsFile()}
	if c.out != nil && runtime.GOOS == "linux" {
		orders.Proxy = proxyHost + ":" + srtPortOnLinux
		orders.Relays, _ = c.out.localPorts()
	}
	cmd := c.Cmd
	cmd.Dir = r.own()
	cmd.Env = []string{
		"PATH=" + strings.Join(c.box.safePath(), ":"), "HOME=" + home(), "TMPDIR=" + r.own(),
		c.spec.Owner.Env(), r.mark.Env(), orders.Variable(),
	}
	return proc.Start(cmd)
}

func (r *srtRun) open() (err error) {
	for _, dir := range []string{r.folder, r.own(), r.temp()} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	if err := syscall.Mkfifo(r.signalsFile(), 0o600); err != nil {
		return err
	}
	r.signals, err = os.OpenFile(r.signalsFile(), os.O_RDWR, 0) // for writing alone, it would wait for a reader
	return err
}

// signal reaches the command, and not srt. If it is lost, all is killed after the grace period.
func (r *srtRun) signal(sig syscall.Signal) { _, _ = r.signals.Write([]byte{byte(sig)}) }

// close ends what the command left running, and removes its folder.
func (r *srtRun) close() {
	if r == nil {
		return
	}
	_ = r.signals.Close()
	r.mark.End(0)
	_ = RemoveAll(r.folder) // at worst a temporary folder is left
}

// removeFolders removes the temporary folders with a prefix of an owner that died.
func removeFolders(prefix string, owner proc.Owner) {
	folders, _ := filepath.Glob(prefix + filepath.Base(string(owner)) + "-*")
	for _, folder := range folders {
		_ = RemoveAll(folder) // at worst a temporary folder is left
	}
}
