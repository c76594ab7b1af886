package agent

import (
	"errors"
	"strings"
)

// command is any program: a shell command that reads the prompt on stdin.
func command() *Agent {
	return &Agent{
		Name:           Shell,
		ResultOptional: true,
		AlwaysWrites:   true,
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
