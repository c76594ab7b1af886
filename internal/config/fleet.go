package config

// Fleet says how to reach the machines that run sessions and checks. It holds no secret, only where to find one.
type Fleet struct {
	Address     string `yaml:"address" json:"address"`
	Namespace   string `yaml:"namespace" json:"namespace"`
	TaskQueue   string `yaml:"task_queue" json:"task_queue"`
	TLS         bool   `yaml:"tls" json:"tls"`
	TLSCAFile   string `yaml:"tls_ca_file" json:"tls_ca_file"`
	TLSCertFile string `yaml:"tls_cert_file" json:"tls_cert_file"`
	TLSKeyFile  string `yaml:"tls_key_file" json:"tls_key_file"`
	APIKeyEnv   string `yaml:"api_key_env" json:"api_key_env"`

	Remote                  string `yaml:"remote" json:"remote"`
	HeartbeatTimeoutSeconds int    `yaml:"heartbeat_timeout_seconds" json:"heartbeat_timeout_seconds"`
	SnapshotSeconds         int    `yaml:"snapshot_seconds" json:"snapshot_seconds"`
}

// On reports whether sessions and checks run on a fleet.
func (f Fleet) On() bool { return f.Address != "" }
