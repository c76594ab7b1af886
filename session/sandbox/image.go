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
	"strings"

	"github.com/gofrs/flock"

	"autobuild/internal/proc"
	"autobuild/internal/text"
)

const defaultDockerfile = `FROM docker.io/library/node:22-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip python3-venv ripgrep && rm -rf /var/lib/apt/lists/*
RUN pip install --break-system-packages uv && corepack enable
RUN getent passwd %[1]d || useradd --uid %[1]d autobuild
RUN %[2]s
`

// image is a container image. One with no Dockerfile is pulled.
type image struct {
	name, dockerfile string
	context          string // "" for an empty one
}

// imageFor names a built image after its Dockerfile, so that a change builds it anew.
func (s Sandbox) imageFor(agent string) (image, error) {
	c := s.Config
	uid, _ := containerUser()
	i := image{dockerfile: fmt.Sprintf(defaultDockerfile, uid, cmp.Or(profileOf(cmp.Or(agent, c.Agent)).install, "true"))}
	switch {
	case c.SandboxImage != "" && c.SandboxDockerfile != "":
		return i, errors.New("sandbox_image and sandbox_dockerfile are both set: keep one")
	case strings.HasPrefix(c.SandboxImage, "-"):
		return i, fmt.Errorf("sandbox_image cannot be %q: give the name of an image", c.SandboxImage)
	case c.SandboxImage != "":
		return image{name: c.SandboxImage}, nil
	case c.SandboxDockerfile != "":
		path, err := s.hostPath(c.SandboxDockerfile)
		if err != nil {
			return i, fmt.Errorf("sandbox_dockerfile: %w", err)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return i, fmt.Errorf("sandbox_dockerfile: %w", err)
		}
		i.dockerfile, i.context = string(data), filepath.Dir(path)
	}
	sum := sha256.Sum256([]byte(i.context + "\x00" + i.dockerfile))
	i.name = fmt.Sprintf("localhost/autobuild:%x", sum[:8])
	return i, nil
}

// Build builds or pulls the agent's image unless it is there, or with rebuild in any case. Progress goes to log.
func (s Sandbox) Build(ctx context.Context, agent string, rebuild bool, log io.Writer) error {
	if !s.InContainer() && rebuild {
		return errors.New("only a container has an image to rebuild: choose the sandbox podman or docker")
	} else if !s.InContainer() {
		return nil
	}
	i, err := s.imageFor(agent)
	if err == nil {
		err = s.provide(ctx, i, rebuild, log)
	}
	return cannotStart(err)
}

func (s Sandbox) provide(ctx context.Context, i image, rebuild bool, log io.Writer) error {
	present := func() bool {
		_, err := s.engine("image", "inspect", "--format", "{{.Id}}", i.name)
		return err == nil
	}
	local := i.dockerfile == "" && strings.HasPrefix(i.name, "localhost/")
	if (!rebuild || local) && present() {
		return nil
	}
	if _, err := s.engine("info"); err != nil {
		return err
	} else if local {
		return fmt.Errorf("%s has no image %s: build it, or correct sandbox_image", s.Config.Sandbox, text.Quote(i.name))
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
	if !rebuild && present() {
		return nil
	}
	argv := []string{s.Config.Sandbox, "pull", i.name}
	if i.dockerfile != "" {
		file := filepath.Join(dir, "Dockerfile")
		if err := os.WriteFile(file, []byte(i.dockerfile), 0o600); err != nil {
			return err
		}
		argv = []string{s.Config.Sandbox, "build", "--no-cache=" + fmt.Sprint(rebuild), "--tag", i.name, "--file", file, cmp.Or(i.context, dir)}
	}
	tail := &proc.Tail{Limit: 600}
	out := io.MultiWriter(tail, cmp.Or(log, io.Discard))
	if err := proc.Run(ctx, proc.Cmd{Argv: argv, Stdout: out, Stderr: out}); err != nil {
		return fmt.Errorf("%s %s failed: %s", argv[0], argv[1], text.Line(cmp.Or(tail.String(), err.Error())))
	}
	return nil
}
