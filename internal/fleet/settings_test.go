package fleet

import (
	"encoding/json"
	"testing"

	"autobuild/internal/config"
	"autobuild/reaper"
)

func TestAMachinesOwnSettingsNeverTravel(t *testing.T) {
	project := config.Default()
	project.Model = "the project's"
	project.AgentCmd = "the supervisor's"
	project.Sandbox = "bubblewrap"
	project.SandboxCheckNetwork = false
	job := Job{Check: &reaper.Check{}}
	job.configure(project)
	if job.Settings["agent_cmd"] != nil || job.Settings["sandbox"] != nil {
		t.Errorf("the job holds %s", job.Settings)
	}
	if !job.Sandboxed || !job.Offline {
		t.Errorf("its confinement is lost: sandboxed %v, offline %v", job.Sandboxed, job.Offline)
	}

	machine := config.Default()
	machine.Model = "ignored"
	machine.AgentCmd = "the worker's"
	job.Settings["agent_cmd"] = json.RawMessage(`"added on the remote"`)
	got, err := job.Settings.On(machine)
	if err != nil || got.Model != project.Model || got.AgentCmd != machine.AgentCmd {
		t.Errorf("the worker has the model %q and the command %q: %v", got.Model, got.AgentCmd, err)
	}
}
