package fleet

import (
	"encoding/json"
	"strings"

	"autobuild/internal/config"
)

// Settings are the project's settings, by key, without those that each machine has for itself.
type Settings map[string]json.RawMessage

// OwnSetting reports whether a key describes a machine and not a project. Such a setting never travels.
func OwnSetting(key string) bool {
	switch key {
	case "claude_cmd", "agent_cmd", "notify_command":
		return true
	}
	return strings.HasPrefix(key, "sandbox") || strings.HasPrefix(key, "fleet")
}

// configure gives a job the settings that travel. What confines it here must confine it there too.
func (j *Job) configure(c config.Config) {
	j.Settings, _ = splitSettings(c)
	j.Sandboxed = c.Sandboxed()
	j.Offline = j.Check != nil && c.Sandboxed() && !c.SandboxCheckNetwork
}

// splitSettings divides settings into those of the project and those of the machine.
func splitSettings(c config.Config) (project, machine Settings) {
	// A Config survives a round trip, so neither step fails.
	data, _ := json.Marshal(c)
	var all Settings
	_ = json.Unmarshal(data, &all)

	project, machine = Settings{}, Settings{}
	for key, value := range all {
		if OwnSetting(key) {
			machine[key] = value
		} else {
			project[key] = value
		}
	}
	return project, machine
}

// On gives the settings as they apply on a worker whose own are machine.
func (s Settings) On(machine config.Config) (config.Config, error) {
	_, merged := splitSettings(machine)
	for key, value := range s {
		if !OwnSetting(key) {
			merged[key] = value
		}
	}
	c := config.Default()
	data, err := json.Marshal(merged)
	if err != nil {
		return c, err
	}
	err = json.Unmarshal(data, &c)
	return c, err
}
