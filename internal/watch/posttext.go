package watch

import (
	"fmt"
	"strings"

	"autobuild/integrate/forge"
	"autobuild/internal/git"
	"autobuild/internal/request"
	"autobuild/internal/text"
)

// quoteLimit bounds an agent's text in a post.
const quoteLimit = 8 << 10

// signature starts a line in all that watch posts. It makes each post unlike any
// other, and tells our posts apart even if their account is no longer a personality.
const signature = "<!-- autobuild watch "

func signed(body string) bool { return strings.Contains("\n"+body, "\n"+signature) }

// sign ends a post of a job. step tells it from the job's other posts.
func sign(j *job, step, body string) string {
	return text.Redact(body) + "\n\n" + signature + j.ID + " " + step + " -->"
}

// quote makes an agent's text safe to post.
func quote(s string) string { return forge.Defuse(text.Head(s, quoteLimit)) }

func questionsPost(j *job, questions []request.Question) string {
	body := "I need to know this before I go on:\n\n"
	for _, q := range questions {
		body += quote(q.Text) + "\n\n"
	}
	return sign(j, questions[0].ID, body+"Answer in one comment, and I will carry on.")
}

func unchangedPost(j *job, why string) string {
	return sign(j, "done", "I have changed nothing:\n\n"+quote(why))
}

func pushedPost(j *job, o outcome) string {
	body := fmt.Sprintf("I have pushed %s to #%d.", git.Short(o.Commit), o.PR)
	if o.Summary != "" {
		body += "\n\n" + quote(o.Summary)
	}
	if o.Tasks != "" {
		body += "\n\n" + strings.TrimSpace(text.Head(o.Tasks, quoteLimit))
	}
	return sign(j, "done", body)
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
	lines := text.Head(listLines(review.Lines), 3*quoteLimit)
	review.Body = review.Body[:at] + lines + "\n\n" + review.Body[at:]
	review.Lines = nil
	return &review
}

// listLines writes line comments as text. Their bodies have been through quote.
func listLines(lines []forge.LineComment) string {
	list := ""
	for _, l := range lines {
		path := forge.DefuseLine(text.Head(l.Path, 300))
		list += fmt.Sprintf("%s, line %d:\n\n%s\n\n", path, l.Line, l.Body)
	}
	return list
}
