package proxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestEntriesAsPeopleTypeThem(t *testing.T) {
	for entry, want := range map[string]Host{
		"Example.COM.":                   {"example.com", 0},
		"https://me:pw@example.com/path": {"example.com", 443},
		"example.com:8443":               {"example.com", 8443},
		"*.example.com":                  {"*.example.com", 0},
		"*":                              {"*", 0},
		"5432":                           {"localhost", 5432},
		":5432":                          {"localhost", 5432},
		"postgres://127.0.0.1:5432/db":   {"127.0.0.1", 5432},
		"[0:0::1]:6379":                  {"::1", 6379},
		"2001:db8::1":                    {"2001:db8::1", 0},
	} {
		got, err := ParseHost(entry)
		if got != want || err != nil {
			t.Errorf("%q is %+v (%v), not %+v", entry, got, err, want)
		}
	}
	bad := []string{"", "localhost", "127.0.0.1", "80", "99999", "a b", "a.*.com", "*a.com", "10.0.0.0/8"}
	for _, entry := range bad {
		if got, err := ParseHost(entry); err == nil {
			t.Errorf("%q is taken for %+v", entry, got)
		}
	}
}

func TestWhatAnEntryAdmits(t *testing.T) {
	for pair, want := range map[string]bool{
		"example.com example.com:22":         true,
		"example.com a.example.com:443":      false,
		"example.com:443 example.com:22":     false,
		"*.example.com a.b.example.com:443":  true,
		"*.example.com example.com:443":      false,
		"*.example.com badexample.com:443":   false,
		"*.example.com a.example.com.io:443": false,
		"5432 127.0.0.1:5432":                true,
		"5432 127.0.0.1:5433":                false,
		"5432 example.com:5432":              false,
	} {
		entry, target, _ := strings.Cut(pair, " ")
		if got := hosts(t, entry)[0].admits(hosts(t, target)[0]); got != want {
			t.Errorf("%s admits %s: %v", entry, target, got)
		}
	}
}

func TestPrivateAddresses(t *testing.T) {
	const private = "127.0.0.1 0.0.0.0 :: ::1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 fd00::1 fe80::1 " +
		"::ffff:10.0.0.1 224.0.0.1"
	for address := range strings.FieldsSeq(private) {
		if !isPrivate(netip.MustParseAddr(address)) {
			t.Errorf("%s is taken for public", address)
		}
	}
	if isPrivate(netip.MustParseAddr("203.0.113.9")) {
		t.Error("a public address is taken for private")
	}
}

func TestAllowLineKeepsWhatIsAllowed(t *testing.T) {
	got := AllowLine([]string{"*.a.test", "b.test"}, []string{"b.test", "[::1]:5432", "localhost:6379"})
	if want := `sandbox_allow_hosts: ["*.a.test", b.test, "[::1]:5432", localhost:6379]`; got != want {
		t.Errorf("got %s", got)
	}
}

func hosts(t *testing.T, entries ...string) (all []Host) {
	t.Helper()
	for _, entry := range entries {
		host, err := ParseHost(entry)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, host)
	}
	return all
}

// started is a proxy, and a client that uses it for everything and trusts the certificate of httptest's servers.
type started struct {
	*Proxy
	url    string
	client *http.Client
}

func start(t *testing.T, rules Rules) started {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := New(rules)
	t.Cleanup(p.Close)
	p.Serve(listener)
	client := serve(t, httptest.NewTLSServer, nil).Client()
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()})
	return started{p, "http://" + listener.Addr().String(), client}
}

func serve(t *testing.T, kind func(http.Handler) *httptest.Server, handler http.HandlerFunc) *httptest.Server {
	server := kind(handler)
	t.Cleanup(server.Close)
	return server
}

// get is the status and body of the reply, or the error. header is pairs of a name and a value.
func (s started) get(address string, header ...string) string {
	request, _ := http.NewRequest(http.MethodGet, address, nil)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	reply, err := s.client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return fmt.Sprint(reply.StatusCode, " ", string(body))
}

func hello(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }

func TestOnlyAnEntryThatNamesALocalServerAdmitsIt(t *testing.T) {
	for _, kind := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
		server := serve(t, kind, hello)
		if got := start(t, Rules{Hosts: hosts(t, server.URL)}).get(server.URL); got != "200 hello" {
			t.Errorf("where it is named: %s", got)
		}
		for _, address := range []string{server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)} {
			for _, entries := range [][]string{nil, {"*"}} {
				p := start(t, Rules{Hosts: hosts(t, entries...)})
				got := p.get(address)
				_, want, _ := strings.Cut(address, "//")
				if strings.Contains(got, "hello") || !slices.Equal(p.Refused(), []string{want}) {
					t.Errorf("%s under %q: %s, and %q were refused", address, entries, got, p.Refused())
				}
			}
		}
	}
}

