package agent

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// command is any program: a shell command that reads the prompt on stdin.
func command() *Agent {
	return &Agent{
		Name:           Shell,
		ResultOptional: true,
		AlwaysWrites:   true,
		Profile:        Profile{access: commandAccess},
		program: func(configured string) ([]string, error) {
			if strings.TrimSpace(configured) == "" {
				return nil, errors.New("agent command needs agent_cmd: " +
					"set it to a shell command that reads the prompt on stdin")
			}
			return []string{"sh", "-c", configured}, nil
		},
		command: func(argv []string, _ Request, _ *provider) (Command, error) {
			return Command{Argv: argv}, nil
		},
	}
}

// commandAccess admits the APIs that the command has a key or an address for. Its keys go in as the user passes
// them, since there is no telling whether it can be pointed at the proxy.
func commandAccess(a *Access) {
	services := slices.Clone(clientServices)
	for _, v := range vendors() {
		services = append(services, v.service)
	}
	for _, s := range services {
		if a.isUsed(s) {
			a.admit(cmp.Or(a.get(s.URLVars), s.URL))
		}
	}
}
