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

// LoginFiles lists where an agent's login may be: on the host, and in the folders that sandboxes are shown.
func LoginFiles(name string) []string {
	l := login{Profile: agent.ProfileOf(name)}
	state, err := StateDir()
	if err != nil || !l.HasLogin() {
		return nil
	}
	return []string{
		l.hostFile(l.File),
		filepath.Join(loginDir(state, name, "kept"), l.File),
		filepath.Join(loginDir(state, name, "copied"), l.File),
	}
}
