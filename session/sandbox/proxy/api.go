package proxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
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
	// URL is its real base URL. Only paths below that can be called, and with Under only those below that again.
	URL   *url.URL
	Under string
	Keys  []Key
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

const placeholderPrefix = "autobuild-placeholder-"

// NewPlaceholder makes a key that is worth nothing outside its sandbox.
func NewPlaceholder() string { return placeholderPrefix + rand.Text() }

// HasPlaceholder reports whether a text holds one.
func HasPlaceholder(text string) bool { return strings.Contains(text, placeholderPrefix) }

// Address is the base URL that the agent is given, where proxyURL is the proxy's. It shows nothing of the
// real one, which may hold a secret, and by which Codex would find its way around the proxy.
func (a API) Address(proxyURL string) string { return proxyURL + "/" + a.Name }

// apiFor finds the API that a request calls. A client may send that as it would to a proxy, with a host.
func (p *Proxy) apiFor(r *http.Request) (API, bool) {
	target, _ := HostOf(r.URL)
	if r.URL.IsAbs() && !target.isLoopback() {
		return API{}, false
	}
	called := path.Clean(r.URL.Path) + "/"
	for _, api := range p.rules.APIs {
		if strings.HasPrefix(called, api.Address("")+api.Under+"/") {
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
		Path:     strings.TrimSuffix(api.URL.Path, "/") + strings.TrimPrefix(path.Clean(r.URL.Path), api.Address("")),
		RawQuery: strings.Trim(api.URL.RawQuery+"&"+r.URL.RawQuery, "&"),
	}
	if api.URL.User != nil && r.Header.Get("Authorization") == "" {
		password, _ := api.URL.User.Password()
		r.SetBasicAuth(api.URL.User.Username(), password)
	}
	for _, key := range api.Keys {
		if err := key.putInto(r); err != nil {
			p.failWithoutKey(w, r, err)
			return
		}
	}
	p.relay(w, r, p.trusted)
}

// failWithoutKey answers as an API does to a bad key, which halts a run. But no login can be renewed while the
// network is down, and that passes. So if the API is out of reach too, the answer says that instead.
func (p *Proxy) failWithoutKey(w http.ResponseWriter, r *http.Request, reason error) {
	knock := &http.Request{Method: http.MethodHead, URL: r.URL, Header: http.Header{}}
	reply, err := p.trusted.RoundTrip(knock.WithContext(r.Context()))
	if err != nil {
		target, _ := HostOf(r.URL)
		p.fail(w, target, err)
		return
	}
	_ = reply.Body.Close()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusUnauthorized)
	problem := map[string]any{
		"type": "authentication_error", "code": http.StatusUnauthorized, "message": reason.Error(),
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"type": "error", "error": problem}) // the agent may have gone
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
