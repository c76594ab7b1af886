// Package proxy is a sandbox's one way out. It admits the hosts of an allowlist, notes those that it refuses, and
// puts the user's key into requests to the model's API.
//
// It is not part of autobuild's library: its names may change in any release.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
)

// maxRefusals bounds what a command can make us remember.
const maxRefusals = 10

// Rules say what one command may reach.
type Rules struct {
	Hosts []Host
	// Unwanted hosts, such as an agent's telemetry, are refused like any other. Refused leaves them out.
	Unwanted []Host
	APIs     []API
	// Certificates are files of the authorities that the user trusts besides the system's.
	Certificates []string
	// Upstream gives the user's own proxy for a URL, or nil for none. It may be nil.
	Upstream func(*url.URL) (*url.URL, error)
}

// Proxy serves one command, until Close.
type Proxy struct {
	rules Rules
	ctx   context.Context
	stop  context.CancelFunc
	// public connects to no private address. trusted connects to any, and uses the upstream proxy.
	public, trusted *http.Transport

	mutex   sync.Mutex
	refused []string
}

// quiet is for the errors of connections, which the command at their other end sees.
var quiet = log.New(io.Discard, "", 0)

// New makes a proxy that listens nowhere yet.
func New(rules Rules) *Proxy {
	p := &Proxy{rules: rules, public: newTransport(refusePrivate), trusted: newTransport(nil)}
	p.trusted.Proxy = func(r *http.Request) (*url.URL, error) { return p.upstream(r.URL) }
	if len(rules.APIs) > 0 && len(rules.Certificates) > 0 { // for all other hosts, the command itself speaks TLS
		p.trusted.TLSClientConfig = trusting(rules.Certificates)
	}
	p.ctx, p.stop = context.WithCancel(context.Background())
	return p
}

// Serve answers on a listener, as an HTTP proxy and as each API. It returns at once.
func (p *Proxy) Serve(listener net.Listener) {
	server := &http.Server{
		Handler:     http.HandlerFunc(p.handle),
		ErrorLog:    quiet,
		BaseContext: func(net.Listener) context.Context { return p.ctx },
	}
	context.AfterFunc(p.ctx, func() { _ = server.Close() })
	go server.Serve(listener) //nolint:errcheck // it ends with Close
}

// Close ends every connection, and closes the listeners.
func (p *Proxy) Close() {
	p.stop()
	p.public.CloseIdleConnections()
	p.trusted.CloseIdleConnections()
}

// Refused lists the hosts that were asked for in vain, each as the entry that would admit it.
func (p *Proxy) Refused() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.refused)
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		p.tunnel(w, r)
		return
	}
	if api, ok := p.apiFor(r); ok {
		p.callAPI(w, r, api)
		return
	}
	target, ok := TargetOf(r.URL)
	if !ok {
		http.Error(w, "autobuild's proxy has nothing at this address", http.StatusNotFound)
		return
	}
	transport, err := p.admit(r.Context(), r.URL.Scheme, target)
	if err != nil {
		p.fail(w, target, err)
		return
	}
	p.relay(w, r, transport)
}

// TargetOf is the one host and port that a URL names.
func TargetOf(address *url.URL) (Host, bool) {
	target, ok := HostOf(address)
	return target, ok && !target.isWildcard() && target.Port != 0
}

// relay sends a request to its URL, and streams the reply back as it comes.
func (p *Proxy) relay(w http.ResponseWriter, r *http.Request, transport http.RoundTripper) {
	target, _ := HostOf(r.URL)
	relay := httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.Host = "" // or a server that hosts many sites would serve any of them
			request.Out.URL.RawQuery = r.URL.RawQuery
		},
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, target, err) },
	}
	// A reply may begin before the request has been read to its end.
	_ = http.NewResponseController(w).EnableFullDuplex()
	relay.ServeHTTP(w, r)
}

// fail answers a request that was refused, or that found no server.
func (p *Proxy) fail(w http.ResponseWriter, target Host, err error) {
	if !errors.Is(err, errRefused) {
		http.Error(w, fmt.Sprintf("autobuild's proxy cannot reach %s: %v", target, err), http.StatusBadGateway)
		return
	}
	p.noteRefusal(target)
	message := "autobuild's sandbox does not allow " + target.String() + ". Only its user can, in sandbox_allow_hosts."
	http.Error(w, message, http.StatusForbidden)
}

func (p *Proxy) noteRefusal(target Host) {
	if slices.ContainsFunc(p.rules.Unwanted, func(h Host) bool { return h.admits(target) }) {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.refused) < maxRefusals && !slices.Contains(p.refused, target.String()) {
		p.refused = append(p.refused, target.String())
	}
}
