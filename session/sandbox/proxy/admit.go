package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"syscall"
	"time"
)

const dialTimeout = 30 * time.Second

var (
	errRefused = errors.New("refused")
	// sharedAddresses are those of a carrier's or a VPN's own network.
	sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")
)

// admit returns the transport for a target, or errRefused. Only an entry that names a host lets it have a private
// address. A name that no entry covers is not looked up, since a lookup carries data out too.
func (p *Proxy) admit(ctx context.Context, scheme string, target Host) (*http.Transport, error) {
	covered := false
	for _, entry := range p.rules.Hosts {
		if !entry.admits(target) {
			continue
		}
		if !entry.isWildcard() {
			return p.trusted, nil
		}
		covered = true
	}
	if !covered {
		return nil, errRefused
	}
	upstream, err := p.upstream(&url.URL{Scheme: scheme, Host: target.Address()})
	if err != nil || upstream == nil {
		return p.public, err
	}
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", target.Name) // often only the upstream proxy can tell
	if slices.ContainsFunc(addresses, isPrivate) {
		return nil, errRefused
	}
	return p.trusted, nil
}

func (p *Proxy) upstream(target *url.URL) (*url.URL, error) {
	if p.rules.Upstream == nil {
		return nil, nil
	}
	return p.rules.Upstream(target)
}

// newTransport passes replies on as they are. guard, if set, is asked before each connection.
func newTransport(guard func(network, address string, _ syscall.RawConn) error) *http.Transport {
	dialer := &net.Dialer{Timeout: dialTimeout, Control: guard}
	return &http.Transport{
		DialContext:         dialer.DialContext,
		TLSHandshakeTimeout: dialTimeout,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}
}

// trusting adds to the system's authorities those in some files. If one cannot be read, a request will say so.
func trusting(files []string) *tls.Config {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		certificates, _ := os.ReadFile(file)
		pool.AppendCertsFromPEM(certificates)
	}
	return &tls.Config{RootCAs: pool}
}

// refusePrivate judges the very address that is about to be used, so a name cannot change its answer in between.
func refusePrivate(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil || isPrivate(target.Addr()) {
		return errRefused
	}
	return nil
}

// isPrivate reports whether an address is this machine's, or one of a network that is not the internet.
func isPrivate(address netip.Addr) bool {
	address = address.Unmap()
	if !address.IsGlobalUnicast() || address.IsPrivate() || sharedAddresses.Contains(address) {
		return true
	}
	ours, _ := net.InterfaceAddrs() // if they cannot be listed, the ranges above still hold
	return slices.ContainsFunc(ours, func(own net.Addr) bool {
		network, ok := own.(*net.IPNet)
		return ok && network.IP.Equal(address.AsSlice())
	})
}
