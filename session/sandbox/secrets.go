package sandbox

import (
	"path/filepath"

	"autobuild/internal/secret"
	"autobuild/session/agent"
)

// LearnSecrets has this process know the credentials in sandbox_env and in every agent's login.
// It returns the host's paths that sandbox_mounts shows, which may hold more.
func (s Sandbox) LearnSecrets() (mounted []string) {
	// Errors in the settings are for Wrap to report.
	passed, _ := s.passedEnv()
	secret.Learn(passed)
	for _, name := range agent.Names() {
		for _, file := range LoginFiles(name) {
			secret.LearnFile(file)
		}
	}
	mounts, _ := s.extraMounts()
	for _, m := range mounts {
		mounted = append(mounted, m.Host)
	}
	return mounted
}

// LoginFiles lists where an agent's login may be: the user's own, and the kept one.
func LoginFiles(name string) []string {
	state, err := StateDir()
	l := Sandbox{}.findLogin(state, Spec{Agent: name})
	if err != nil || !l.HasLogin() {
		return nil
	}
	return []string{l.HostFile(l.File), filepath.Join(l.keptDir(), l.File)}
}
