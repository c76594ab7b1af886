package sandbox

// Network is what a confined command can reach over the network.
type Network int

// The kinds of network.
const (
	NetworkOpen Network = iota // all that the host can reach
	NetworkNone                // only a loopback of its own
)

// CheckNetwork is the network that the settings give to checks.
func (s Sandbox) CheckNetwork() Network {
	if s.Config.SandboxCheckNetwork {
		return NetworkOpen
	}
	return NetworkNone
}

func (n Network) bubblewrapArgs() []string {
	if n == NetworkOpen {
		return nil
	}
	return []string{"--unshare-net"}
}

func (n Network) containerArgs() []string {
	if n == NetworkOpen {
		return nil
	}
	return []string{"--network=none"}
}
