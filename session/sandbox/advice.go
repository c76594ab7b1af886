package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"autobuild/internal/config"
)

// machine is what the advice on getting a sandbox depends on.
type machine struct {
	system string // as in GOOS
	files  fs.FS  // from /
	has    func(program string) bool
	root   bool
}

// failure is why one kind of sandbox does not work.
type failure struct {
	kind string
	err  error
}

// installers install bubblewrap. The first word of each is the package manager.
var installers = []string{
	"apt-get install -y bubblewrap",
	"dnf install -y bubblewrap",
	"yum install -y bubblewrap",
	"pacman -S --noconfirm bubblewrap",
	"zypper install -y bubblewrap",
	"apk add bubblewrap",
	"xbps-install -y bubblewrap",
	"emerge sys-apps/bubblewrap",
}

// blocker is a setting of the kernel's that keeps bubblewrap from starting for anyone but root.
type blocker struct {
	setting, value string // the file in /proc/sys, and what it then holds
	cause          string
	fix            []string
}

var blockers = []blocker{
	{
		setting: "kernel/apparmor_restrict_unprivileged_userns", value: "1",
		cause: "AppArmor denies bubblewrap its user namespace",
		fix: []string{
			"apt-get install -y apparmor-profiles",
			"cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
			"apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict",
		},
	},
	{
		setting: "kernel/unprivileged_userns_clone", value: "0",
		cause: "the kernel denies bubblewrap its user namespace",
		fix:   []string{"sysctl -w kernel.unprivileged_userns_clone=1"},
	},
	{
		setting: "user/max_user_namespaces", value: "0",
		cause: "the kernel allows no user namespaces, and bubblewrap needs one",
		fix:   []string{"sysctl -w user.max_user_namespaces=15000"},
	},
}

// refusal says, a line for each, why no sandbox works, how to get one, and how to do without.
func (m machine) refusal(failures []failure) string {
	lines := []string{"no sandbox works on this machine, and an agent must not run without one"}
	missing := map[string]bool{}
	for _, f := range failures {
		missing[f.kind] = errors.Is(f.err, errNotInstalled)
		if !missing[f.kind] {
			lines = append(lines, fmt.Sprintf("%s is installed, but does not work: %v", f.kind, f.err))
		}
	}
	lines = append(lines, m.advice(missing)...)
	lines = append(lines, "or, to let agents do whatever you can, put this line in the settings: sandbox: none")
	return strings.Join(lines, "\n")
}

// advice says how to get a sandbox. missing holds the kinds that are not installed.
func (m machine) advice(missing map[string]bool) []string {
	if m.system != "linux" {
		return m.adviceOnMac()
	}
	var lines, steps []string
	if missing[config.Bubblewrap] {
		steps = m.installSteps()
	}
	if m.inContainer() {
		lines = append(lines, "this is a container, and most deny bubblewrap its namespaces; "+
			"if it is disposable and holds nothing of yours, say so with: export AUTOBUILD_SANDBOX=1")
	} else if b, ok := m.blocker(); ok {
		lines = append(lines, b.cause)
		steps = append(steps, b.fix...)
	}
	switch {
	case len(steps) > 0:
		return append(lines, "to get one, type: "+m.asRoot(steps))
	case missing[config.Bubblewrap]:
		return append(lines, "to get one, install your system's package bubblewrap")
	case len(lines) > 0:
		return lines
	}
	return []string{"to get one, let bubblewrap make namespaces, or install podman"}
}

func (m machine) adviceOnMac() []string {
	command := "npm install -g " + srtPackage
	if !m.has("npm") {
		command = "brew install node && " + command
	}
	return []string{
		"to get one, type: " + command,
		`podman or Docker serves here only with an open network, since it cannot reach the proxy: ` +
			`sandbox_allow_hosts: ["*"]`,
	}
}

func (m machine) installSteps() []string {
	for _, command := range installers {
		manager := strings.Fields(command)[0]
		_, err := fs.Stat(m.files, "usr/bin/"+manager) // a service's PATH may lack it
		if err == nil || m.has(manager) {
			return []string{command}
		}
	}
	return nil
}

func (m machine) inContainer() bool {
	for _, mark := range []string{".dockerenv", "run/.containerenv", "var/run/secrets/kubernetes.io"} {
		if _, err := fs.Stat(m.files, mark); err == nil {
			return true
		}
	}
	return false
}

func (m machine) blocker() (blocker, bool) {
	for _, b := range blockers {
		value, _ := fs.ReadFile(m.files, "proc/sys/"+b.setting) // a kernel that lacks the setting does not block
		if !m.root && strings.TrimSpace(string(value)) == b.value {
			return b, true
		}
	}
	return blocker{}, false
}

// asRoot joins commands into one.
func (m machine) asRoot(steps []string) string {
	if m.root {
		return strings.Join(steps, " && ")
	}
	return "sudo " + strings.Join(steps, " && sudo ")
}
