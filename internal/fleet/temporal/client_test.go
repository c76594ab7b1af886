package temporal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autobuild/internal/config"
)

func TestTLSConfig(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing.pem")
	for name, c := range map[string]struct {
		settings config.Fleet
		on       bool
		problem  string
	}{
		"nothing asks for it": {config.Fleet{}, false, "<nil>"},
		"it is asked for":     {config.Fleet{TLS: true}, true, "<nil>"},
		"a key needs it":      {config.Fleet{APIKeyEnv: "KEY"}, true, "<nil>"},
		"no such authority":   {config.Fleet{TLSCAFile: missing}, false, "fleet.tls_ca_file: open "},
		"an empty authority":  {config.Fleet{TLSCAFile: os.DevNull}, false, "fleet.tls_ca_file: it holds no PEM"},
		"no such certificate": {config.Fleet{TLSCertFile: missing}, false, "fleet.tls_cert_file and "},
	} {
		got, err := tlsConfig(c.settings)
		if (got != nil) != c.on || !strings.HasPrefix(fmt.Sprint(err), c.problem) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestTheAPIKeyLeavesTheEnvironment(t *testing.T) {
	t.Setenv("FLEET_KEY", "made-up-key")
	if key, err := takeAPIKey("FLEET_KEY"); key != "made-up-key" || err != nil {
		t.Errorf("got %q, %v", key, err)
	}
	if _, err := takeAPIKey("FLEET_KEY"); err == nil {
		t.Error("it is still there")
	}
}
