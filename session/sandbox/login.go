package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"autobuild/internal/proc"
	"autobuild/session/agent"
)

// login is how one command is logged in. Its folder is shared by all of that
// agent's sandboxes, so a token that one refreshes serves the others.
type login struct {
	agent.Profile
	dir  string // on the host, or "" for none
	kept bool   // made by Login, and not copied from the host
}

func loginDir(state, name, kind string) string { return filepath.Join(state, "logins", name, kind) }

// findLogin chooses among a provider's key, the kept login, and a copy of the host's.
func findLogin(state string, spec Spec) login {
	l := login{Profile: agent.ProfileOf(spec.Agent)}
	if spec.Agent != "" && spec.Provider != "" {
		l.KeyVars = strings.ToUpper(spec.Provider) + "_API_KEY"
		return l
	}
	if !l.HasLogin() {
		return l
	}
	keptDir := loginDir(state, spec.Agent, "kept")
	if spec.login == "" && !hasFile(keptDir, l.File) {
		l.dir = loginDir(state, spec.Agent, "copied")
		return l
	}
	l.dir = cmp.Or(spec.login, keptDir)
	l.kept = true
	l.KeyVars = "" // the agent would prefer a key to the login
	return l
}

func hasFile(dir, name string) bool {
	info, err := os.Lstat(filepath.Join(dir, name))
	return err == nil && info.Mode().IsRegular()
}

func (l login) hostFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv(l.FolderVar), filepath.Join(home(), l.Folder)), name)
}

// hostLogin reads the user's own login, and says where it is. The data is nil if there is none.
func (l login) hostLogin(ctx context.Context) (data []byte, where string) {
	if runtime.GOOS == "darwin" && l.Keychain != "" {
		find := proc.Cmd{Argv: []string{"security", "find-generic-password", "-w", "-s", l.Keychain}}
		if data, err := proc.Output(ctx, find); err == nil {
			return data, "the macOS Keychain"
		}
	}
	data, _ = os.ReadFile(l.hostFile(l.File))
	return data, l.hostFile(l.File)
}

// prepare copies the host's login and settings, if they have changed since they were last copied.
func (l login) prepare(ctx context.Context) error {
	if l.dir == "" {
		return nil
	}
	lock := flock.New(l.dir + ".flock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	root, err := os.OpenRoot(l.dir) // agents write here, and may leave links
	if err != nil {
		return err
	}
	defer root.Close()
	files := map[string][]byte{}
	for name := range strings.FieldsSeq(l.Settings) {
		files[name], _ = os.ReadFile(l.hostFile(name)) // nil if the host has none
	}
	if !l.kept {
		files[l.File], _ = l.hostLogin(ctx)
	}
	for name, data := range files {
		if err := l.copyIfChanged(root, name, data); err != nil {
			return err
		}
	}
	return nil
}

// copyIfChanged compares the host's file with what it was when last copied, and
// not with the copy, in which the agent may have refreshed its token.
func (l login) copyIfChanged(root *os.Root, name string, data []byte) error {
	sumFile := l.dir + "." + name + ".sum"
	sum := sha256.Sum256(data)
	lastSum, _ := os.ReadFile(sumFile) // with none, the file is copied
	if bytes.Equal(lastSum, sum[:]) && (hasFile(l.dir, name) || data == nil) {
		return nil
	}
	return errors.Join(replace(root, name, data), os.WriteFile(sumFile, sum[:], 0o600))
}

// replace gives a file new content in one step, or removes it if there is none.
func replace(root *os.Root, name string, data []byte) error {
	if data == nil {
		return root.RemoveAll(name)
	}
	temp := rand.Text()
	return errors.Join(root.WriteFile(temp, data, 0o600), root.Rename(temp, name))
}

// LoginInUse names the login that the agent gets inside, or is "" if none is found.
func (s Sandbox) LoginInUse(ctx context.Context, spec Spec) string {
	// Errors in the state folder or in sandbox_env are for Wrap to report.
	state, _ := StateDir()
	l := findLogin(state, spec)
	if l.kept {
		return "the login kept by `autobuild login`"
	}
	passed, _ := s.passedEnv()
	for name := range strings.FieldsSeq(l.KeyVars) {
		givesValue := func(entry string) bool { return strings.HasPrefix(entry, name+"=") && entry != name+"=" }
		if slices.ContainsFunc(passed, givesValue) {
			return name + " in sandbox_env"
		}
		if os.Getenv(name) != "" {
			return name + " in the environment"
		}
	}
	if l.dir == "" {
		return ""
	}
	if data, where := l.hostLogin(ctx); data != nil {
		return "a copy of your login in " + where
	}
	return ""
}

// Login runs the agent's own login inside the sandbox, and keeps it. cmd is the
// agent's program with its streams. With fresh, the kept login is forgotten first.
func (s Sandbox) Login(ctx context.Context, name string, cmd proc.Cmd, fresh bool) error {
	p := agent.ProfileOf(name)
	if !p.HasLogin() {
		return fmt.Errorf("agent %s has no login of its own: "+
			"set its key in the environment, and name that in sandbox_env", name)
	}
	state, err := StateDir()
	if err != nil {
		return err
	}
	dir := loginDir(state, name, "kept")
	if fresh {
		if err := RemoveAll(dir); err != nil {
			return err
		}
	}
	cmd.Argv = append(cmd.Argv, strings.Fields(p.LoginArgs)...)
	cmd.Dir = "/"
	c, err := s.Wrap(Spec{Name: "login", Owner: proc.NewOwner(), Agent: name, login: dir}, cmd)
	if err != nil {
		return err
	}
	if err := c.Run(ctx); err != nil {
		return cmp.Or(c.Fault(ctx), fmt.Errorf("the login of %s failed: %w", name, err))
	}
	if !hasFile(dir, p.File) {
		return fmt.Errorf("%s ended without saving a login: run `autobuild login` again, and finish its steps", name)
	}
	return nil
}