func TestRefusalsAreFewAndLeaveOutWhatIsUnwanted(t *testing.T) {
	p := start(t, Rules{Unwanted: hosts(t, "*.telemetry.invalid")})
	p.get("https://a.telemetry.invalid")
	for i := range 2 * maxRefusals {
		p.get(fmt.Sprintf("http://host%d.invalid", i/2*2))
		p.get(fmt.Sprintf("https://host%d.invalid", i))
	}
	if got := p.Refused(); len(got) != maxRefusals || got[0] != "host0.invalid" || got[1] != "host1.invalid" {
		t.Errorf("got %q", got)
	}
}

func TestItGoesThroughTheUsersProxy(t *testing.T) {
	site := serve(t, httptest.NewTLSServer, hello)
	theirs := serve(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			fmt.Fprint(w, "asked for ", r.URL)
		case r.Host == "example.com:443":
			outside, _ := net.Dial("tcp", site.Listener.Addr().String())
			defer outside.Close()
			inside, _, _ := http.NewResponseController(w).Hijack()
			defer inside.Close()
			fmt.Fprint(inside, "HTTP/1.1 200 OK\r\n\r\n")
			go io.Copy(inside, outside) //nolint:errcheck // the client sees it
			_, _ = io.Copy(outside, inside)
		}
	})
	upstream := &url.URL{Scheme: "http", Host: theirs.Listener.Addr().String(), User: url.UserPassword("me", "pw")}
	p := start(t, Rules{
		Hosts:    hosts(t, "example.com", "*:"+site.URL[strings.LastIndex(site.URL, ":")+1:]),
		Upstream: func(*url.URL) (*url.URL, error) { return upstream, nil },
	})
	for address, want := range map[string]string{
		"https://example.com":        "200 hello",
		"http://example.com/a?b=;c":  "200 asked for http://example.com/a?b=;c",
		"http://elsewhere.invalid/a": "403 autobuild's sandbox does not allow elsewhere.invalid",
		site.URL:                     "Forbidden",
	} {
		if got := p.get(address); !strings.Contains(got, want) {
			t.Errorf("%s: %s", address, got)
		}
	}
}

func withAPI(t *testing.T, handler http.HandlerFunc) (p started, base string) {
	real, _ := url.Parse(serve(t, httptest.NewServer, handler).URL + "/gateway/")
	value := func(context.Context) (string, error) { return "real", nil }
	api := API{Name: "model", URL: real, Keys: []Key{{Placeholder: "fake", Value: value}}}
	p = start(t, Rules{APIs: []API{api}})
	return p, api.Address(p.url)
}

func TestTheKeyGoesOnlyToItsAPIAndOnlyAsACredential(t *testing.T) {
	p, base := withAPI(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL, " ", r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"), r.Header.Get("Version"))
	})
	for _, c := range [][4]string{
		{base + "/v1?beta", "X-Api-Key", "fake", "200 /gateway/v1?beta real"},
		{base + "/v1", "Authorization", "Bearer fake", "200 /gateway/v1 Bearer real"},
		{base + "/v1", "Authorization", "Quote fake", "200 /gateway/v1 Quote fake"},
		{base + "/v1", "Version", "fake", "200 /gateway/v1 fake"},
		{base + "/../other", "X-Api-Key", "fake", "403 "},
		{base + "/%2e%2e/other", "X-Api-Key", "fake", "403 "},
		{"http://other.invalid/model/gateway/v1", "X-Api-Key", "fake", "403 "},
	} {
		if got := p.get(c[0], c[1], c[2]); !strings.HasPrefix(got, c[3]) {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestAReplyIsStreamed(t *testing.T) {
	read := make(chan struct{})
	_, base := withAPI(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "first")
		_ = http.NewResponseController(w).Flush()
		<-read
	})
	defer close(read)
	reply, err := http.Post(base, "text/plain", strings.NewReader("question"))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if line, err := bufio.NewReader(reply.Body).ReadString('\n'); line != "first\n" {
		t.Errorf("got %q, %v", line, err)
	}
}
