package eval

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/reaper/verifier"
	"autobuild/session"
	"autobuild/session/runner"
)

// transcriptLimit bounds a transcript. Of a longer one, the start and the end are shown.
const transcriptLimit = 1 << 20

// evidence is what a judge sees of a case.
type evidence struct {
	commit string            // in its working directory, or "" for an empty one
	files  map[string]string // by name
}

func (e *Evaluator) evidenceOf(ctx context.Context, c *Case) (shown evidence, err error) {
	if c.isTask() {
		shown, err = c.taskEvidence(ctx)
	} else {
		shown, err = c.questionEvidence()
	}
	if err != nil {
		return evidence{}, err
	}
	shown.files["told.md"] = c.told()
	shown.files["transcript.txt"] = e.transcript(c)
	return shown, nil
}

// questionEvidence is what a read-only session was given, and its reply.
func (c *Case) questionEvidence() (evidence, error) {
	shown := evidence{files: c.givenFiles()}
	if c.note.Reply != nil {
		shown.files["reply.json"] = string(c.note.Reply)
	}
	kept, err := c.hasCommit(c.note.Commit)
	if kept {
		shown.commit = c.note.Commit
	}
	return shown, err
}

// taskEvidence is a session's task, its work, and what it wrote about that.
func (c *Case) taskEvidence(ctx context.Context) (evidence, error) {
	from := c.started.Work
	if c.started.Fork != c.exited.Fork { // it merged newer work, which is not its own
		from = c.exited.Fork
	}
	commit, diff, err := verifier.ReviewCopy(ctx, c.p, from, c.exited.Work)
	if err != nil {
		return evidence{}, err
	}
	task, err := c.taskText()
	if err != nil {
		return evidence{}, err
	}
	files := map[string]string{"work.diff": diff, "task.md": task}
	for _, name := range []string{runner.ResultFile, "plan.md", "evidence.txt"} {
		files[name] = text.Redact(c.log(name))
	}
	maps.DeleteFunc(files, func(_, content string) bool { return content == "" })
	return evidence{commit: commit, files: files}, nil
}

// taskText is the task's file. It comes from git if that has it, since the session could have edited its own copy.
func (c *Case) taskText() (string, error) {
	t, in, err := c.task()
	if err != nil {
		return "", err
	}
	if t == nil {
		return c.log(c.Task + ".md"), nil
	}
	file, err := c.p.Repo.ReadFile(in.Base, t.Path)
	if err != nil {
		return "", err
	}
	decoded, _ := keyval.Decode(file) // invalid bytes are replaced, which is enough for a reader
	return decoded, nil
}

// told is the prompt that the session is judged by.
func (c *Case) told() string { return cmp.Or(c.heldTo, c.log(session.PromptFile)) }

// transcript is what the session did.
func (e *Evaluator) transcript(c *Case) string {
	var b strings.Builder
	if err := e.Transcript(&b, c.agent, c.Dir); err != nil {
		b.WriteString("The rest of the log cannot be read: " + err.Error())
	}
	whole := text.Redact(b.String())
	if len(whole) <= transcriptLimit {
		return whole
	}
	const half = transcriptLimit / 2
	return text.Head(whole, half) + "\n\nThe middle is left out.\n\n" + text.Tail(whole, half)
}
