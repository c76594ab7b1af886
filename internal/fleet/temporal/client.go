package temporal

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"autobuild/internal/config"
	"autobuild/internal/text"
)

// connect makes a client, which contacts the server on first use.
func connect(c config.Fleet, identity string) (client.Client, error) {
	o := client.Options{
		HostPort:  c.Address,
		Namespace: c.Namespace,
		Identity:  identity,
		Logger:    log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	}
	if c.APIKeyEnv != "" {
		key, err := takeAPIKey(c.APIKeyEnv)
		if err != nil {
			return nil, err
		}
		o.Credentials = client.NewAPIKeyStaticCredentials(key)
	}
	var err error
	o.ConnectionOptions.TLS, err = tlsConfig(c)
	if err != nil {
		return nil, err
	}
	return client.NewLazyClient(o)
}

// takeAPIKey takes the key out of the environment, so that no agent inherits it.
func takeAPIKey(variable string) (string, error) {
	key := os.Getenv(variable)
	if key == "" {
		return "", errors.New("the environment variable that fleet.api_key_env names is not set; " +
			"give its name there, not the key")
	}
	text.Redact("") // it learns the secrets in the environment on first use
	return key, os.Unsetenv(variable)
}

// tlsConfig is nil if no setting asks for TLS. An API key or any of the files does.
func tlsConfig(c config.Fleet) (*tls.Config, error) {
	hasCertificate := c.TLSCertFile != "" || c.TLSKeyFile != ""
	implied := hasCertificate || c.TLSCAFile != "" || c.APIKeyEnv != ""
	if !c.TLS && !implied {
		return nil, nil
	}
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.TLSCAFile != "" {
		roots, err := readRoots(c.TLSCAFile)
		if err != nil {
			return nil, fmt.Errorf("fleet.tls_ca_file: %w", err)
		}
		settings.RootCAs = roots
	}
	if hasCertificate {
		pair, err := tls.LoadX509KeyPair(c.TLSCertFile, cmp.Or(c.TLSKeyFile, c.TLSCertFile))
		if err != nil {
			return nil, fmt.Errorf("fleet.tls_cert_file and fleet.tls_key_file: %w", err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}

func readRoots(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New("it holds no PEM certificate")
	}
	return roots, nil
}

// serverError names the server in an error. It is nil for nil.
func serverError(c config.Fleet, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the Temporal server at %s: %w", c.Address, err)
}
