package modelapi

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"
)

var makersHosts = []string{
	"*.anthropic.com", "*.claude.com", "*.openai.com", "chatgpt.com", "*.googleapis.com", "openrouter.ai",
}

// makers stands in for the services' own hosts, for a program whose HTTPS_PROXY is the server.
type makers struct {
	tls     *httptest.Server
	account *Account
}

// Impersonate makes the server answer for the hosts of the agents' makers and of OpenRouter, with one
// subscription at each. It writes a certificate into dir, and returns the variables that make programs trust it.
func (s *Server) Impersonate(dir string) (*Account, []string, error) {
	authority, certificate, err := newCertificate()
	if err != nil {
		return nil, nil, err
	}
	m := &makers{tls: httptest.NewUnstartedServer(http.HandlerFunc(s.serve)), account: &Account{}}
	m.tls.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	m.tls.Config.ErrorLog = log.New(io.Discard, "", 0) // any other host fails its handshake
	m.tls.StartTLS()
	s.makers.Store(m)
	file := filepath.Join(dir, "authority.pem")
	err = os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority}), 0o644)
	return m.account, []string{"SSL_CERT_FILE=" + file, "NODE_EXTRA_CA_CERTS=" + file}, err
}

// newCertificate makes one for makersHosts, and the authority that signs it.
func newCertificate() (authority []byte, certificate tls.Certificate, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, certificate, err
	}
	signer := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "test authority"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(time.Hour),
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}
	authority, err = x509.CreateCertificate(rand.Reader, signer, signer, key.Public(), key)
	if err != nil {
		return nil, certificate, err
	}
	site := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "test site"},
		DNSNames:  makersHosts,
		NotBefore: signer.NotBefore,
		NotAfter:  signer.NotAfter,
	}
	signed, err := x509.CreateCertificate(rand.Reader, site, signer, key.Public(), key)
	return authority, tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
}

// serve answers all but a call to the model, and reports whether it did.
func (m *makers) serve(w http.ResponseWriter, r *http.Request) bool {
	switch path := r.URL.Path; {
	case r.Method == http.MethodConnect:
		m.tunnel(w)
	case r.Header.Get("Upgrade") != "": // Codex then does without a WebSocket
		w.WriteHeader(http.StatusUpgradeRequired)
	case strings.HasSuffix(path, "/token"):
		m.account.renew(w, r)
	case strings.HasSuffix(path, "/tokeninfo"):
		sendJSON(w, http.StatusOK, object{"expires_in": lifetime.Seconds(), "scope": "all"})
	case strings.HasSuffix(path, ":loadCodeAssist"):
		sendJSON(w, http.StatusOK, object{"currentTier": object{"id": "free-tier"}, "cloudaicompanionProject": "p"})
	case strings.HasSuffix(path, "/accounts/check"):
		home := object{"id": "account", "workspace_backend_origin": "https://chatgpt.com"}
		home["account_routing_override"] = "NO_CONSTRAINT"
		sendJSON(w, http.StatusOK, object{"accounts": []object{home}})
	default:
		return false
	}
	return true
}

// tunnel leads a CONNECT to our own TLS server, whichever host it names.
func (m *makers) tunnel(w http.ResponseWriter) {
	server, err := net.Dial("tcp", m.tls.Listener.Addr().String()) //nolint:noctx // it is our own listener
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer client.Close()
	// The client sees any error of these.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
