package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
)

// trialTimeout bounds the question whether one kind of sandbox works.
const trialTimeout = 30 * time.Second

var (
	errNotChosen    = errors.New("sandbox is auto, and none was chosen")
	errNotInstalled = errors.New("it is not installed")
)

// Disposable reports whether the user has said that this machine is itself a sandbox.
func Disposable() bool { return os.Getenv("AUTOBUILD_SANDBOX") == "1" }

// Choose returns the kind of sandbox to use: the one that the settings name, or what auto means on this machine.
// A command that starts anything puts that in its settings, once. Until then Wrap refuses.
func Choose(ctx context.Context, c config.Config) (string, error) {
	if c.Sandbox != config.AutoSandbox {
		return c.Sandbox, nil
	}
	if c.Agent == agent.Replay && cmp.Or(c.VerifierAgent, c.Agent) == agent.Replay {
		return config.ReplayOnly, nil
	}
	kind, err := Find(ctx, c)
	if err != nil && ctx.Err() == nil && Disposable() {
		return config.NoSandbox, nil
	}
	return kind, err
}

// ChooseFor is Choose for a command that starts only this agent, or with "" that of the settings.
func ChooseFor(ctx context.Context, c config.Config, agentName string) (string, error) {
	c.Agent = cmp.Or(agentName, c.Agent)
	c.VerifierAgent = ""
	return Choose(ctx, c)
}

// Find returns the first kind of sandbox that works here. Its error says how to get one.
func Find(ctx context.Context, c config.Config) (string, error) {
	here := machine{system: runtime.GOOS, files: os.DirFS("/"), has: isInstalled, root: os.Getuid() == 0}
	var failures []failure
	for _, kind := range candidates(here.system, c, Disposable()) {
		err := tryKind(ctx, kind)
		if err == nil {
			return kind, nil
		}
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		failures = append(failures, failure{kind: kind, err: err})
	}
	return "", errors.New(here.refusal(failures))
}

// candidates lists the kinds to try, the best first.
func candidates(system string, c config.Config, disposable bool) []string {
	// A disposable machine has the project's toolchain, and the default image has not.
	hasImage := c.SandboxImage != "" || c.SandboxDockerfile != ""
	useContainers := hasImage || !disposable
	kinds := []string{config.Bubblewrap}
	if system != "linux" {
		kinds = []string{config.SRT}
		useContainers = useContainers && opensNetwork(c) // see inVirtualMachine
	}
	if useContainers {
		kinds = append(kinds, config.Podman, config.Docker)
	}
	return kinds
}

// tryKind fails unless a kind of sandbox really starts. It pulls no image.
func tryKind(ctx context.Context, kind string) error {
	argv := []string{kind, "info"}
	if kind == config.Bubblewrap {
		doNothing := strings.Fields("--ro-bind / / --dev /dev --proc /proc -- /bin/sh -c :")
		argv = slices.Concat([]string{programOf(kind)}, isolation, doNothing)
	}
	if !isInstalled(argv[0]) {
		return errNotInstalled
	}
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	var err error
	if kind == config.SRT { // only a real command shows that it takes our settings
		_, err = Sandbox{Config: config.Config{Sandbox: kind}}.Try(ctx, Spec{}, "true")
	} else {
		_, err = proc.Output(ctx, proc.Cmd{Argv: argv, Dir: "/"})
	}
	if e, ok := errors.AsType[*proc.Error](err); ok && e.Stderr != "" {
		return errors.New(text.Head(text.Line(e.Stderr), 200))
	}
	return err
}

func isInstalled(program string) bool {
	_, err := proc.LookPath(program)
	return err == nil
}
