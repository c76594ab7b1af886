package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"autobuild/internal/proc"
	"autobuild/internal/testkit/tools"
)

func TestAutobuildDoesNotLinkTemporal(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]bool{"autobuild": false, "autobuild-fleet": true} {
		list := proc.Cmd{Argv: []string{"go", "list", "-deps", "autobuild/cmd/" + command}}
		deps, err := proc.Output(context.Background(), list)
		if got := strings.Contains(string(deps), "go.temporal.io/"); got != want || err != nil {
			t.Errorf("%s links Temporal: %v, want %v (%v)", command, got, want, err)
		}
	}
}

func TestDoctorAndRefusals(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "checks: [only-on-workers]")
	f.Task("a", "write a")
	f.Commit()
	f.contains(f.Run(0, "doctor"), "no worker serves the task queue")
	f.contains(f.Run(2, "run", "--set", "fleet.address=http://localhost:7233"), "host:port")
	f.contains(f.Run(1, "doctor", "--set", "fleet.namespace=other"), "the Temporal server at "+f.Address, "other")
	f.contains(f.Run(2, "run", "--set", "fleet.remote=nowhere"), `no remote "nowhere"`)
	f.contains(f.Run(2, "run", "--set", "fleet.api_key_env=UNSET"), "fleet.api_key_env")
	f.contains(f.Run(2, "run", "--env", "A=b"), "--env does not travel")
	f.contains(f.Run(0, "doctor", "--set", "sandbox_env=A=b"), "do not travel to workers")

	other := f.Root + "/other.git"
	f.Git("init", "--quiet", "--bare", other)
	f.Worker("one", "--repo", other, "--check-slots=0")
	f.Await("a warning", func() bool { return strings.Contains(f.Run(0, "doctor"), "checks may wait") })
	f.Worker("two", "--repo", other, "--slots=0", "--check-slots=1")
	f.Await("two workers", func() bool { return strings.Contains(f.Run(0, "doctor"), "2 workers") })
	f.contains(f.Run(3, "run"), "worker one: it does not serve "+f.Root+"/remote;")
	if row := f.Tasks()["a"]; row.State != "todo" || row.Attempts != 0 {
		t.Errorf("the task was blamed: %+v", row)
	}

	for want, args := range map[string][]string{
		"another worker is using": {"--repo", other},
		"cannot clone":            {"--repo", f.Root + "/missing"},
		"must be above":           {"--slots=0"},
		"no Temporal server":      {"--set", "fleet.address="},
		"sandbox cannot start":    {"--set", "sandbox=bubblewrap", "--set", "sandbox_mounts=/tmp:/data"},
		"fleet.tls_ca_file":       {"--set", "fleet.tls_ca_file=missing.pem"},
	} {
		w := f.Launch("one", args...)
		if code := proc.ExitCode(w.Wait()); code != 2 {
			t.Errorf("%v: exit %d, want 2", args, code)
		}
		f.contains(w.Log.String(), want)
	}

	f.Must(os.Remove(f.Root + "/bin/autobuild-fleet"))
	if _, err := proc.LookPath("autobuild-fleet"); err != nil {
		f.contains(f.Run(2, "run"), "autobuild-fleet is neither beside autobuild nor on PATH")
	}
}

// The development server has no TLS, so a proxy in front of it demands a certificate and a key.
func TestTLSAndAPIKey(t *testing.T) {
	t.Parallel()
	const key = "the-key-to-the-fleet"
	f := newFleet(t, " tls_ca_file: ../ca.pem", " tls_cert_file: ../client.pem", " api_key_env: FLEET_PASS")
	plain := &http.Transport{Protocols: &http.Protocols{}}
	plain.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: f.Address})
	proxy.Transport = plain
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	t.Cleanup(server.Close)
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	f.Must(err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	f.Write("../ca.pem", certificate)
	f.Write("../client.pem", certificate+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	f.Task("a", `write a "key: $FLEET_PASS"`)
	f.Commit()
	address := "fleet.address=" + server.Listener.Addr().String()

	f.Env = append(f.Env, "FLEET_PASS=wrong")
	f.contains(f.Run(2, "run", "--set", address), "401")
	f.Env = append(f.Env, "FLEET_PASS="+key)
	f.Worker("w", "--config", f.Repo+"/.autobuild/config.yml", "--set", address, "--set", "claude_cmd=")
	f.Run(0, "run", "--set", address)
	if got := f.Read("a"); got != "key: \n" {
		t.Errorf("the agent was given the key: %q", got)
	}
}

func TestFilesThatDoNotTravelAreRefused(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "checks: ['true']")
	f.Git("init", "--quiet", "../library")
	f.Git("-C", "../library", "commit", "--quiet", "--allow-empty", "--message=Library")
	f.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", f.Root+"/library", "library")
	f.Task("a", "git lfs install --skip-repo; git lfs track '*.bin'; write big.bin content")
	f.Commit()
	f.contains(f.Run(2, "run"), "has submodules", "--set fleet.address=")
	f.Git("submodule", "--quiet", "deinit", "library") // now no machine checks it out

	tools.Path(t, "git-lfs")
	f.Worker("w")
	f.contains(f.Run(3, "run"), "uses Git LFS")
	f.Expect("a=queued")
	if f.Git("cat-file", "blob", "autobuild/a:big.bin") != "content" {
		t.Error("the file's content stayed on the worker")
	}
	f.Git("merge", "--quiet", "autobuild/a")
	f.contains(f.Run(1, "doctor"), "do not travel to and from workers")
}
