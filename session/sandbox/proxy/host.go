package proxy

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Host is an entry of the allowlist, or the target of a request.
type Host struct {
	// Name is a name or an address. In an entry it can also be *.suffix, or * for any.
	Name string
	// Port is 0 in an entry that admits every port.
	Port int
}

const (
	localhost = "localhost"
	// firstFreePort is the lowest that a sandbox, which has no privileges, can listen on.
	firstFreePort = 1024
	maxNameLength = 253
)

var (
	nameOrWildcard = regexp.MustCompile(`^(\*|(\*\.)?[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_-]+)*)$`)
	usualPorts     = map[string]int{"http": 80, "https": 443}

	errNoHost    = errors.New(`write a name such as example.com or "*.example.com", or a local port such as 5432`)
	errLocalPort = errors.New("give a local service with its port, which is 1024 or more, such as localhost:5432")
)

// ParseHost reads an entry as people type it: a name, an address, a wildcard, any of them with a port, a URL,
// or a port alone, which is this machine's.
func ParseHost(entry string) (Host, error) {
	entry = strings.TrimSpace(entry)
	if strings.Trim(strings.TrimPrefix(entry, ":"), "0123456789") == "" {
		entry = localhost + ":" + strings.TrimPrefix(entry, ":")
	}
	if address, err := netip.ParseAddr(entry); err == nil && address.Is6() {
		entry = "[" + entry + "]"
	}
	if _, err := netip.ParsePrefix(entry); err == nil { // it would pass for an address with a path
		return Host{}, errNoHost
	}
	if !strings.Contains(entry, "://") {
		entry = "//" + entry
	}
	address, err := url.Parse(entry)
	if err != nil {
		return Host{}, errNoHost
	}
	host, ok := HostOf(address)
	switch {
	case !ok:
		return Host{}, errNoHost
	case host.isLoopback() && !host.IsLocalPort():
		return Host{}, errLocalPort
	}
	return host, nil
}

// HostOf is the host of a URL, and whether that is a well-formed one.
func HostOf(address *url.URL) (Host, bool) {
	port, err := strconv.ParseUint(cmp.Or(address.Port(), "0"), 10, 16)
	host := Host{
		Name: strings.TrimSuffix(strings.ToLower(address.Hostname()), "."),
		Port: cmp.Or(int(port), usualPorts[address.Scheme]),
	}
	if ip := net.ParseIP(host.Name); ip != nil {
		host.Name = ip.String()
		return host, err == nil
	}
	return host, err == nil && len(host.Name) <= maxNameLength && nameOrWildcard.MatchString(host.Name)
}

// String is the entry that admits the host.
func (h Host) String() string {
	isWeb := h.Port == usualPorts["http"] || h.Port == usualPorts["https"]
	if h.Port == 0 || isWeb && !h.isLoopback() {
		return h.Name
	}
	return h.Address()
}

// Address is name:port.
func (h Host) Address() string { return net.JoinHostPort(h.Name, strconv.Itoa(h.Port)) }

// IsLocalPort reports whether the host is a service of this machine that can be shown at the same port in a sandbox.
func (h Host) IsLocalPort() bool { return h.isLoopback() && h.Port >= firstFreePort }

func (h Host) isLoopback() bool { return h.Name == localhost || net.ParseIP(h.Name).IsLoopback() }

func (h Host) isWildcard() bool { return strings.HasPrefix(h.Name, "*") }

// admits reports whether an entry covers a target.
func (h Host) admits(target Host) bool {
	switch {
	case h.Port != 0 && h.Port != target.Port:
		return false
	case h.isWildcard():
		return strings.HasSuffix(target.Name, h.Name[1:])
	case h.Name == localhost || target.Name == localhost:
		return h.isLoopback() && target.isLoopback()
	}
	return h.Name == target.Name
}

// Covers reports whether an entry covers a target. A wildcard does not cover this machine.
func (r Rules) Covers(target Host) bool {
	return slices.ContainsFunc(r.Hosts, func(entry Host) bool {
		return entry.admits(target) && (!entry.isWildcard() || !target.isLoopback())
	})
}

// AllowLine is the line of the settings that admits the refused hosts beside those that it admits already.
func AllowLine(allowed, refused []string) string {
	var entries []string
	for _, entry := range slices.Concat(allowed, refused) {
		if strings.ContainsAny(entry, "*[") || strings.Count(entry, ":") > 1 {
			entry = strconv.Quote(entry)
		}
		if !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return "sandbox_allow_hosts: [" + strings.Join(entries, ", ") + "]"
}
