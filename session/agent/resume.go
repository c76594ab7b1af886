package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"autobuild/internal/text"
)

// conversations is where an agent keeps a conversation, and how a person carries it on.
//
// That happens on the host, with the person's login and settings. The project's own settings are left out, since
// they are a session's work and can run commands. So is any leave to skip permission checks that the transcript holds.
type conversations struct {
	// pattern finds the transcript below the agent's Folder. Without one, fromStream makes it.
	pattern    func(id string) string
	fromStream func(c Conversation, prompt, stream []byte) ([]byte, error)
	resume     func(argv []string, r Request, p *provider, c Conversation) Resume
}

// Conversation is what a session and its agent said to each other.
type Conversation struct {
	ID   string
	File string // the transcript
}

// Resume is how to carry a conversation on, in Request.Dir and on the person's terminal.
type Resume struct {
	Command
	// CopyTo, if set, is where the agent looks for the transcript, unless Pattern finds it there already.
	// Both are below its Folder.
	CopyTo, Pattern string
	// Import, if set, is a command that must run first.
	Import []string
}

var conversationID = text.Pattern(`^[A-Za-z0-9][\w-]{7,79}$`)

// noteConversation keeps the first id that is fit for a file's name, and for an argument.
func (s *state) noteConversation(id string) {
	if s.conversation == "" && id != "" && conversationID().MatchString(id) {
		s.conversation = id
	}
}

// CanResume reports whether a person can carry the agent's conversations on.
func (a *Agent) CanResume() bool { return a.conversations.resume != nil }

// Transcript gives a conversation in the form that Resume needs. folder is the agent's Folder, as its session had it.
func (a *Agent) Transcript(c Conversation, folder fs.FS, prompt, stream func() []byte) ([]byte, error) {
	if !a.CanResume() || !conversationID().MatchString(c.ID) {
		return nil, errors.ErrUnsupported
	}
	if a.conversations.fromStream != nil {
		return a.conversations.fromStream(c, prompt(), stream())
	}
	const largest = 64 << 20
	names, _ := fs.Glob(folder, a.conversations.pattern(c.ID)) // the pattern is well formed
	for _, name := range names {
		info, err := fs.Stat(folder, name)
		if err == nil && info.Mode().IsRegular() && info.Size() <= largest {
			return fs.ReadFile(folder, name)
		}
	}
	return nil, fs.ErrNotExist
}

// Resume says how to carry a conversation on. Of the request it reads the program, the model, Dir and Env.
func (a *Agent) Resume(r Request, c Conversation) (Resume, error) {
	if !a.CanResume() || !conversationID().MatchString(c.ID) {
		return Resume{}, errors.ErrUnsupported
	}
	p, err := a.provider(r)
	if err != nil {
		return Resume{}, err
	}
	argv, err := a.Argv(r.Program, r.Env)
	if err != nil {
		return Resume{}, err
	}
	return a.conversations.resume(argv, r, p, c), nil
}

var claudeConversations = conversations{
	pattern: func(id string) string { return "projects/*/" + id + ".jsonl" },
	resume: func(argv []string, r Request, p *provider, c Conversation) Resume {
		// A fork is kept among the person's own conversations, and not beside the file.
		argv = append(argv, "--resume", c.File, "--fork-session")
		argv = append(argv, "--setting-sources", "user", "--strict-mcp-config", "--permission-mode", "default")
		command := Command{Argv: option(argv, "--model", r.Model)}
		if p != nil {
			command.Env = claudeProviderEnv(r, p)
		}
		return Resume{Command: command}
	},
}

func codexTranscript(id string) string { return "sessions/*/*/*/rollout-*-" + id + ".jsonl" }

var codexConversations = conversations{
	pattern: codexTranscript,
	resume: func(argv []string, r Request, p *provider, c Conversation) Resume {
		// What is not given here, Codex takes from the transcript.
		argv = append(argv, "fork", "--cd", r.Dir, "--sandbox", "workspace-write", "--ask-for-approval", "on-request")
		argv = append(argv, "-c", fmt.Sprintf(`projects={%q={trust_level="untrusted"}}`, r.Dir))
		argv = withCodexProvider(option(argv, "--model", r.Model), p)
		name := time.Now().Format("sessions/2006/01/02/rollout-2006-01-02T15-04-05-") + c.ID + ".jsonl"
		return Resume{Command: Command{Argv: append(argv, c.ID)}, CopyTo: name, Pattern: codexTranscript(c.ID)}
	},
}

var geminiConversations = conversations{
	pattern: func(id string) string { return "tmp/*/chats/session-*-" + id[:8] + ".json*" },
	resume: func(argv []string, r Request, _ *provider, c Conversation) Resume {
		argv = option(append(argv, "--session-file", c.File), "--model", r.Model)
		return Resume{Command: Command{Argv: argv, Env: []string{"GEMINI_CLI_TRUST_WORKSPACE=false"}}}
	},
}
