package config

// Fleet says how to reach the machines that run sessions and checks. It holds no secret, only where to find one.
type Fleet struct {
	Address     string `yaml:"address" json:"address" validate:"omitempty,host_port" description:"The Temporal server, as host:port. With one, sessions and checks run on workers."`
	Namespace   string `yaml:"namespace" json:"namespace" default:"default" description:"The Temporal namespace."`
	TaskQueue   string `yaml:"task_queue" json:"task_queue" default:"autobuild" description:"The name that a run and its workers share."`
	TLS         bool   `yaml:"tls" json:"tls" description:"Connect with TLS. A certificate file or an API key turns it on too."`
	TLSCAFile   string `yaml:"tls_ca_file" json:"tls_ca_file" description:"The certificates to trust in place of the system's, as a PEM file."`
	TLSCertFile string `yaml:"tls_cert_file" json:"tls_cert_file" description:"This machine's certificate, as a PEM file."`
	TLSKeyFile  string `yaml:"tls_key_file" json:"tls_key_file" description:"The key of tls_cert_file, if it is in a file of its own."`
	APIKeyEnv   string `yaml:"api_key_env" json:"api_key_env" description:"The name of the environment variable that holds the Temporal API key."`

	Remote                  string `yaml:"remote" json:"remote" validate:"omitempty,ref" description:"The git remote through which work travels. By default it is remote."`
	HeartbeatTimeoutSeconds int    `yaml:"heartbeat_timeout_seconds" json:"heartbeat_timeout_seconds" default:"60" validate:"min=1,max=86400" description:"How long a worker may be silent before it counts as lost."`
	SnapshotSeconds         int    `yaml:"snapshot_seconds" json:"snapshot_seconds" default:"60" validate:"min=1,max=86400" description:"How often a worker pushes a running session's work, cost and log."`
}

// On reports whether sessions and checks run on a fleet.
func (f Fleet) On() bool { return f.Address != "" }
