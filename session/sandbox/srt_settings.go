package sandbox

import (
	"os"
	"path/filepath"
	"slices"
)

// srtSettings is srt's settings file.
type srtSettings struct {
	Network    srtNetwork `json:"network"`
	Filesystem srtFiles   `json:"filesystem"`
	AllowPty   bool       `json:"allowPty"`
	// AllowTrustd lets programs ask macOS to verify a certificate. Without that Go, pip and Cargo can fetch nothing.
	AllowTrustd bool `json:"enableWeakerNetworkIsolation"`
}

type srtNetwork struct {
	// With no ports, srt has a proxy of its own. These lists are empty, so that one admits nothing.
	AllowedDomains []string `json:"allowedDomains"`
	DeniedDomains  []string `json:"deniedDomains"`
	HTTPProxyPort  int      `json:"httpProxyPort,omitempty"`
	SOCKSProxyPort int      `json:"socksProxyPort,omitempty"`

	// Linux has its own loopback, and the sockets that it can see are its own.
	AllowAllUnixSockets bool `json:"allowAllUnixSockets"`
	// macOS has neither. To listen on its loopback is also to reach every service there.
	AllowUnixSockets  []string `json:"allowUnixSockets,omitempty"`
	AllowLocalPorts   []int    `json:"allowLocalPorts,omitempty"`
	AllowLocalBinding bool     `json:"allowLocalBinding"`
}

type srtFiles struct {
	DenyRead   srtPaths `json:"denyRead"`
	AllowRead  srtPaths `json:"allowRead"`
	AllowWrite srtPaths `json:"allowWrite"`
	DenyWrite  srtPaths `json:"denyWrite"`
}

// srtPath is marked as literal, or srt would take one with a * or a [ for a pattern.
type srtPath struct {
	Path    string `json:"path"`
	Literal bool   `json:"literal"`
}

type srtPaths []srtPath

func literally(paths []string) srtPaths {
	marked := srtPaths{}
	for _, path := range paths {
		marked = append(marked, srtPath{Path: path, Literal: true})
	}
	return marked
}

// srtSettings give the command what its mounts would. port is the proxy's, or 0.
func (c *Command) srtSettings(goos string, port int) srtSettings {
	network := srtNetwork{
		AllowedDomains: []string{},
		DeniedDomains:  []string{},
		HTTPProxyPort:  port,
		SOCKSProxyPort: port, // ours speaks no SOCKS, and srt then starts none
	}
	if goos == "linux" {
		network.AllowAllUnixSockets = true
		return srtSettings{Network: network, Filesystem: c.srtFiles(goos)}
	}
	network.AllowUnixSockets = []string{Resolve(c.srt.temp()), Resolve(c.spec.Home)}
	if c.out != nil {
		_, services := c.out.localPorts()
		for _, service := range services {
			network.AllowLocalPorts = append(network.AllowLocalPorts, service.Port)
		}
		network.AllowLocalBinding = opensNetwork(c.box.Config)
	}
	// srt's rule for terminals covers the user's other ones too.
	return srtSettings{Network: network, Filesystem: c.srtFiles(goos), AllowPty: c.Interactive, AllowTrustd: port != 0}
}

func (c *Command) srtFiles(goos string) srtFiles {
	hidden := besideSystem()
	var readable, writable, sealed []string
	for _, m := range c.mounts {
		switch {
		case m.Host == "" || m.Host == os.DevNull:
			hidden = append(hidden, m.At)
		case m.Writable:
			writable = append(writable, Resolve(m.Host))
			readable = append(readable, m.Host, Resolve(m.Host))
		case !slices.Contains(system, m.Host):
			sealed = append(sealed, Resolve(m.Host))
			readable = append(readable, m.Host, Resolve(m.Host))
		}
	}
	sealed = slices.DeleteFunc(sealed, func(path string) bool { return !withinAny(path, writable) })
	const shared = "/tmp/claude" // srt would let every sandbox write there
	if goos != "linux" || exists(shared) {
		sealed = append(sealed, Resolve(shared))
	}
	if goos != "linux" {
		// Seatbelt lets a writable folder itself be swapped for a link, unless something in it is sealed.
		for _, dir := range slices.DeleteFunc(slices.Clone(writable), func(path string) bool { return !isDir(path) }) {
			sealed = append(sealed, filepath.Join(dir, ".autobuild-pin"))
		}
	}
	return srtFiles{
		DenyRead:   literally(outermost(hidden)), // on macOS, nothing can be shown in one that lies in an allowed one
		AllowRead:  literally(slices.Compact(readable)),
		AllowWrite: literally(writable),
		DenyWrite:  literally(sealed),
	}
}

// besideSystem lists what is at the top of the file system, and is not the system's own.
func besideSystem() (paths []string) {
	entries, _ := os.ReadDir("/") // anyone can list it
	for _, e := range entries {
		path := "/" + e.Name()
		isSystem := slices.Contains(system, path) || path == "/dev" || path == "/proc"
		if !isSystem && e.Type() != os.ModeSymlink {
			paths = append(paths, path)
		}
	}
	return paths
}

// outermost leaves out the paths that lie in another.
func outermost(paths []string) (kept []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !withinAny(path, kept) {
			kept = append(kept, path)
		}
	}
	return kept
}
