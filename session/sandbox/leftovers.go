package sandbox

import (
	"os"
	"path/filepath"

	"autobuild/internal/config"
	"autobuild/internal/proc"
)

// While a container runs, a note that is named after its owner says which engine has it.
// So any command can find it, whatever its own sandbox is, and without asking each engine.

func engineNote(owner proc.Owner) string {
	state, _ := StateDir() // with none, no container was started
	return filepath.Join(state, "containers", filepath.Base(string(owner)))
}

func (c *Command) noteEngine() error {
	note := engineNote(c.spec.Owner)
	if err := os.MkdirAll(filepath.Dir(note), 0o700); err != nil {
		return err
	}
	return os.WriteFile(note, []byte(c.box.Config.Sandbox), 0o600)
}

// forgetEngine removes the note. One that stays costs a question to the engine.
func forgetEngine(owner proc.Owner) { _ = os.Remove(engineNote(owner)) }

// usedBy is the sandbox of an owner's container, or s if none is noted.
func (s Sandbox) usedBy(owner proc.Owner) Sandbox {
	engine, _ := os.ReadFile(engineNote(owner))
	noted := Sandbox{Config: config.Config{Sandbox: string(engine)}}
	if noted.InContainer() {
		return noted
	}
	return s
}

// Remove ends what an owner that died left behind. Bubblewrap and srt end with their owner by themselves.
func (s Sandbox) Remove(owner proc.Owner) {
	if owner == "" {
		return
	}
	if s.Config.Sandbox != config.NoSandbox {
		removeFolders(srtFolders, owner)
	}
	box := s.usedBy(owner)
	if box.InContainer() {
		box.removeContainers(owner)
		forgetEngine(owner)
	}
}
