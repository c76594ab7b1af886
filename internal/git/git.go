// Package git runs the git program, and returns its answers as typed values. Where starting a process
// would cost too much, it reads and writes objects itself.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"autobuild/internal/proc"
)

// ErrNoRepository means that a folder is not inside a git checkout.
var ErrNoRepository = errors.New("not inside a git checkout")

// settings make our git calls durable, and independent of the user's habits.
var settings = []string{
	"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsync=objects,reference",
	"-c", "core.fsmonitor=false", "-c", "submodule.recurse=false", "-c", "core.safecrlf=false",
	"-c", "core.filesRefLockTimeout=1000", "-c", "core.packedRefsTimeout=5000",
	"-c", "log.showSignature=false", "-c", "color.ui=false",
}

// CleanEnv is env without the variables that would point git at another repository or change how it reads arguments.
func CleanEnv(env []string) []string {
	return proc.Without(env, func(name string) bool {
		switch name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE",
			"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PREFIX", "GIT_REFLOG_ACTION", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF",
			"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_CONFIG":
			return true
		}
		return false
	})
}

// Checkout runs git in one work tree. Both folders are always named, so that
// git never searches upwards and acts on another checkout.
type Checkout struct {
	Dir    string
	GitDir string
	env    []string
	hooks  bool
	plain  bool     // without our settings
	extra  []string // settings, as options

	mostOutput int // in bytes, or 0 for no limit

	overrider *atomic.Pointer[Overrider] // shared by all of a repository's Checkouts
	explain   func(stderr string) string // see Overrides
}

// With adds environment variables.
func (c Checkout) With(env ...string) Checkout {
	c.env = slices.Concat(c.env, env)
	return c
}

// WithSetting overrides one of the user's settings.
func (c Checkout) WithSetting(key, value string) Checkout {
	c.extra = slices.Concat(c.extra, []string{"-c", key + "=" + value})
	return c
}

// WithHooks lets the user's hooks run. By default none does.
func (c Checkout) WithHooks() Checkout {
	c.hooks = true
	return c
}

// At is the same runner for another work tree.
func (c Checkout) At(dir, gitDir string) Checkout {
	c.Dir, c.GitDir = dir, gitDir
	return c
}

// Command is the process that runs git with args.
func (c Checkout) Command(args ...string) proc.Cmd {
	argv := []string{"git"}
	if !c.plain {
		argv = append(argv, settings...)
	}
	argv = append(argv, c.extra...)
	if !c.hooks {
		argv = append(argv, "-c", "core.hooksPath="+os.DevNull)
	}
	if c.GitDir != "" {
		argv = append(argv, "--git-dir="+c.GitDir, "--work-tree="+c.Dir)
	}
	return proc.Cmd{Argv: append(argv, args...), Dir: c.Dir, Env: c.env}
}

// Run runs git and returns its output without the final newline, also when it fails.
func (c Checkout) Run(ctx context.Context, args ...string) (string, error) {
	return c.Feed(ctx, nil, args...)
}

// Feed is Run with input.
func (c Checkout) Feed(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	c, err := c.overridden(ctx)
	if err != nil {
		return "", err
	}
	cmd := c.Command(args...)
	cmd.Stdin = stdin
	out := boundedBuffer{limit: c.mostOutput}
	cmd.Stdout = &out
	err = proc.Run(ctx, cmd)
	if out.overflowed {
		return "", errTooMuchOutput
	}
	if e, ok := errors.AsType[*proc.Error](err); ok {
		e.Name = "git " + verb(args)
		if c.explain != nil {
			e.Stderr = cmp.Or(c.explain(e.Stderr), e.Stderr)
		}
	}
	return strings.TrimSuffix(out.held.String(), "\n"), explainUsage(ctx, err)
}

// verb is the name of the git command in args.
func verb(args []string) string {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			return arg
		}
	}
	return ""
}

// Fields splits NUL-separated output.
func Fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Location is where a repository is. It is all that another process needs to open it.
type Location struct {
	Root   string // the top of the checkout in which the command was typed
	GitDir string
	Common string // the git directory that all worktrees share
	SHA256 bool
}

// Repo is a repository. It keeps two git processes open, one that reads
// objects and one that moves refs, so that neither costs a start. It is safe
// for concurrent use.
type Repo struct {
	Checkout
	Location Location
	reader   server
	updater  server
	trees    treeCache
	links    linkCache
}

func baseEnv() []string {
	return append(CleanEnv(os.Environ()), "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_FLUSH=1")
}

// Locate finds the repository that holds dir. See also StandIn.
func Locate(ctx context.Context, dir string) (Location, error) {
	out, err := Checkout{Dir: dir, env: baseEnv()}.Run(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
	lines := strings.Split(out, "\n")
	if err == nil && len(lines) != 4 {
		err = blameVersion(ctx, fmt.Errorf("git rev-parse: cannot understand %q", out))
	}
	if proc.ExitCode(err) > 0 {
		return Location{}, fmt.Errorf("%w (%w)", ErrNoRepository, err)
	}
	if err != nil {
		return Location{}, err
	}
	if root := standsInFor(lines[1]); root != "" && root != dir {
		return Locate(ctx, root)
	}
	return Location{Root: lines[0], GitDir: lines[1], Common: lines[2], SHA256: lines[3] == "sha256"}, nil
}

// Open opens a repository. Its git processes get env on top of our own environment.
func Open(at Location, env ...string) *Repo {
	checkout := Checkout{Dir: at.Root, GitDir: at.GitDir, env: append(baseEnv(), env...)}
	checkout.overrider = &atomic.Pointer[Overrider]{}
	r := &Repo{Checkout: checkout, Location: at}
	r.reader.cmd = r.Command("cat-file", "--batch-command")
	r.updater.cmd = r.Command("update-ref", "--stdin")
	return r
}

// Close ends the repository's git processes.
func (r *Repo) Close() {
	r.reader.close()
	r.updater.close()
}

// Path is a path in the shared git directory.
func (r *Repo) Path(parts ...string) string {
	return filepath.Join(r.Location.Common, filepath.Join(parts...))
}

// Killed reports whether err is from a git that did not get to clean up after itself.
func Killed(err error) bool {
	e, ok := errors.AsType[*proc.Error](err)
	return ok && e.Signaled
}
