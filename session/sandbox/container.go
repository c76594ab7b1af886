package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"autobuild/internal/config"
	"autobuild/internal/proc"
	"autobuild/internal/text"
)

const (
	ownerLabel = "autobuild.owner"
	// standIn is the user in a container when we are root.
	standIn = 65532
	// engineTimeout bounds a question to podman or docker.
	engineTimeout = time.Minute

	outOfMemory = "autobuild: out of memory"
	// firstProcess reaps orphans, outlives a signal to the command, and reads the
	// kernel's count of memory kills, which the engines do not report reliably.
	firstProcess = `trap : INT TERM; "$@"; code=$?; ` +
		`if [ $code != 0 ] && grep -qs "^oom_kill [1-9]" ` +
		`/sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; ` +
		`then echo "` + outOfMemory + `: a process was killed; raise sandbox_memory_mb" >&2; fi; exit $code`
)

// OutOfMemory reports whether the end of a failed command's output says that it passed the memory limit.
func OutOfMemory(output string) bool { return strings.Contains(text.Tail(output, 400), outOfMemory) }

func containerName(name string, owner proc.Owner) string {
	return "autobuild-" + text.Slug(name, 40) + "-" + text.Slug(string(owner), 8)
}

// Shell is the command for a shell in a live container, or "" if the sandbox is not one.
func (s Sandbox) Shell(name string, owner proc.Owner) string {
	box := s.usedBy(owner)
	if !box.InContainer() {
		return ""
	}
	return box.Config.Sandbox + " exec -it " + containerName(name, owner) + " sh"
}

// RunBeside is Run for the command argv while another of the same name and owner runs.
// It joins that one's container, if there is one.
func (c *Command) RunBeside(ctx context.Context, argv []string, stdout io.Writer) error {
	c.Stdout = stdout
	if !c.box.InContainer() {
		return c.Run(ctx)
	}
	join := []string{c.box.ownProgram(), "exec", containerName(c.spec.Name, c.spec.Owner)}
	return proc.Run(ctx, proc.Cmd{Argv: append(join, argv...), Stdout: stdout})
}

func containerUser() (uid, gid int) {
	if os.Getuid() == 0 {
		return standIn, standIn
	}
	return os.Getuid(), os.Getgid()
}

// rootlessAnswers has what each Docker client has said of its engine.
var rootlessAnswers sync.Map

// isRootlessDocker reports whether our user is root in a container, where any other id could not write our files.
func (s Sandbox) isRootlessDocker() bool {
	if s.Config.Sandbox != config.Docker {
		return false
	}
	client, _ := proc.LookPath(config.Docker) // if it is missing, the question fails too
	if rootless, ok := rootlessAnswers.Load(client); ok {
		return rootless.(bool)
	}
	options, err := s.engine("info", "--format", "{{.SecurityOptions}}")
	if err != nil { // then no container starts either
		return false
	}
	rootless := strings.Contains(options, "name=rootless")
	rootlessAnswers.Store(client, rootless)
	return rootless
}

// container makes the command start under podman or docker.
func (c *Command) container() (err error) {
	c.image, err = c.box.imageFor(c.spec.Agent)
	if err != nil {
		return err
	}
	if exists(c.program) && !withinAny(c.program, slices.Concat(system, c.spec.Writable)) {
		c.mounts = append(c.mounts, Mount{Host: c.program, At: c.program})
	}
	first, err := c.throughDoor("/bin/sh", "-c", firstProcess, "sh")
	if err != nil {
		return err
	}
	c.mounts = ordered(c.mounts)
	volumes, err := c.volumeArgs()
	if err != nil {
		return err
	}
	argv := slices.Concat(c.runArgs(), c.box.limitArgs(), volumes)
	c.Env = os.Environ()
	for _, entry := range c.env {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(proxyVariables(), entry) { // the client would obey these itself
			argv = append(argv, "--env", entry)
			continue
		}
		argv = append(argv, "--env", name) // the value comes from the client's environment, so argv holds no secret
		c.Env = append(c.Env, entry)
	}
	argv = append(argv, "--workdir", c.Dir, "--entrypoint", first[0], c.image.name)
	c.Argv = slices.Concat(argv, first[1:], c.Argv)
	return nil
}

// runArgs start a container that has no privileges, and that is removed when it ends.
func (c *Command) runArgs() []string {
	engine := c.box.Config.Sandbox
	uid, gid := containerUser()
	if c.box.isRootlessDocker() {
		uid, gid = 0, 0
	}
	argv := []string{
		c.box.ownProgram(), "run", "--rm", "--interactive", "--pull=never", "--log-driver=none",
		"--name", containerName(c.spec.Name, c.spec.Owner),
		"--label", ownerLabel + "=" + string(c.spec.Owner),
		"--user", fmt.Sprintf("%d:%d", uid, gid),
		"--cap-drop=all", "--security-opt=no-new-privileges",
	}
	if engine == config.Podman {
		argv = append(argv, "--pid=private", "--http-proxy=false", "--security-opt=label=disable")
		if os.Getuid() != 0 {
			argv = append(argv, "--userns=keep-id")
		}
	}
	if c.Interactive {
		argv = append(argv, "--tty")
	}
	if c.out != nil || c.spec.Network == NetworkNone {
		argv = append(argv, "--network=none")
	}
	return argv
}

func (s Sandbox) limitArgs() (args []string) {
	c := s.Config
	if c.SandboxMemoryMB > 0 {
		memory := strconv.Itoa(c.SandboxMemoryMB) + "m"
		args = append(args, "--memory", memory, "--memory-swap", memory)
	}
	if c.SandboxCPUs > 0 {
		args = append(args, "--cpus", strconv.FormatFloat(c.SandboxCPUs, 'f', -1, 64))
	}
	if c.SandboxPids > 0 {
		args = append(args, "--pids-limit", strconv.Itoa(c.SandboxPids))
	}
	return args
}

func (c *Command) volumeArgs() ([]string, error) {
	var args []string
	for _, m := range c.mounts {
		if strings.Contains(m.Host+m.At, ":") {
			return nil, fmt.Errorf("%s cannot mount %s: move it to a path with no colon",
				c.box.Config.Sandbox, text.Quote(m.Host))
		}
		mode := "ro"
		if m.Writable {
			mode = "rw"
		}
		args = append(args, "--volume", m.Host+":"+m.At+":"+mode)
	}
	return args, nil
}

// engine asks podman or docker something.
func (s Sandbox) engine(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), engineTimeout)
	defer cancel()
	out, err := proc.Output(ctx, proc.Cmd{Argv: append([]string{s.ownProgram()}, args...)})
	return string(out), err
}

// signalContainer signals every process in the container but its first.
func (c *Command) signalContainer(sig syscall.Signal) {
	name := containerName(c.spec.Name, c.spec.Owner)
	kill := fmt.Sprintf("kill -%d -1", sig)
	_, _ = c.box.engine("exec", name, "/bin/sh", "-c", kill) // if this fails, it is killed after the grace period
}

// removeContainers removes an owner's containers, as far as the engine will. It is clean-up, and fails no command.
func (s Sandbox) removeContainers(owner proc.Owner) {
	out, _ := s.engine("ps", "--all", "--quiet", "--filter", "label="+ownerLabel+"="+string(owner))
	ids := strings.Fields(out)
	if len(ids) == 0 {
		return
	}
	args := []string{"rm", "--force"}
	if s.Config.Sandbox == config.Podman {
		args = append(args, "--time=0")
	}
	_, _ = s.engine(append(args, ids...)...)
}
