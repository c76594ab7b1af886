package agent

import "os"

// replay is this program applying prepared patches, with no model. It writes Claude's stream format.
func replay() *Agent {
	return &Agent{
		Name:        Replay,
		ReportsCost: true,
		program: func(string) ([]string, error) {
			self, err := os.Executable()
			return []string{self, "internal-replay"}, err
		},
		command: func(argv []string, _ Request, _ *provider) (Command, error) {
			return Command{Argv: argv}, nil
		},
		decoder: claudeDecoder,
	}
}
