package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
)

const helperTimeout = time.Minute // it may ask the user

// helperKeys are what each helper's command has printed. The lock is held while one runs, so that it runs once.
var helperKeys = struct {
	sync.Mutex
	byCommand map[string]agent.Token
}{byCommand: map[string]agent.Token{}}

// askHelper gives the key that the user's own command prints. That runs on the host, in an empty folder.
func (c *Command) askHelper(ctx context.Context, h agent.KeyHelper) (string, error) {
	helperKeys.Lock()
	defer helperKeys.Unlock()
	last := helperKeys.byCommand[h.Command]
	if time.Now().Before(last.Expires) {
		return last.Value, nil
	}
	key, err := c.runHelper(ctx, h)
	if err != nil {
		return "", fmt.Errorf("%s gives no key: %w", h.Name, err)
	}
	text.Hide([]string{"KEY=" + key})
	helperKeys.byCommand[h.Command] = agent.Token{Value: key, Expires: time.Now().Add(h.Lifetime)}
	return key, nil
}

func (c *Command) runHelper(ctx context.Context, h agent.KeyHelper) (string, error) {
	if slices.ContainsFunc(pathsIn(h.Command), c.sessionsCanWrite) {
		return "", errors.New("it names a file that a session can write: move that out of the project")
	}
	dir := c.login.emptyDir()
	if err := errors.Join(os.MkdirAll(c.login.dir, 0o700), os.MkdirAll(dir, 0o755)); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, helperTimeout)
	defer cancel()
	env := append(c.box.SafeEnviron(slices.Concat(os.Environ(), h.Env)), "PWD="+dir)
	out, err := proc.Output(ctx, proc.Cmd{Argv: []string{"/bin/sh", "-c", h.Command}, Dir: dir, Env: env})
	if failed, ok := errors.AsType[*proc.Error](err); ok { // the session sees this, so it has none of the output
		return "", fmt.Errorf("it exited with %d: run it yourself to see why", failed.Code)
	}
	if err != nil {
		return "", err
	}
	words := strings.Fields(string(out))
	if len(words) != 1 {
		return "", errors.New("it must print the key, and nothing else")
	}
	return words[0], nil
}

// pathsIn finds the absolute paths that a shell command names.
func pathsIn(command string) (paths []string) {
	endsWord := func(r rune) bool { return strings.ContainsRune(" \t\n\"'`;|&<>()=", r) }
	for word := range strings.FieldsFuncSeq(command, endsWord) {
		if strings.HasPrefix(word, "~/") {
			word = home() + word[1:]
		}
		word = os.ExpandEnv(word)
		if filepath.IsAbs(word) {
			paths = append(paths, word)
		}
	}
	return paths
}
