package proxy

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// API is a model's API, which an agent calls at the proxy's own address and with a placeholder for its key.
type API struct {
	// Name is the first part of its path at the proxy.
	Name string
	// URL is its real base URL. Only paths below that can be called.
	URL  *url.URL
	Keys []Key
}

// Key is a secret that stays outside the sandbox.
type Key struct {
	Placeholder string
	// Header names a header that may carry it, besides the usual ones.
	Header string
	// Value is asked at each request, since a login's token changes.
	Value func(context.Context) (string, error)
}

// keyHeaders are where a placeholder is replaced. An API may quote any other header in an error message.
var keyHeaders = []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"}

// NewPlaceholder makes a key that is worth nothing outside its sandbox.
func NewPlaceholder() string { return "autobuild-placeholder-" + rand.Text() }

// Address is the base URL that the agent is given, where proxyURL is the proxy's.
func (a API) Address(proxyURL string) string { return proxyURL + "/" + a.Name + a.basePath() }

func (a API) basePath() string { return strings.TrimSuffix(a.URL.Path, "/") }

// apiFor finds the API that a request calls. A client may send that as it would to a proxy, with a host.
func (p *Proxy) apiFor(r *http.Request) (API, bool) {
	target, _ := HostOf(r.URL)
	if r.URL.IsAbs() && !target.isLoopback() {
		return API{}, false
	}
	called := path.Clean(r.URL.Path) + "/"
	for _, api := range p.rules.APIs {
		if strings.HasPrefix(called, api.Address("")+"/") {
			return api, true
		}
	}
	return API{}, false
}

// callAPI sends a request on to the real API, with the real keys.
func (p *Proxy) callAPI(w http.ResponseWriter, r *http.Request, api API) {
	if r.Method == http.MethodTrace { // its reply is the request
		http.Error(w, "autobuild's proxy does not pass TRACE on", http.StatusMethodNotAllowed)
		return
	}
	r = r.Clone(r.Context())
	r.URL = &url.URL{
		Scheme:   api.URL.Scheme,
		Host:     api.URL.Host,
		Path:     strings.TrimPrefix(path.Clean(r.URL.Path), "/"+api.Name),
		RawQuery: r.URL.RawQuery,
	}
	for _, key := range api.Keys {
		if err := key.putInto(r); err != nil {
			http.Error(w, "autobuild has no key to send: "+err.Error(), http.StatusUnauthorized)
			return
		}
	}
	p.relay(w, r, p.trusted)
}

// putInto replaces the key's placeholder, where that is the whole of a credential.
func (k Key) putInto(r *http.Request) error {
	for _, name := range append(slices.Clone(keyHeaders), k.Header) {
		scheme, found := strings.CutSuffix(r.Header.Get(name), k.Placeholder)
		if !found || scheme != "" && scheme != "Bearer " {
			continue
		}
		value, err := k.Value(r.Context())
		if err != nil {
			return err
		}
		r.Header.Set(name, scheme+value)
	}
	return nil
}
