package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
)

// A refresh token is good for one use, so only one copy of a login may ever be renewed. That is done here: where
// the login lives, under a lock, and by the agent's own program, which knows how and also locks against itself.

const (
	renewalTimeout = 2 * time.Minute
	// travelTime is how long a token must still be good for when it is sent.
	travelTime = 10 * time.Second
)

// token gives the login's access token. It renews one that is about to expire.
func (l *login) token(ctx context.Context) (string, error) {
	token := l.TokenIn(l.read())
	if !l.isDue(token) {
		return token.Value, nil
	}
	l.renewing.Lock()
	defer l.renewing.Unlock()
	// Once begun, a renewal must end: the old refresh token may be spent, and the new one not yet saved.
	err := l.renewOnce(context.WithoutCancel(ctx))
	token = l.TokenIn(l.read())
	if token.Value == "" || expiresWithin(token, 0) {
		return "", l.cannotRenew(err)
	}
	return token.Value, nil
}

// awaitRenewal returns once no renewal is under way, so that the end of a session does not cut one short.
func (l *login) awaitRenewal() {
	l.renewing.Lock()
	defer l.renewing.Unlock()
}

func expiresWithin(token agent.Token, span time.Duration) bool {
	return !token.Expires.IsZero() && time.Until(token.Expires) < span
}

// isDue reports whether a token needs renewing. One that is missing may be in the middle of that.
func (l *login) isDue(token agent.Token) bool {
	return token.Value == "" || expiresWithin(token, max(l.Renewal.Early, travelTime))
}

// renewOnce renews the login, unless another process has done that meanwhile.
func (l *login) renewOnce(ctx context.Context) error {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(l.dir, "renewal.flock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	token := l.TokenIn(l.read())
	if token.Value == "" || !l.isDue(token) {
		return nil
	}
	time.Sleep(time.Until(token.Expires) - l.Renewal.Early) // at most travelTime, until the program will do it
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	return l.runRenewal(ctx)
}

func (l *login) runRenewal(ctx context.Context) error {
	cmd := proc.Cmd{Argv: slices.Concat(l.ownProgram(), l.Renewal.Args), Dir: l.emptyDir()}
	env := slices.Clone(l.Renewal.Env)
	if !l.kept || !l.box.InContainer() {
		env = append(env, "PATH="+strings.Join(l.box.safePath(), string(filepath.ListSeparator)))
	}
	if l.kept {
		return l.runWithKept(ctx, cmd, env)
	}
	// With an owner's mark, it would be killed along with that owner's sessions.
	unmarked := proc.Without(os.Environ(), func(name string) bool { return text.Matches("AUTOBUILD_OWNER_*", name) })
	cmd.Env = slices.Concat(l.box.SafeEnviron(l.withoutKeys(unmarked)), env, []string{"PWD=" + cmd.Dir})
	if err := os.MkdirAll(cmd.Dir, 0o755); err != nil {
		return err
	}
	return proc.Run(ctx, cmd)
}

// ownProgram is the agent's program, but never one in the checkout.
func (l *login) ownProgram() []string {
	program := slices.Clone(l.program)
	if len(program) == 0 || slices.ContainsFunc(program, l.box.inCheckout) {
		program = []string{l.agent}
	}
	if filepath.IsAbs(program[0]) || l.kept && l.box.InContainer() {
		return program
	}
	missing := filepath.Join("/usr/bin", l.agent) // which fails as any missing program does
	program[0] = cmp.Or(l.box.safeProgram(program[0]), missing)
	return program
}

// cannotRenew gives the fix, and why the program did not start if that is the reason.
func (l *login) cannotRenew(err error) error {
	fix := fmt.Sprintf("run `%s`", strings.TrimSpace(l.agent+" "+l.LoginArgs))
	if l.kept {
		fix = fmt.Sprintf("run `autobuild login --agent %s --fresh`", l.agent)
	}
	reason := ""
	if _, exited := errors.AsType[*proc.Error](err); err != nil && !exited {
		reason = " (" + text.Line(err.Error()) + ")"
	}
	return fmt.Errorf("%s has expired and cannot be renewed%s: %s, and sign in again", l.name(), reason, fix)
}
