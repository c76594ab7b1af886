package eval

import (
	"context"
	"fmt"
	"strings"

	"autobuild/internal/budget"
	"autobuild/internal/event"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// proposal is a model's change to a prompt.
type proposal struct {
	Reason   string `json:"reason"`
	Template string `json:"template" jsonschema:"The whole new template."`
}

// normalized is the template as it would be in a file.
func (p *proposal) normalized() string {
	return strings.TrimSpace(text.Plain(keyval.Unix(p.Template))) + "\n"
}

// check demands a template that can be tried on the cases in place of current.
func (p *proposal) check(current prompt.Prompt, cases []*Case) error {
	next := prompt.Prompt{Kind: current.Kind, Text: p.normalized()}
	if next.Text == "\n" || len(next.Text) > prompt.SizeLimit {
		return fmt.Errorf("the template is empty, or longer than %d KiB", prompt.SizeLimit>>10)
	}
	return worthTrying(next, current, cases)
}

// propose asks a model for a prompt under which the cases would not have failed.
// It writes that into the session's log folder, and notes the file and the model's reason in t.
func (e *Evaluator) propose(
	ctx context.Context, t *Tuning, name string, current prompt.Prompt, cases []*Case,
) (prompt.Prompt, error) {
	q, err := e.proposalQuestion(name, current, cases)
	if err != nil {
		return prompt.Prompt{}, err
	}
	var reply *proposal
	err = e.runJobs(ctx, 1, func(_ int, limit budget.Cap) (err error) {
		e.Events.Say(event.Note, "", "asking for a change to the "+current.Kind+" prompt")
		q.Cap = limit
		reply, err = askVerifier(ctx, e, current.Kind, q)
		if err != nil {
			return fmt.Errorf("asking for a change: %w", err)
		}
		return nil
	})
	if err != nil {
		return prompt.Prompt{}, err
	}
	t.Reason = tidy(reply.Reason)
	next := prompt.Prompt{Kind: current.Kind, Text: reply.normalized()}
	file := logDir(e.Project, name+"-1") + "/proposed.md"
	if err := workspace.WriteFile(file, []byte(next.Text)); err != nil {
		return prompt.Prompt{}, err
	}
	t.File = file
	return next, nil
}

// proposalQuestion shows a model the prompt in force, the judge's findings, and the sessions that failed.
func (e *Evaluator) proposalQuestion(
	name string, current prompt.Prompt, cases []*Case,
) (query.Question[proposal], error) {
	var findings []Finding
	for _, g := range group(cases) {
		findings = append(findings, g.Findings...)
	}
	data := map[string]any{"Kind": current.Kind, "Failures": findings}
	rendered, err := prompt.Render(e.Project.Repo.Dir, tuneKind, data)
	if err != nil {
		return query.Question[proposal]{}, workspace.Refuse("%w", err)
	}
	files := map[string]string{"template.md": current.Text}
	for _, c := range cases {
		if c.failed() {
			files[c.Session+".told.md"] = c.told()
			files[c.Session+".transcript.txt"] = e.transcript(c)
		}
	}
	return query.Question[proposal]{
		Kind:   tuneKind,
		Name:   name,
		Prompt: rendered,
		Files:  files,
		Check:  func(p *proposal) error { return p.check(current, cases) },
	}, nil
}

// diff is the hunks between two texts.
func (e *Evaluator) diff(ctx context.Context, before, after string) (string, error) {
	repo := e.Project.Repo
	from, err := repo.Write("blob", []byte(before))
	if err != nil {
		return "", err
	}
	to, err := repo.Write("blob", []byte(after))
	if err != nil {
		return "", err
	}
	out, err := repo.Run(ctx, "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=2", from, to)
	firstHunk := strings.Index(out, "\n@@") + 1
	return out[firstHunk:], err
}
