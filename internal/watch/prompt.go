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

// backgroundLimit bounds the earlier posts in a prompt.
const backgroundLimit = 64 << 10

const issueComments = "Comments on the issue"

// transcript is what a session may be told of a thread. It holds only what is visible of readable posts.
type transcript struct {
	opening    string // the title and the opening text
	asked      string // the comments that the job is about
	background string // the other comments
	byPerson   bool   // not all of the comments are our own
	cut        bool   // the background lacks its start
}

// transcript writes out a thread for a job that is about these events.
func (r rules) transcript(t forge.Thread, events []string) transcript {
	var out transcript
	if r.readable(t.Post) {
		out.opening = visibleTitle(t) + "\n\n" + strings.TrimSpace(visible(t.Body)) + "\n\n"
	}
	for _, p := range t.Posts {
		trusted := r.readable(p) || r.isOwnLineComment(p)
		if !trusted || strings.TrimSpace(visible(p.Body)) == "" {
			continue
		}
		author := p.Author
		if r.isPersonality(author) {
			author += " (an agent)"
		} else {
			out.byPerson = true
		}
		entry := fmt.Sprintf("%s wrote:\n\n%s\n\n", author, prompt.Fence(bodyWithPlace(p)))
		if slices.Contains(events, p.ID) {
			out.asked += entry
		} else {
			out.background += entry
		}
	}
	out.cut = len(out.background) > backgroundLimit
	out.background = text.Tail(out.background, backgroundLimit)
	return out
}

// title is the thread's, if that may be read. It is no more trusted than the opening text.
func (t transcript) title(thread forge.Thread) string {
	if t.opening == "" {
		return fmt.Sprintf("Resolve issue %d", thread.Number)
	}
	return visibleTitle(thread)
}

func visibleTitle(t forge.Thread) string { return text.Line(strings.Map(dropTagCharacter, t.Title)) }

// earlier is all that the job is not about.
func (t transcript) earlier() string { return text.Head(t.opening, backgroundLimit) + t.background }

// bodyWithPlace is a post's text, after its file and line if it is a line comment.
func bodyWithPlace(p forge.Post) string {
	if p.Path == "" {
		return visible(p.Body)
	}
	return fmt.Sprintf("On %s, line %d: %s", text.Line(p.Path), p.Line, visible(p.Body))
}

// request is what a job asks for. pr is the open pull request to add to or review, if any.
// Without a request, the job ends with the reply, or with no post if that is "".
func (r rules) request(j *job, t forge.Thread, pr *forge.PR) (q *request.Request, reply string) {
	told := r.transcript(t, j.Events)
	switch {
	case j.Role == roleReview:
		q = &request.Request{ID: j.ID, From: pr.Base, Prompt: told.earlier()}
	case pr != nil && told.asked == "":
		return nil, ""
	case t.Pull != nil && t.Pull.Fork:
		return nil, "I cannot push to a fork, so I have changed nothing."
	case pr != nil:
		q = followUpRequest(j, pr, told)
	case told.opening == "" && !told.byPerson:
		return nil, "I have not read this issue, because someone who is not on my list wrote it " +
			"or may have edited it. If you are on the list, say in a comment what you want done."
	default:
		q = r.issueRequest(j, t, told)
	}
	if len(q.Prompt) > request.PromptLimit {
		return nil, fmt.Sprintf("This is more text than I can take, which is %d KiB. "+
			"Put the long parts in a committed file, and refer to it.", request.PromptLimit>>10)
	}
	return q, ""
}

// followUpRequest adds to an open pull request. It is always planned, since a comment may need no change at all.
func followUpRequest(j *job, pr *forge.PR, told transcript) *request.Request {
	const task = "The code here is that of an open pull request. " +
		"Do what these new comments on it ask, and nothing else.\n\n"
	return &request.Request{
		ID:     j.ID,
		From:   pr.Base,
		Onto:   pr.Head,
		Title:  fmt.Sprintf("Address comments on pull request %d", pr.Number),
		Prompt: task + section("The new comments", told.asked) + section("Earlier, as background only", told.earlier()),
	}
}

// issueRequest opens a pull request that closes an issue.
func (r rules) issueRequest(j *job, t forge.Thread, told transcript) *request.Request {
	return &request.Request{
		ID:     j.ID,
		NoPlan: !r.Plan,
		Title:  told.title(t),
		Body:   fmt.Sprintf("Closes #%d\n\n%s%s -->", t.Number, signature, j.ID),
		Prompt: told.opening + section(issueComments, told.background+told.asked),
	}
}

// section is "" for an empty body.
func section(heading, body string) string {
	if body == "" {
		return ""
	}
	return "## " + heading + "\n\n" + body
}
