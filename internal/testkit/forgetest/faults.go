package forgetest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Fault spoils requests to a forge, whether for its API or for git.
type Fault struct {
	Method, Path string // of the requests to spoil; Path is a substring, and "" matches all
	Times        int    // 0 is until Heal
	Pass         bool   // they are spared the faults that come later

	// Status is sent, with Header and Message, and the request has no effect.
	// With no Status the request has its effect, and the reply is lost.
	Status  int
	Header  http.Header
	Message string
}

// Down is a forge that answers 503 until Heal.
func Down() Fault { return Fault{Status: http.StatusServiceUnavailable, Message: "down"} }

// RateLimit refuses one API request, and asks for a wait of that many seconds.
func RateLimit(seconds int) Fault {
	return Fault{
		Path:    "/api/",
		Times:   1,
		Status:  http.StatusTooManyRequests,
		Header:  http.Header{"Retry-After": {fmt.Sprint(seconds)}},
		Message: "rate limit exceeded",
	}
}

// LostReply carries out one matching request, and then drops the connection.
func LostReply(method, path string) Fault { return Fault{Method: method, Path: path, Times: 1} }

// Network stands between a forge and its clients. A Repo embeds it.
type Network struct {
	mu       sync.Mutex
	faults   []*Fault
	requests []string
}

// Inject adds a fault. Of several that match a request, the oldest applies.
func (n *Network) Inject(f Fault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.faults = append(n.faults, &f)
}

// Heal removes every fault.
func (n *Network) Heal() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.faults = nil
}

// Requests lists the API requests so far, as "METHOD path status". A lost reply has the status 0.
func (n *Network) Requests() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.requests)
}

// Wrap applies the faults to a forge. A reply is sent only once forge has returned.
func (n *Network) Wrap(forge http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		reply := httptest.NewRecorder()
		fault := n.take(req)
		if fault == nil || fault.Status == 0 {
			forge.ServeHTTP(reply, req)
		} else {
			maps.Copy(reply.Header(), fault.Header)
			reply.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(reply, `{"message":%q}`, fault.Message)
		}
		if fault != nil {
			reply.Code = fault.Status
		}
		if strings.HasPrefix(req.URL.Path, "/api/") {
			n.mu.Lock()
			n.requests = append(n.requests, fmt.Sprintf("%s %s %d", req.Method, req.URL.Path, reply.Code))
			n.mu.Unlock()
		}
		if reply.Code == 0 {
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w) // the client may have been killed
	})
}

func (f *Fault) matches(req *http.Request) bool {
	return (f.Method == "" || f.Method == req.Method) && strings.Contains(req.URL.Path, f.Path)
}

// take uses up one time of the oldest fault that matches a request. It is nil if the request is spared.
func (n *Network) take(req *http.Request) *Fault {
	n.mu.Lock()
	defer n.mu.Unlock()
	for i, f := range n.faults {
		if !f.matches(req) {
			continue
		}
		f.Times--
		if f.Times == 0 {
			n.faults = slices.Delete(n.faults, i, i+1)
		}
		if f.Pass {
			return nil
		}
		return f
	}
	return nil
}
