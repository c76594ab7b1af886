package watch

import (
	"fmt"
	"slices"
	"strings"

	"autobuild/integrate/forge"
	"autobuild/internal/request"
	"autobuild/internal/text"
	"autobuild/session/prompt"
)

// backgroundLimit bounds the earlier posts in a prompt, and quoteLimit an agent's text in a post.
const (
	backgroundLimit = 64 << 10
	quoteLimit      = 8 << 10
)

func place(p forge.Post) string {
	if p.Path == "" {
		return ""
	}
	return fmt.Sprintf("On %s, line %d: ", text.Line(p.Path), p.Line)
}

// transcript is the readable posts of a thread, apart from its opening: those that a job is about, and the rest.
func (r rules) transcript(t forge.Thread, events []string) (asked, background string, byPerson bool) {
	for _, p := range t.Posts {
		// A review's signature is in its summary, and not in each line comment.
		if strings.TrimSpace(p.Body) == "" || !r.readable(p) && (p.Path == "" || !r.personality(p.Author) || !r.intact(p)) {
			continue
		}
		who := p.Author
		if r.personality(who) {
			who += " (an agent)"
		} else {
			byPerson = true
		}
		if entry := fmt.Sprintf("%s wrote:\n\n%s\n\n", who, prompt.Fence(place(p)+p.Body)); slices.Contains(events, p.ID) {
			asked += entry
		} else {
			background += entry
		}
	}
	return asked, text.Tail(background, backgroundLimit), byPerson
}

func (r rules) opening(t forge.Thread) string {
	if !r.readable(t.Post) {
		return ""
	}
	return text.Line(t.Title) + "\n\n" + strings.TrimSpace(t.Body) + "\n\n"
}

func section(heading, body string) string {
	if body == "" {
		return ""
	}
	return "## " + heading + "\n\n" + body
}

// request is what a job asks for. pr is the open pull request to add to or review, if any.
// Without a request, the job ends with the reply, or in silence.
func (r rules) request(j *job, t forge.Thread, pr *forge.PR) (q *request.Request, reply string) {
	asked, background, byPerson := r.transcript(t, j.Events)
	opening := r.opening(t)
	q = &request.Request{ID: j.ID}
	switch {
	case j.Role == roleReview:
		q.From, q.Prompt = pr.Base, text.Head(opening, backgroundLimit)+background
	case pr != nil && asked == "":
		return nil, ""
	case t.Pull != nil && t.Pull.Fork:
		return nil, "I cannot push to a fork, so I have changed nothing."
	case pr != nil: // always planned, since a comment may need no change at all
		q.From, q.Onto, q.Title = pr.Base, pr.Head, fmt.Sprintf("Address comments on pull request %d", pr.Number)
		q.Prompt = "The code here is that of an open pull request. Do what these new comments on it ask, and nothing else.\n\n" +
			section("The new comments", asked) + section("Earlier, as background only", text.Head(opening, backgroundLimit)+background)
	case opening == "" && !byPerson:
		return nil, "I have not read this issue, because someone who is not on my list wrote it or may have edited it. " +
			"If you are on the list, say in a comment what you want done."
	default:
		q.NoPlan, q.Title, q.Body = !r.Plan, text.Line(t.Title), fmt.Sprintf("Closes #%d\n\n%s%s -->", t.Number, signature, j.ID)
		if opening == "" {
			q.Title = fmt.Sprintf("Resolve issue %d", t.Number)
		}
		q.Prompt = opening + section("Comments on the issue", background+asked)
	}
	if len(q.Prompt) > request.PromptLimit {
		return nil, fmt.Sprintf("This is more text than I can take, which is %d KiB. Put the long parts in a committed file, and refer to it.", request.PromptLimit>>10)
	}
	return q, ""
}

// sign ends a post of a job. step tells it from the job's other posts.
func sign(j *job, step, words string) string {
	return text.Redact(words) + "\n\n" + signature + j.ID + " " + step + " -->"
}

func quote(words string) string { return forge.Defuse(text.Head(words, quoteLimit)) }

func questionsPost(j *job, questions []request.Question) string {
	words := "I need to know this before I go on:\n\n"
	for _, q := range questions {
		words += quote(q.Text) + "\n\n"
	}
	return sign(j, questions[0].ID, words+"Answer in one comment, and I will carry on.")
}

func failurePost(j *job, cause string) string {
	if j.Role == roleReview {
		return sign(j, "failed", "I could not review this:\n\n"+quote(cause))
	}
	return sign(j, "failed", "I could not finish this:\n\n"+quote(cause)+"\n\nComment here, and I will try again.")
}

// withoutLines moves a review's line comments into its text, which keeps its signature.
func withoutLines(review forge.NewReview) *forge.NewReview {
	at := strings.LastIndex(review.Body, signature)
	review.Body = review.Body[:at] + text.Head(listLines(review.Lines), 3*quoteLimit) + "\n\n" + review.Body[at:]
	review.Lines = nil
	return &review
}

func listLines(lines []forge.LineComment) (list string) {
	for _, l := range lines {
		list += fmt.Sprintf("%s, line %d:\n\n%s\n\n", forge.DefuseLine(text.Head(l.Path, 300)), l.Line, l.Body)
	}
	return list
}
