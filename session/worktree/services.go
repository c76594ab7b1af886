package worktree

import (
	"context"
	"path"
	"slices"

	"autobuild/internal/text"
	"autobuild/session/sandbox"
	"autobuild/session/sandbox/services"
)

// Services are those that the settings ask for.
func (p *Pool) Services() services.List { return services.Parse(p.config.Services) }

// NewServices gives services with no data yet, for commands in the worktree. Close them after the last.
func (s *Slot) NewServices(list services.List) *sandbox.Services {
	if len(list) == 0 {
		return nil
	}
	return sandbox.NewServices(list, s.owner, s.pool.envFiles())
}

// TryServices starts services in the worktree, and ends them. If one fails, the error is a sandbox.ServiceError.
func (s *Slot) TryServices(ctx context.Context, list services.List) error {
	if len(list) == 0 {
		return nil
	}
	defer s.EndProcesses()
	return sandbox.TryServices(ctx, func(argv []string) (*sandbox.Command, error) {
		return s.Command(sandbox.Spec{Services: s.NewServices(list)}, argv)
	})
}

// envFiles are the .env files that tests are likely to read, those for tests last.
func (p *Pool) envFiles() []string {
	dirs := []string{"."}
	var files []string
	for _, name := range p.Copies() {
		if text.Matches("*.env .env.*", path.Base(name)) {
			files = append(files, name)
			dirs = append(dirs, path.Dir(name))
		}
	}
	for _, name := range []string{".env", ".env.local", ".env.test", ".env.testing", ".env.test.local"} {
		for _, dir := range slices.Backward(dirs) {
			files = append(files, path.Join(dir, name))
		}
	}
	return files
}
