package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
)

// login is an agent's stored login: the one that Login has kept, or else the user's own.
// It stays where it is, and no session sees it.
type login struct {
	agent.Profile
	box     Sandbox
	agent   string
	program []string
	dir     string // under the state folder: what autobuild has of this agent's logins
	kept    bool

	renewing sync.Mutex
}

const keychainTimeout = time.Minute // it may ask the user

// findLogin chooses among a provider's key, the kept login, and the user's own keys and login.
func (s Sandbox) findLogin(state string, spec Spec) *login {
	l := &login{
		Profile: agent.ProfileOf(spec.Agent),
		box:     s,
		agent:   spec.Agent,
		program: spec.Program,
		dir:     filepath.Join(state, "logins", spec.Agent),
	}
	if spec.Agent != "" && spec.Provider != "" {
		l.KeyVars = agent.KeyVars(spec.Agent, spec.Provider)
		return l
	}
	l.kept = l.HasLogin() && (spec.login != "" || hasFile(l.keptDir(), l.File))
	if l.kept {
		l.KeyVars = "" // the agent would prefer a key to the login
	}
	return l
}

func (l *login) keptDir() string { return filepath.Join(l.dir, "kept") }

// emptyDir is where the agent's program logs in and renews, so that no project's settings apply.
func (l *login) emptyDir() string { return filepath.Join(l.dir, "empty") }

// withoutKeys leaves out the variables that the agent's program would prefer to the login.
func (l *login) withoutKeys(env []string) []string {
	preferred := agent.KeyVars(l.agent, "") + " " + l.URLVars
	return proc.Without(env, func(name string) bool { return text.Matches(preferred, name) })
}

// dropCopies removes any copy of a login from the state folder, since only the login itself may be renewed.
func (l *login) dropCopies() {
	copies, _ := fs.Glob(os.DirFS(filepath.Dir(l.dir)), "*/copied*") // the pattern is well formed
	for _, path := range copies {
		_ = RemoveAll(filepath.Join(filepath.Dir(l.dir), path)) // no sandbox sees one that stays
	}
}

func hasFile(dir, name string) bool {
	info, err := os.Lstat(filepath.Join(dir, name))
	return err == nil && info.Mode().IsRegular()
}

// find reads the login as it is now, and says where that is. The data is nil if there is none.
func (l *login) find() (data []byte, where string) {
	if !l.kept {
		data = readKeychain(l.Keychain)
	}
	if data != nil {
		return data, "the macOS Keychain"
	}
	where = l.HostFile(l.File)
	if l.kept {
		where = filepath.Join(l.keptDir(), l.File)
	}
	data, _ = os.ReadFile(where)
	return data, where
}

func (l *login) read() []byte {
	data, _ := l.find()
	return data
}

func readKeychain(item string) []byte {
	if runtime.GOOS != "darwin" || item == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), keychainTimeout)
	defer cancel()
	data, err := proc.Output(ctx, proc.Cmd{Argv: []string{"security", "find-generic-password", "-w", "-s", item}})
	if err != nil {
		return nil
	}
	return data
}

// name says which login it is.
func (l *login) name() string {
	if l.kept {
		return "the login kept by `autobuild login`"
	}
	_, where := l.find()
	return "your login in " + where
}

// Login runs the agent's own login inside the sandbox, and keeps it. cmd is the
// agent's program with its streams. With fresh, the kept login is forgotten first.
func (s Sandbox) Login(ctx context.Context, name string, cmd proc.Cmd, fresh bool) error {
	state, err := StateDir()
	if err != nil {
		return err
	}
	l := s.findLogin(state, Spec{Agent: name})
	if !l.HasLogin() {
		return fmt.Errorf("agent %s has no login of its own: "+
			"set its key in the environment, and name that in sandbox_env", name)
	}
	if fresh {
		if err := RemoveAll(l.keptDir()); err != nil {
			return err
		}
	}
	cmd.Argv = append(cmd.Argv, strings.Fields(l.LoginArgs)...)
	if err := l.runWithKept(ctx, cmd, strings.Fields(l.LoginVars)); err != nil {
		return err
	}
	if !hasFile(l.keptDir(), l.File) {
		return fmt.Errorf("%s ended without saving a login: run `autobuild login` again, and finish its steps", name)
	}
	return nil
}

// runWithKept runs the agent's program with env added, in a sandbox that has the kept login, and nothing that a
// session can write.
func (l *login) runWithKept(ctx context.Context, cmd proc.Cmd, env []string) error {
	if err := errors.Join(os.MkdirAll(l.dir, 0o700), os.MkdirAll(l.emptyDir(), 0o755), l.clearKept()); err != nil {
		return err
	}
	box := l.box
	box.Config.SandboxMounts = withoutWritable(box.Config.SandboxMounts)
	box.Config.SandboxEnv = append(l.withoutKeys(box.Config.SandboxEnv), env...)
	cmd.Dir = l.emptyDir()
	spec := Spec{Name: "login", Owner: proc.NewOwner(), Agent: l.agent, Readable: []string{cmd.Dir}, login: l.keptDir()}
	c, err := box.Wrap(spec, cmd)
	if err != nil {
		return err
	}
	if err := c.Run(ctx); err != nil {
		return cmp.Or(c.Fault(ctx), fmt.Errorf("the login of %s failed: %w", l.agent, err))
	}
	return nil
}

// withoutWritable leaves out the entries of sandbox_mounts that a session can write to.
func withoutWritable(entries []string) (readOnly []string) {
	for _, entry := range entries {
		if m, _ := parseMount(entry); !m.Writable {
			readOnly = append(readOnly, entry)
		}
	}
	return readOnly
}

// clearKept removes all but the login from its folder, so that the agent's program obeys no setting there.
func (l *login) clearKept() (err error) {
	entries, _ := os.ReadDir(l.keptDir()) // there may be none yet
	for _, e := range entries {
		if e.Name() != l.File || !e.Type().IsRegular() {
			err = errors.Join(err, RemoveAll(filepath.Join(l.keptDir(), e.Name())))
		}
	}
	return err
}
