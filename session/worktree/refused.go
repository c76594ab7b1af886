package worktree

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"

	"autobuild/internal/git"
	"autobuild/session/sandbox/proxy"
)

// Many tools report their use, or look for an update, and carry on if they cannot. So a host is not held to be the
// reason why a command fails once that command has passed without it. The pool has an empty file for each such pair.

func (p *Pool) unneededMark(command, host string) string {
	sum := sha256.Sum256([]byte(host + " " + command))
	return filepath.Join(p.Caches(), "unneeded-hosts", hex.EncodeToString(sum[:]))
}

// noteRefusals remembers the hosts that a command was refused, and returns those that it may have failed for.
func (s *Slot) noteRefusals(command string, hosts []string, passed bool) (needed []string) {
	for _, host := range hosts {
		if !slices.Contains(s.RefusedHosts, host) {
			s.RefusedHosts = append(s.RefusedHosts, host)
		}
		mark := s.pool.unneededMark(command, host)
		if passed { // without the mark, a later failure halts the run where it need not
			_ = os.MkdirAll(filepath.Dir(mark), 0o700)
			_ = os.WriteFile(mark, nil, 0o600)
		} else if !git.Exists(mark) {
			needed = append(needed, host)
		}
	}
	return needed
}

// ExplainRefusal says that a command failed for want of a host, and how to allow that.
func (p *Pool) ExplainRefusal(f *Failure) string { return f.String() + "; " + p.AllowAdvice(f) }

// AllowAdvice gives the line of the settings that allows the hosts which a command was refused.
func (p *Pool) AllowAdvice(f *Failure) string {
	return "to allow that, set " + proxy.AllowLine(p.config.SandboxAllowHosts, f.RefusedHosts)
}

// LocalPortAdvice follows the news that checks fail on base. The proxy hears nothing of a connection to the sandbox's
// own loopback, so no refusal is recorded for one.
func (p *Pool) LocalPortAdvice() string {
	if !p.Sandbox().On() {
		return ""
	}
	return "; if the checks use a local service, such as a database, list its port in sandbox_allow_hosts, " +
		"or have the setting services start it"
}
