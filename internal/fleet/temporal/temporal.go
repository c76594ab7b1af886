// Package temporal is the fleet's use of Temporal: queues, heartbeats and
// retries. It alone imports the SDK, and only autobuild-fleet imports it.
package temporal

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"autobuild/internal/config"
	"autobuild/internal/fleet"
	"autobuild/internal/text"
)

// The names of the one workflow and its one activity.
const (
	workflowName = "autobuild-job-1"
	activityName = "autobuild-do-1"
)

// callTimeout bounds a call that does not wait for a job.
const callTimeout = 10 * time.Second

// queue is where workers find jobs. Checks have their own, so that they never wait behind sessions.
func queue(name string, checks bool) string {
	if checks {
		return name + "-checks"
	}
	return name + "-sessions"
}

// runJob is the workflow. Supervisors run it, so that no worker's end can hold it up.
func runJob(ctx workflow.Context, t fleet.Ticket) error {
	const unlimited = 365 * 24 * time.Hour // sessions and checks keep their own limits
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue(workflow.GetInfo(ctx).TaskQueueName, t.Check), StartToCloseTimeout: unlimited, HeartbeatTimeout: t.Timeout,
		RetryPolicy: &sdk.RetryPolicy{InitialInterval: t.Beat(), MaximumInterval: t.Timeout, MaximumAttempts: 8},
	}), activityName, t).Get(ctx, nil)
}

// connect makes a client, which contacts the server on first use. It takes the API key out of the environment, so that no agent inherits it.
func connect(c config.Fleet, identity string) (client.Client, error) {
	o := client.Options{HostPort: c.Address, Namespace: c.Namespace, Identity: identity, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}
	if c.APIKeyEnv != "" {
		key := os.Getenv(c.APIKeyEnv)
		if key == "" {
			return nil, errors.New("the environment variable that fleet.api_key_env names is not set; give its name there, not the key")
		}
		text.Redact("") // it learns the secrets on first use
		o.Credentials = client.NewAPIKeyStaticCredentials(key)
		_ = os.Unsetenv(c.APIKeyEnv)
	}
	if c.TLS || c.APIKeyEnv+c.TLSCAFile+c.TLSCertFile+c.TLSKeyFile != "" {
		o.ConnectionOptions.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if c.TLSCAFile != "" {
		pem, err := os.ReadFile(c.TLSCAFile)
		if o.ConnectionOptions.TLS.RootCAs = x509.NewCertPool(); !o.ConnectionOptions.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("fleet.tls_ca_file: %w", cmp.Or(err, errors.New("it holds no PEM certificate")))
		}
	}
	if c.TLSCertFile+c.TLSKeyFile != "" {
		pair, err := tls.LoadX509KeyPair(c.TLSCertFile, cmp.Or(c.TLSKeyFile, c.TLSCertFile))
		if err != nil {
			return nil, fmt.Errorf("fleet.tls_cert_file and fleet.tls_key_file: %w", err)
		}
		o.ConnectionOptions.TLS.Certificates = []tls.Certificate{pair}
	}
	return client.NewLazyClient(o)
}

func serverError(c config.Fleet, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the Temporal server at %s: %w", c.Address, err)
}
