// Package modelapi is a scripted model API on loopback, for running the real
// agent programs in tests. It speaks Anthropic Messages, OpenAI Responses and
// Gemini. Each reply depends only on the conversation in its request, so any
// number of sessions can share one server.
//
// Every reply uses 1,000 input, 300 cached and 50 output tokens, and from
// Anthropic 200 more written to the cache.
package modelapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Request is one call to the model.
type Request struct {
	Model string
	// Prompt is the conversation's first prompt, without the context that the agent adds.
	Prompt string
	// Turn is how many times the model has replied in this conversation: 0 at first.
	Turn int
	// LastResult is what the latest tool call returned.
	LastResult string
	// URL is the host and the path that were called.
	URL    string
	Header http.Header
	Body   []byte
}

// Step is the model's reply. Text can go with either kind of call; alone, it ends the session.
type Step struct {
	Text string
	// Shell is a command for the agent's shell tool.
	Shell string
	// Tool is any other tool, by the agent's name for it, with its Input.
	Tool  string
	Input map[string]any
	// Error fails the request. For Quota, ResetAt is when the limit lifts: in an hour if zero.
	Error   Error
	ResetAt time.Time
	// Hang never answers.
	Hang bool
}

// Error is a way for a request to fail.
type Error string

// The errors.
const (
	Auth       Error = "auth"
	Rate       Error = "rate"
	Quota      Error = "quota" // a plan's usage limit; Claude gives its reset only with Subscription
	Credit     Error = "credit"
	Overloaded Error = "overloaded"
	Context    Error = "context" // OpenCode summarises and asks again for as long as it gets this
)

// apiError is how a protocol words an Error.
type apiError struct {
	status        int
	kind, message string
}

// Script decides each reply. It is called from several goroutines, and may block.
type Script func(Request) Step

// Steps is the script that takes one step each turn, and repeats the last.
func Steps(steps ...Step) Script {
	return func(r Request) Step { return steps[min(r.Turn, len(steps)-1)] }
}

// Server is a running model API.
type Server struct {
	URL string

	script  Script
	http    *httptest.Server
	closed  chan struct{}
	replies atomic.Int64
	// makers is set once the server stands in for the makers' own hosts.
	makers atomic.Pointer[makers]

	mu       sync.Mutex
	requests []Request
}

// Start serves a script until Close.
func Start(script Script) *Server {
	s := &Server{script: script, closed: make(chan struct{})}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL
	return s
}

// Close stops the server, and drops the requests that hang.
func (s *Server) Close() {
	close(s.closed)
	if m := s.makers.Load(); m != nil {
		m.tls.Close()
	}
	s.http.Close()
}

// Requests returns the requests that the script has been given, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// exchange is one request in one of the protocols.
type exchange interface {
	// read fills in the request from its body, and reports whether the model is offered tools.
	read(r *Request) (hasTools bool)
	reply(w http.ResponseWriter, step Step, id int64)
	fail(w http.ResponseWriter, step Step)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if m := s.makers.Load(); m != nil && m.serve(w, r) {
		return
	}
	var x exchange
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		x = &anthropic{}
	case strings.HasSuffix(path, "/responses"):
		x = &openai{}
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		x = &gemini{path: path}
	default:
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, x)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	// A request with no tools is the agent's own business, such as a title or a summary.
	step := Step{Text: "ok"}
	request := Request{URL: r.Host + r.URL.Path, Header: r.Header, Body: body}
	if x.read(&request) {
		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		step = s.script(request)
	}
	switch {
	case step.Hang:
		select {
		case <-r.Context().Done():
		case <-s.closed:
		}
		panic(http.ErrAbortHandler)
	case step.Error != "":
		if step.ResetAt.IsZero() {
			step.ResetAt = time.Now().Add(time.Hour)
		}
		x.fail(w, step)
	default:
		x.reply(w, step, s.replies.Add(1))
	}
}

// userText adds a piece of what the user said to the prompt, if it is part of it.
func (r *Request) userText(text string) {
	added := []string{"<system-reminder>", "<environment_context>", "<session_context>", "# AGENTS.md instructions"}
	starts := func(prefix string) bool { return strings.HasPrefix(strings.TrimSpace(text), prefix) }
	if r.Turn == 0 && !slices.ContainsFunc(added, starts) {
		r.Prompt += text
	}
}

// call returns the step's tool call, given the name of the shell tool and of its argument.
func (s Step) call(shellTool, argument string) (name string, input object) {
	switch {
	case s.Shell != "":
		return shellTool, object{argument: s.Shell}
	case s.Input == nil:
		return s.Tool, object{}
	}
	return s.Tool, s.Input
}

type object = map[string]any

// blocks is content given either as a string or as a list.
type blocks []struct {
	Type, Text string
	Content    blocks
}

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	type list blocks
	return json.Unmarshal(data, (*list)(b))
}

func (b blocks) text() (all string) {
	for _, block := range b {
		all += block.Text
	}
	return all
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // a script's Input that is not JSON
	}
	return string(data)
}

func sendJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

// sendEvent sends one server-sent event. Its name, if it has one, is also its type.
func sendEvent(w http.ResponseWriter, name string, event object) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		event["type"] = name
		fmt.Fprintf(w, "event: %s\n", name)
	}
	fmt.Fprintf(w, "data: %s\n\n", encode(event))
}
