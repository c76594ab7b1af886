package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"autobuild/internal/proc"
	"autobuild/internal/text"
	"autobuild/session/agent"
)

const defaultDockerfile = `FROM docker.io/library/node:22-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip python3-venv ripgrep` +
	` && rm -rf /var/lib/apt/lists/*
RUN pip install --break-system-packages uv && corepack enable
RUN getent passwd %[1]d || useradd --uid %[1]d autobuild
RUN %[2]s
`

// image is a container image. One with no Dockerfile is pulled.
type image struct {
	name, dockerfile string
	context          string // "" for an empty one
}

// builtImage names an image after its Dockerfile, so that a change builds it anew.
func builtImage(dockerfile, contextDir string) image {
	sum := sha256.Sum256([]byte(contextDir + "\x00" + dockerfile))
	name := fmt.Sprintf("localhost/autobuild:%x", sum[:8])
	return image{name: name, dockerfile: dockerfile, context: contextDir}
}

// imageFor is the image that the settings give, or else the default one with the agent installed.
func (s Sandbox) imageFor(agentName string) (image, error) {
	c := s.Config
	switch {
	case c.SandboxImage != "" && c.SandboxDockerfile != "":
		return image{}, errors.New("sandbox_image and sandbox_dockerfile are both set: keep one")
	case strings.HasPrefix(c.SandboxImage, "-"):
		return image{}, fmt.Errorf("sandbox_image cannot be %q: give the name of an image", c.SandboxImage)
	case c.SandboxImage != "":
		return image{name: c.SandboxImage}, nil
	case c.SandboxDockerfile != "":
		return s.imageFromDockerfile()
	}
	uid, _ := containerUser()
	install := cmp.Or(agent.ProfileOf(cmp.Or(agentName, c.Agent)).Install, "true")
	return builtImage(fmt.Sprintf(defaultDockerfile, uid, install), ""), nil
}

func (s Sandbox) imageFromDockerfile() (image, error) {
	path, err := s.hostPath(s.Config.SandboxDockerfile)
	if err != nil {
		return image{}, fmt.Errorf("sandbox_dockerfile: %w", err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return image{}, fmt.Errorf("sandbox_dockerfile: %w", err)
	}
	return builtImage(string(data), filepath.Dir(path)), nil
}

// Build builds or pulls the agent's image unless it is there, or with rebuild in any case. Progress goes to log.
func (s Sandbox) Build(ctx context.Context, agent string, rebuild bool, log io.Writer) error {
	if !s.InContainer() {
		if rebuild {
			return errors.New("only a container has an image to rebuild: choose the sandbox podman or docker")
		}
		return nil
	}
	if err := s.checkInstalled(); err != nil {
		return cannotStart(err)
	}
	i, err := s.imageFor(agent)
	if err != nil {
		return cannotStart(err)
	}
	return cannotStart(s.ensureImage(ctx, i, rebuild, log))
}

func (s Sandbox) hasImage(i image) bool {
	_, err := s.engine("image", "inspect", "--format", "{{.Id}}", i.name)
	return err == nil
}

// ensureImage builds or pulls an image if it must. One process does so at a time.
func (s Sandbox) ensureImage(ctx context.Context, i image, rebuild bool, log io.Writer) error {
	builtByUser := i.dockerfile == "" && strings.HasPrefix(i.name, "localhost/") // we can neither build nor pull it
	if (!rebuild || builtByUser) && s.hasImage(i) {
		return nil
	}
	if _, err := s.engine("info"); err != nil {
		return err
	}
	if builtByUser {
		return fmt.Errorf("%s has no image %s: build it, or correct sandbox_image",
			s.Config.Sandbox, text.Quote(i.name))
	}
	state, err := StateDir()
	if err != nil {
		return err
	}
	dir := filepath.Join(state, "build")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(dir + ".flock")
	if _, err := lock.TryLockContext(ctx, proc.Beat); err != nil {
		return err
	}
	defer lock.Close()
	if !rebuild && s.hasImage(i) { // the lock's last holder made it
		return nil
	}
	if i.dockerfile == "" {
		return s.runEngine(ctx, log, "pull", i.name)
	}
	file := filepath.Join(dir, "Dockerfile")
	if err := os.WriteFile(file, []byte(i.dockerfile), 0o600); err != nil {
		return err
	}
	noCache := "--no-cache=" + strconv.FormatBool(rebuild)
	return s.runEngine(ctx, log, "build", noCache, "--tag", i.name, "--file", file, cmp.Or(i.context, dir))
}

// runEngine runs a long command of podman or docker. Its error holds the end of the output.
func (s Sandbox) runEngine(ctx context.Context, log io.Writer, verb string, args ...string) error {
	tail := &proc.Tail{Limit: 600}
	out := io.MultiWriter(tail, cmp.Or(log, io.Discard))
	argv := append([]string{s.ownProgram(), verb}, args...)
	if err := proc.Run(ctx, proc.Cmd{Argv: argv, Stdout: out, Stderr: out}); err != nil {
		reason := text.Line(cmp.Or(tail.String(), err.Error()))
		return fmt.Errorf("%s %s failed: %s", s.Config.Sandbox, verb, reason)
	}
	return nil
}
