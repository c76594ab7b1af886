package doctor

import (
	"cmp"
	"context"
	"sync"

	"autobuild/internal/config"
	"autobuild/session"
	"autobuild/session/agent"
	"autobuild/session/sandbox"
	"autobuild/session/worktree"
)

// Agent is an agent's state on this machine, as `agents --json` prints it.
type Agent struct {
	Name        string `json:"name"`
	Default     bool   `json:"default"` // the settings choose it
	Installed   bool   `json:"installed"`
	Path        string `json:"path,omitempty"`
	Version     string `json:"version,omitempty"`
	LoggedIn    *bool  `json:"logged_in"` // nil if there is no telling
	Login       string `json:"login,omitempty"`
	Fix         string `json:"fix,omitempty"`
	ReportsCost bool   `json:"reports_cost"`
	Untested    bool   `json:"untested"`
}

// Agents probes every agent, as the settings would start it.
func Agents(ctx context.Context, root string, c config.Config) []Agent {
	all := agent.All()
	list := make([]Agent, len(all))
	var wg sync.WaitGroup
	for i, a := range all {
		wg.Go(func() { list[i] = probeAgent(ctx, root, c, a) })
	}
	wg.Wait()
	return list
}

func probeAgent(ctx context.Context, root string, c config.Config, a *agent.Agent) Agent {
	_, request, _ := session.Request(root, c, session.Choice{Agent: a.Name}) // it fails only for an unknown name
	request.Env = worktree.Environ()
	status := a.Probe(ctx, request.Program, request.Env)
	found := Agent{
		Name:        a.Name,
		Default:     a.Name == c.Agent,
		Installed:   status.Found,
		Path:        status.Path,
		Version:     status.Version,
		Login:       status.Login,
		Fix:         status.Fix,
		ReportsCost: a.ReportsCost,
		Untested:    a.Untested,
	}
	if status.LoginKnown {
		found.LoggedIn = &status.LoggedIn
	}
	box := worktree.SandboxAt(root, c)
	confined := ""
	if box.On() {
		confined = box.LoginInUse(sandbox.Spec{Agent: a.Name, Provider: request.Provider})
	}
	if confined != "" {
		found.setLoggedIn(confined)
	}
	if status.Found && request.Provider != "" { // its key pays, whatever other login there is
		if _, err := a.Command(request); err != nil {
			found.setLoggedOut(err.Error())
		} else {
			found.setLoggedIn(cmp.Or(confined, "the key for "+request.Provider))
		}
	}
	return found
}

func (a *Agent) setLoggedIn(login string) {
	a.LoggedIn = new(true)
	a.Login = login
	a.Fix = ""
}

func (a *Agent) setLoggedOut(fix string) {
	a.LoggedIn = new(false)
	a.Login = ""
	a.Fix = fix
}
