package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/secret"
	"autobuild/session/agent"
	"autobuild/session/worktree"
)

// conversationFile, in a session's folder, is the transcript from which its agent can resume.
const conversationFile = "conversation.jsonl"

// KeepConversation copies the transcript of a session that has ended into its folder, with secrets masked.
// In a sandbox the next session would delete it. Like any log, it never fails the session.
func KeepConversation(s store.Session, id string, slot *worktree.Slot) {
	a, err := agent.Get(s.Agent)
	if err != nil || id == "" || !git.Exists(s.Dir) {
		return
	}
	root, err := openAgentFolder(a.Profile, slot.SandboxHome())
	if err != nil {
		return
	}
	defer root.Close()
	log := func(name string) func() []byte {
		return func() []byte { return readLog(filepath.Join(s.Dir, name)) }
	}
	data, err := a.Transcript(agent.Conversation{ID: id}, root.FS(), log(PromptFile), log(StreamFile))
	if err != nil {
		return
	}
	if file, err := worktree.CreateLog(filepath.Join(s.Dir, conversationFile)); err == nil {
		_ = file.Chmod(0o600) // as agents keep theirs
		_, _ = file.WriteString(secret.Mask(string(data)))
		_ = file.Close()
	}
}

// openAgentFolder opens an agent's folder in a sandbox's HOME or, for "", the user's. No link leads out of either.
func openAgentFolder(p agent.Profile, sandboxHome string) (*os.Root, error) {
	if sandboxHome == "" {
		return os.OpenRoot(p.HostFile(""))
	}
	home, err := os.OpenRoot(sandboxHome)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	return home.OpenRoot(p.Folder)
}

// readLog is as much of a log as can be read.
func readLog(path string) []byte {
	file, err := worktree.ReadLog(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(file)
	return data
}

// Conversation is that of a task's latest session, for a person to carry on.
type Conversation struct {
	agent.Conversation
	Agent *agent.Agent
}

// FindConversation finds a session's conversation. Its error says why there is none.
func FindConversation(s store.Session) (Conversation, error) {
	a, err := agent.Get(s.Agent)
	c := Conversation{agent.Conversation{ID: s.Conversation, File: filepath.Join(s.Dir, conversationFile)}, a}
	switch {
	case err != nil:
		return c, err
	case !a.CanResume():
		return c, fmt.Errorf("the agent %s cannot resume a conversation", a.Name)
	case s.Remote:
		return c, errors.New("its session ran on the fleet")
	case !git.Exists(s.Dir):
		return c, errors.New("its session's logs are gone")
	}
	if info, err := os.Lstat(c.File); err != nil || !info.Mode().IsRegular() || c.ID == "" {
		return c, errors.New("its session left no transcript")
	}
	return c, nil
}

// ResumeCommand readies the user's own agent to carry the conversation on in dir, and returns the command that does.
// root is the top of the checkout.
func (c Conversation) ResumeCommand(
	ctx context.Context, root string, settings config.Config, t *backlog.Task, dir string,
) (proc.Cmd, error) {
	choice := NextChoice(settings, t)
	if choice.Agent != c.Agent.Name { // the settings have changed since
		choice = Choice{Agent: c.Agent.Name}
	}
	settings.Sandbox = config.NoSandbox
	_, request, err := Request(root, settings, choice)
	if err != nil {
		return proc.Cmd{}, err
	}
	request.Dir, request.Env = dir, git.CleanEnv(os.Environ())
	resume, err := c.Agent.Resume(request, c.Conversation)
	if err != nil {
		return proc.Cmd{}, err
	}
	if _, err := proc.LookPath(resume.Argv[0]); err != nil {
		return proc.Cmd{}, fmt.Errorf("%s is not installed outside the sandbox: %w", c.Agent.Title, err)
	}
	cmd := proc.Cmd{Argv: resume.Argv, Dir: dir, Env: slices.Concat(request.Env, resume.Env, []string{"PWD=" + dir})}
	if resume.Import != nil {
		err = proc.Run(ctx, proc.Cmd{Argv: resume.Import, Dir: dir, Env: cmd.Env})
	}
	return cmd, errors.Join(err, c.place(resume))
}

// place puts the transcript, and nothing else, among the user's own, if the agent reads it from nowhere else.
func (c Conversation) place(resume agent.Resume) error {
	if resume.CopyTo == "" {
		return nil
	}
	folder := c.Agent.Profile.HostFile("")
	if found, _ := fs.Glob(os.DirFS(folder), resume.Pattern); len(found) > 0 {
		return nil
	}
	path := filepath.Join(folder, resume.CopyTo)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, readLog(c.File), 0o600)
}
