package verifier

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/event"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
	"autobuild/internal/workspace"
	"autobuild/reaper"
	"autobuild/session/prompt"
	"autobuild/session/query"
)

// InquiryKind is the kind of session that is asked about a change to base's tests.
const InquiryKind = "inquiry"

// InquiryGate asks whether a task wants what the merge queue found its work to do to base's tests.
// It is a reaper.Recaller, and passes all work of which nothing was found.
type InquiryGate struct {
	p      *workspace.Project
	prompt prompt.Prompt
	events event.Sink
}

// NewInquiryGate reads its prompt once, since the checkout is a person's to change.
func NewInquiryGate(p *workspace.Project, events event.Sink) (*InquiryGate, error) {
	loaded, err := prompt.Load(p.Repo.Dir, InquiryKind)
	return &InquiryGate{p: p, prompt: loaded, events: events}, err
}

// Name implements reaper.Gate.
func (g *InquiryGate) Name() string { return InquiryKind }

// Recall implements reaper.Recaller.
func (g *InquiryGate) Recall(r *store.Record) (f *reaper.Finding, decided bool) {
	i := r.Inquiry
	isOpen := r.Inquires() && i.Session == r.Sessions && !i.Approved
	if !isOpen || r.Undo {
		return nil, true
	}
	if i.Outcome == store.Rejected {
		return reaper.WeakenedTests(i.Findings, i.Evidence), true
	}
	return nil, i.Outcome != ""
}

// answer is what the model says.
type answer struct {
	Reason string `json:"reason" jsonschema:"One or two sentences."`
	Asked  bool   `json:"asked" jsonschema:"Whether the task asks for every one of the changes."`
	Quote  string `json:"quote" jsonschema:"For a yes, the task's sentence that asks for it, word for word."`
}

// Inspect implements reaper.Gate. After a *query.Failure there is no answer yet, and the next call asks again.
func (g *InquiryGate) Inspect(ctx context.Context, w reaper.Work) (*reaper.Finding, error) {
	found := reaper.WeakenedTests(w.Record.Inquiry.Findings, "").Reason
	g.events.Say(event.Verifying, w.Task.ID, found+"; asking whether the task wants that")
	s := &sitting{p: g.p, work: w, of: func(r *store.Record) *store.Verification { return &r.Inquiry.Verification }}
	q, err := g.question(w)
	if err != nil {
		return nil, err
	}
	a, noReply, err := ask(ctx, s, q)
	if nobodyToAsk(g.p.Config, err) {
		noReply, err = err.Error(), nil
	}
	if err != nil {
		return nil, err
	}
	r, err := s.conclude(func(r *store.Record) { decideInquiry(&r.Inquiry, a, noReply) })
	if err != nil {
		return nil, err
	}
	g.announce(r)
	f, _ := g.Recall(r)
	return f, nil
}

// nobodyToAsk reports whether a question failed for a cause that need not keep tasks from running.
// Some agents have no read-only mode, and a fleet's supervisor may have no agent at all.
func nobodyToAsk(c config.Config, err error) bool {
	cause := query.CauseOf(err)
	agentIsElsewhere := c.Fleet.On() || Choice(c).Agent != c.Agent
	return cause == store.CannotStart || agentIsElsewhere && reaper.PolicyFor(cause).Effect == reaper.HaltRun
}

func decideInquiry(i *store.Inquiry, a *answer, noReply string) {
	i.Outcome, i.Reason = store.Rejected, noReply
	if a == nil {
		return
	}
	i.Reason = text.Head(text.Line(a.Reason), 1<<10)
	if a.Asked {
		i.Outcome, i.Quote = store.Accepted, text.Head(text.Line(a.Quote), 1<<10)
	}
}

func (g *InquiryGate) announce(r *store.Record) {
	i := r.Inquiry
	message := "nothing shows that the task asks for that"
	if i.Outcome == store.Accepted {
		message = `the task asks for that: "` + text.Head(i.Quote, 200) + `"`
	}
	g.events.Emit(event.Event{
		Kind: event.Verified, Task: r.Task, Cause: string(i.Outcome), CostUSD: i.CostUSD,
		Message: fmt.Sprintf("%s (%s)", message, text.Spend(i.CostUSD, i.Estimate, i.Unpriced)),
	})
}

// question holds all that the model is told. It has an empty folder, and nothing that the work's author said.
func (g *InquiryGate) question(w reaper.Work) (q query.Question[answer], err error) {
	file, err := w.Repo.ReadFile(w.Backlog, w.Task.Path)
	if err != nil {
		return q, err
	}
	decoded, _ := keyval.Decode(file) // lint reports a bad encoding
	wishes := slices.Concat([]string{w.Task.Title, backlog.Body([]byte(decoded))}, personsWords(w.Record.Notes))
	if brief := w.Record.Session.For; brief.Cause == store.ChangesAsked { // by a pull request's reviewers
		wishes = append(wishes, brief.Evidence)
	}
	task := strings.Join(wishes, "\n\n")
	var findings []string
	for _, f := range w.Record.Inquiry.Findings {
		findings = append(findings, f.String()+inFile(f.File))
	}
	q = query.Question[answer]{
		Kind:   InquiryKind,
		Data:   inquiryData(w.Task, task, findings, w.Record.Inquiry.Evidence),
		Choice: Choice(w.Config),
		About:  w.Task.ID,
		Cap:    w.Cap,
		Tries:  1, // a second would only send the model looking for words that pass
		Check:  func(a *answer) error { return a.check(task) },
	}
	q.Prompt, err = g.prompt.Render(q.Data)
	if err != nil {
		return q, &query.Failure{Cause: store.CannotStart, Message: err.Error()}
	}
	return q, nil
}

func inFile(file string) string {
	if file == "" {
		return ""
	}
	return " (in " + file + ")"
}

func inquiryData(t *backlog.Task, wishes string, findings []string, evidence string) map[string]any {
	return map[string]any{"Task": t, "Wishes": wishes, "Findings": findings, "Evidence": evidence}
}

// TryInquiryPrompt finds what is wrong with an inquiry's prompt, before any work is paid for.
func TryInquiryPrompt(p prompt.Prompt) error {
	_, err := p.Render(inquiryData(&backlog.Task{}, "text", []string{"text"}, "text"))
	return err
}

// personsWords are a task's notes, less the questions of sessions that they answer.
func personsWords(notes []string) (words []string) {
	for _, note := range notes {
		if strings.HasPrefix(note, store.AskedPrefix) {
			_, note, _ = strings.Cut(note, "\n")
		}
		words = append(words, note)
	}
	return words
}

// check demands that a yes quotes the task: a whole line of it, or at least three words in a row.
func (a *answer) check(task string) error {
	if !a.Asked {
		return nil
	}
	quote := wordsOf(a.Quote)
	isWholeLine := slices.ContainsFunc(strings.Split(task, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "#") && wordsOf(line) == quote
	})
	isPassage := strings.Count(quote, " ") >= 2 && strings.Contains(" "+wordsOf(task)+" ", " "+quote+" ")
	isLongRun := len([]rune(quote)) >= 10 && !isASCII(quote) && strings.Contains(wordsOf(task), quote)
	isThere := isWholeLine || isPassage || isLongRun
	if quote == "" || !isThere {
		return errors.New("its yes quotes no sentence of the task")
	}
	return nil
}

// wordsOf is a text without what a faithful quote may differ in: line breaks, case, punctuation and Markdown's marks.
func wordsOf(s string) string {
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(s), isBreak), " ")
}

// isASCII is false for the scripts that put no spaces between words.
func isASCII(s string) bool { return len(s) == len([]rune(s)) }
