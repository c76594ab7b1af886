package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

// callOnce sends one request to an API's proxy, and returns the status and the body of the answer.
func callOnce(t *testing.T, api API, path, key string) string {
	t.Helper()
	p := New(Rules{APIs: []API{api}})
	defer p.Close()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, api.Address("")+path, http.NoBody)
	request.Header.Set("X-Api-Key", key)
	answer := httptest.NewRecorder()
	p.handle(answer, request)
	return fmt.Sprint(answer.Code, " ", answer.Body)
}

func TestBaseURLKeepsItsLoginPathAndQueryOutside(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, "%s:%s %s", user, password, r.URL)
	}))
	defer server.Close()
	base := &url.URL{Scheme: "http", User: url.UserPassword("u", "p"), Path: "/gate/", RawQuery: "k=1"}
	base.Host = server.Listener.Addr().String()
	for path, want := range map[string]string{
		"/v1/messages?beta=true": "200 u:p /gate/v1/messages?k=1&beta=true",
		"/account":               "404",
		"/v1/../account":         "404",
		"/v1x":                   "404",
	} {
		got := callOnce(t, API{Name: "api", URL: base, Under: "/v1"}, path, "")
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestLostLoginIsAnAuthErrorOnlyWhileTheAPIAnswers(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	key := Key{Placeholder: NewPlaceholder()}
	key.Value = func(context.Context) (string, error) { return "", errors.New("log in again") }
	api := API{Name: "api", URL: &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, Keys: []Key{key}}
	got := callOnce(t, api, "/messages", key.Placeholder)
	if !strings.HasPrefix(got, "401") || !strings.Contains(got, "log in again") {
		t.Errorf("got %q", got)
	}
	server.Close()
	got = callOnce(t, api, "/messages", key.Placeholder)
	if !strings.HasPrefix(got, "502") {
		t.Errorf("with the API out of reach, got %q", got)
	}
}
