package status

import (
	"slices"

	"autobuild/internal/config"
	"autobuild/session/sandbox/proxy"
)

// Refusals are the hosts that the sandbox kept from sessions, setup and checks.
type Refusals struct {
	Hosts []string `json:"hosts"`
	// Allow is the line of the settings that admits them.
	Allow string `json:"allow"`
}

// RefusalsOf gathers the refusals of some tasks. It is nil if there were none.
func RefusalsOf(c config.Config, tasks ...*Detail) *Refusals {
	var hosts []string
	for _, d := range tasks {
		for _, session := range d.Sessions {
			hosts = append(hosts, session.RefusedHosts...)
		}
		for _, run := range d.CheckRuns {
			hosts = append(hosts, run.RefusedHosts...)
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	slices.Sort(hosts)
	hosts = slices.Compact(hosts)
	return &Refusals{Hosts: hosts, Allow: proxy.AllowLine(c.SandboxAllowHosts, hosts)}
}
