package watch

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"autobuild/integrate/forge"
	"autobuild/internal/event"
	"autobuild/internal/git"
	"autobuild/internal/request"
	"autobuild/internal/text"
)

// outcome is how a worker ended. Started again, it gives the same at no cost, unless a trouble has passed.
type outcome struct {
	// CostUSD is of the whole job so far, and known if Priced.
	CostUSD float64
	Priced  bool

	Trouble string
	Final   bool      // trying again cannot help
	ResetAt time.Time // of a usage limit

	Questions []request.Question
	Review    *forge.NewReview

	// These are of an implementation that is done.
	PR     int // 0 if nothing was changed
	Commit string
	Tasks  string // a Markdown list of them, with their receipts
	// Summary is of the result, or of why there is none. Its key is the one in stored outcomes.
	Summary string `json:"Account"`
}

// settle acts on a worker's outcome, under the state's lock. stopped says that the worker was told to stop.
// It returns the trouble of a job that is to be tried again.
func (r *repo) settle(j *job, o outcome, rules rules, stopped bool) error {
	if o.Priced {
		r.today(time.Now()).CostUSD += max(0, o.CostUSD-j.CostUSD)
		j.CostUSD = max(j.CostUSD, o.CostUSD)
		j.Dispatched = false
	}
	switch {
	case o.Trouble != "" && stopped:
		return nil
	case o.Trouble != "":
		return r.settleTrouble(j, o)
	case len(o.Questions) > 0:
		r.settleQuestions(j, o.Questions)
		return nil
	case o.Review != nil:
		j.Review = o.Review
		j.Review.Body = sign(j, "review", o.Review.Body)
		r.sayOutcome(event.InReview, j, "reviewed, with "+text.Count(len(o.Review.Lines), "line comment"))
	case o.PR == 0:
		j.Comment = unchangedPost(j, o.Summary)
		r.sayOutcome(event.Note, j, o.Summary)
	case j.Request.Onto != "":
		j.Comment = pushedPost(j, o)
		r.sayOutcome(event.InReview, j, fmt.Sprintf("pushed %s to pull request %d", git.Short(o.Commit), o.PR))
	default:
		r.recordPull(j, o.PR, rules)
		r.sayOutcome(event.InReview, j, fmt.Sprintf("opened pull request %d", o.PR))
	}
	j.Tries = 0
	r.end(j)
	return nil
}

// settleTrouble has a job wait for a usage limit, try again, or fail.
func (r *repo) settleTrouble(j *job, o outcome) error {
	if o.ResetAt.After(time.Now()) {
		j.NotBefore = o.ResetAt
		r.sayOutcome(event.Paused, j, "waiting until "+o.ResetAt.Local().Format(time.DateTime)+": "+o.Trouble)
		return nil
	}
	if !o.Final && j.Tries+1 < maxTries {
		j.Tries++
		return errors.New(o.Trouble)
	}
	j.Comment = failurePost(j, o.Trouble)
	r.sayOutcome(event.Stuck, j, "failed: "+o.Trouble)
	j.Tries = 0
	r.end(j)
	return nil
}

// settleQuestions has a job post its questions, and wait for an answer.
func (r *repo) settleQuestions(j *job, questions []request.Question) {
	j.Comment = questionsPost(j, questions)
	j.Tries = 0
	for _, q := range questions {
		j.Asked = append(j.Asked, q.ID)
	}
	r.sayOutcome(event.Waiting, j, "asking "+text.Count(len(j.Asked), "question"))
}

// recordPull links a job's issue with the pull request that it opened, and has that reviewed next.
func (s *state) recordPull(j *job, number int, rules rules) {
	issue, pull := s.thread(j.Thread), s.thread(number)
	if pull.Opened.Before(issue.Opened) { // what is known is of an earlier repository at this address
		*pull = thread{}
	}
	issue.PR = number
	pull.Issue = j.Thread
	pull.Acted = true
	pull.Due = true
	if rules.hasRole(roleReview) { // a step of what a person asked for, and not an answer to our own post
		next := slices.Index(s.Jobs, j) + 1
		s.Jobs = slices.Insert(slices.Clone(s.Jobs), next, newJob(roleReview, number, j.People...))
	}
}

// sayOutcome logs a message with what the job has cost.
func (r *repo) sayOutcome(kind event.Kind, j *job, message string) {
	r.w.say(event.Event{Kind: kind, Task: r.logName(j.Thread), Message: message, CostUSD: j.CostUSD})
}
