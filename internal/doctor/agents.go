package doctor

import (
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
		wg.Go(func() {
			_, request, _ := session.Request(root, c, session.Choice{Agent: a.Name})
			s := a.Probe(ctx, request.Program, worktree.Environ())
			list[i] = Agent{a.Name, a.Name == c.Agent, s.Found, s.Path, s.Version, nil, s.Login, s.Fix, a.ReportsCost, a.Untested}
			if box := (sandbox.Sandbox{Config: c, Root: root}); box.On() {
				if login := box.LoginInUse(ctx, sandbox.Spec{Agent: a.Name}); login != "" {
					s.LoginKnown, s.LoggedIn, list[i].Login, list[i].Fix = true, true, login, ""
				}
			}
			if s.Found && request.Provider != "" { // its key pays, whatever other login there is
				request.Env = worktree.Environ()
				_, err := a.Command(request)
				s.LoginKnown, s.LoggedIn, list[i].Login, list[i].Fix = true, err == nil, "the key for "+request.Provider, ""
				if err != nil {
					list[i].Login, list[i].Fix = "", err.Error()
				}
			}
			if s.LoginKnown {
				list[i].LoggedIn = &s.LoggedIn
			}
		})
	}
	wg.Wait()
	return list
}
