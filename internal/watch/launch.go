package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"autobuild/internal/event"
	"autobuild/internal/proc"
	"autobuild/session/worktree"
)

// WorkerCommand is the hidden argument that makes the binary a worker: the
// process of one job, since the loop of `do` owns its process's signals and orphans.
const WorkerCommand = "internal-watch"

// workerInput is all that a worker is told. It comes on stdin, so the token is in no environment and no file.
type workerInput struct {
	Job      job
	Dir      string // the repository's folder
	URL      string
	Forge    string
	Base     string
	Login    string
	Token    string
	Guidance string // the personality's prompt
	Settings []string
	KeepDays int
	// SecretFiles hold tokens, and must be out of the sandbox's sight.
	SecretFiles []string
}

// workerMessage is one line of a worker's output. The last is the Outcome.
type workerMessage struct {
	Event   *event.Event `json:",omitempty"`
	Outcome *outcome     `json:",omitempty"`
}

// runWorker runs a job's worker to its end. When ctx ends, the worker stops its session and saves the work.
func (r *repo) runWorker(ctx context.Context, j job, a account, base string) outcome {
	self, selfErr := os.Executable()
	input, inputErr := json.Marshal(r.workerInput(j, a, base))
	if err := errors.Join(selfErr, inputErr); err != nil {
		return outcome{Trouble: err.Error()}
	}
	cmd := proc.Cmd{Argv: []string{self, WorkerCommand}, Dir: r.dir, Env: r.workerEnv(a)}
	process, stdin, stdout, err := proc.StartPiped(cmd)
	if err != nil {
		return outcome{Trouble: err.Error()}
	}
	defer stdout.Close()
	cancelStop := context.AfterFunc(ctx, func() { process.Signal(syscall.SIGTERM) })
	defer cancelStop()

	// If the worker has died, Wait says why.
	_, _ = stdin.Write(input)
	_ = stdin.Close()

	o := r.readMessages(stdout, j.Thread)
	err = process.Wait()
	if o == nil {
		return outcome{Trouble: fmt.Sprintf("the job's process ended early: %v", err)}
	}
	return *o // it stands however the process ended afterwards
}

// readMessages logs a worker's events and returns its outcome, or nil if its output ends first.
func (r *repo) readMessages(stdout io.Reader, thread int) *outcome {
	messages := json.NewDecoder(stdout)
	for {
		var m workerMessage
		if messages.Decode(&m) != nil {
			return nil
		}
		if m.Outcome != nil {
			return m.Outcome
		}
		if m.Event != nil {
			m.Event.Task = r.logName(thread)
			r.w.say(*m.Event)
		}
	}
}

func (r *repo) workerInput(j job, a account, base string) workerInput {
	c := r.w.config
	return workerInput{
		Job:         j,
		Dir:         r.dir,
		URL:         r.URL,
		Forge:       r.Forge,
		Base:        base,
		Login:       a.login,
		Token:       a.token,
		Guidance:    a.Prompt,
		Settings:    c.settings(r.Repository, a.Personality, &j),
		KeepDays:    c.KeepDays,
		SecretFiles: c.secretFiles(),
	}
}

// secretFiles lists the files that may hold a token of any personality.
func (c *Config) secretFiles() []string {
	serviceEnv := filepath.Join(filepath.Dir(ConfigPath()), "watch.env")
	files := []string{serviceEnv}
	for _, p := range c.Personalities {
		if file := cmp.Or(p.TokenFile, p.TeaConfig); file != "" {
			files = append(files, file)
		}
	}
	return files
}

// workerEnv has no personality's token, and makes the account the author and committer.
func (r *repo) workerEnv(a account) []string {
	env := worktree.Environ()
	for _, p := range r.w.config.Personalities {
		env = proc.Without(env, func(name string) bool { return name == p.TokenEnv })
	}
	host, _, _ := strings.Cut(r.host, ":")
	name := cmp.Or(a.GitName, a.login)
	email := cmp.Or(a.GitEmail, a.login+"@users.noreply."+host)
	return append(env,
		"GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email,
		"GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+email)
}
