package sandbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/sandbox/door"
	"autobuild/session/sandbox/proxy"
)

// Network is what a confined command can reach over the network.
type Network int

// The kinds of network. Either way the command has a loopback of its own.
const (
	NetworkAllowlist Network = iota // the hosts that the proxy admits
	NetworkNone
)

// The proxy's address inside. No usual service has the port, and the kernel hands out only higher ones.
const (
	proxyHost    = "127.0.0.1"
	proxyPort    = "28473"
	proxyAddress = proxyHost + ":" + proxyPort
	proxyURL     = "http://" + proxyAddress
)

// CheckNetwork is the network that the settings give to checks.
func (s Sandbox) CheckNetwork() Network {
	if s.Config.SandboxCheckNetwork {
		return NetworkAllowlist
	}
	return NetworkNone
}

// wayOut is a command's proxy.
type wayOut struct {
	rules  proxy.Rules
	socket string // the door's, on the host
	// These are set while the command runs.
	door  *door.Door
	proxy *proxy.Proxy
}

// Refused lists the hosts that the command wanted and did not get, each as the entry that would admit it.
func (c *Command) Refused() []string {
	if c.out == nil || c.out.proxy == nil {
		return nil
	}
	holdsSecret := func(host string) bool { return text.Redact(host) != host }
	return slices.DeleteFunc(c.out.proxy.Refused(), holdsSecret)
}

// Admits reports whether the command may connect to a host, as far as its name can tell.
func (c *Command) Admits(host proxy.Host) bool {
	if c.out == nil {
		return !c.box.On() || c.spec.Network != NetworkNone
	}
	return c.out.rules.Covers(host)
}

// inVirtualMachine reports whether the sandbox has another kernel, which can share neither our program nor a socket.
func (s Sandbox) inVirtualMachine() bool { return s.InContainer() && runtime.GOOS != "linux" }

func opensNetwork(c config.Config) bool { return slices.Contains(c.SandboxAllowHosts, "*") }

// planNetwork works out what the command may reach, and points its environment at the proxy.
func (c *Command) planNetwork(state string) error {
	if c.spec.Network == NetworkNone {
		return nil
	}
	if c.box.inVirtualMachine() {
		if opensNetwork(c.box.Config) {
			return nil
		}
		return errors.New(`the network of a container cannot be limited on this system: ` +
			`use sandbox: srt, or open it with sandbox_allow_hosts: ["*"]`)
	}
	outside := c.box.HostEnviron()
	rules := proxy.Rules{Hosts: slices.Clone(c.registries.Hosts), Upstream: usersProxy(outside)}
	for name := range strings.FieldsSeq(certificates) {
		if file := proc.Getenv(outside, name); file != "" {
			rules.Certificates = append(rules.Certificates, file)
		}
	}
	for _, entry := range c.box.Config.SandboxAllowHosts {
		host, err := proxy.ParseHost(entry)
		if err != nil {
			return fmt.Errorf("sandbox_allow_hosts cannot hold %q: %w", entry, err)
		}
		rules.Hosts = append(rules.Hosts, host)
	}
	c.addAccess(&rules)
	c.env = lastOfEachName(slices.Concat(c.env, proxyVariables(), javaVariables(c.env)))
	c.out = &wayOut{rules: rules, socket: filepath.Join(state, "doors", rand.Text())}
	return nil
}

// usersProxy reads the variables that name the user's own proxy.
func usersProxy(env []string) func(*url.URL) (*url.URL, error) {
	get := func(name string) string {
		return cmp.Or(proc.Getenv(env, name), proc.Getenv(env, strings.ToLower(name)))
	}
	settings := httpproxy.Config{
		HTTPProxy:  cmp.Or(get("HTTP_PROXY"), get("ALL_PROXY")),
		HTTPSProxy: cmp.Or(get("HTTPS_PROXY"), get("ALL_PROXY")),
		NoProxy:    get("NO_PROXY"),
	}
	return settings.ProxyFunc()
}

// proxyVariables send programs to the proxy, for all but the sandbox's own loopback.
func proxyVariables() []string {
	const direct = "localhost,127.0.0.1,::1,0.0.0.0"
	env := []string{"NO_PROXY=" + direct, "no_proxy=" + direct, "NODE_USE_ENV_PROXY=1"}
	const names = "HTTP_PROXY HTTPS_PROXY http_proxy https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY"
	for name := range strings.FieldsSeq(names) {
		env = append(env, name+"="+proxyURL)
	}
	return env
}

// javaVariables add the proxy to the options of Gradle and Maven, which read no HTTP_PROXY.
func javaVariables(env []string) []string {
	const options = "-Dhttp.proxyHost=" + proxyHost + " -Dhttp.proxyPort=" + proxyPort +
		" -Dhttps.proxyHost=" + proxyHost + " -Dhttps.proxyPort=" + proxyPort +
		" -Daether.connector.http.useSystemProperties=true"
	var added []string
	for _, name := range []string{"GRADLE_OPTS", "MAVEN_OPTS"} {
		added = append(added, name+"="+strings.TrimSpace(proc.Getenv(env, name)+" "+options))
	}
	return added
}

// localPorts are the services of this machine that the command may use, by the address that they have inside.
func (o *wayOut) localPorts() (addresses []string, services []proxy.Host) {
	for _, service := range o.rules.Hosts {
		address := strings.Replace(service.Address(), "localhost", proxyHost, 1)
		if service.IsLocalPort() && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
			services = append(services, service)
		}
	}
	return addresses, services
}

// throughDoor puts the program that opens the proxy's ports before argv, and adds the mounts that it needs.
func (c *Command) throughDoor(argv ...string) ([]string, error) {
	if c.out == nil {
		return argv, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c.mounts = append(c.mounts, Mount{Host: c.out.socket, At: door.Socket})
	local, _ := c.out.localPorts()
	return slices.Concat(c.showSelf(self, door.Program), door.Args(append(local, proxyAddress)), argv), nil
}

// showSelf mounts our own program at a path, and returns the words that start it there.
func (c *Command) showSelf(self, at string) []string {
	c.mounts = append(c.mounts, Mount{Host: self, At: at})
	if !c.box.InContainer() {
		return []string{at}
	}
	loader := door.Loader() // an image may have another C library, or none
	if loader == "" {
		return []string{at}
	}
	c.mounts = append(c.mounts, Mount{Host: filepath.Dir(loader), At: door.Libraries})
	return []string{filepath.Join(door.Libraries, filepath.Base(loader)), "--library-path", door.Libraries, at}
}

// open starts the proxy. It lives in the process that starts the command, so a session keeps it without a supervisor.
func (o *wayOut) open() (err error) {
	if o == nil {
		return nil
	}
	o.door, err = door.Open(o.socket)
	if err != nil {
		return err
	}
	p := proxy.New(o.rules)
	o.proxy = p
	_, services := o.localPorts()
	go o.door.Receive(len(services)+1, func(i int, listener net.Listener) {
		if i < len(services) {
			p.Forward(listener, services[i])
		} else {
			p.Serve(listener)
		}
	})
	return nil
}

func (o *wayOut) close() {
	if o == nil || o.proxy == nil {
		return
	}
	if o.door != nil {
		o.door.Close()
	}
	o.proxy.Close()
}
