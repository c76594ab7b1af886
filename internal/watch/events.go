package watch

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"autobuild/integrate/forge"
	"autobuild/internal/text"
)

// answerLimit bounds an answer, at a little less than `do` takes.
const answerLimit = 11 << 10

const notAllowed = "they are not in allow"

// reconcile compares a thread with what is known of it, and adds the editors that its forge has forgotten.
func (s *state) reconcile(t *forge.Thread) {
	known := s.thread(t.Number)
	if t.ID == "" { // it is gone, but if that is the forge's mistake, nothing may be done twice
		return
	}
	replaced := !known.Opened.IsZero() && !known.Opened.Equal(t.Time)
	if replaced { // a new repository has the old one's address
		*known = thread{Updated: known.Updated, Due: known.Due}
		for _, j := range s.Jobs {
			if j.Thread == t.Number {
				j.Withdrawn = "the thread was deleted"
			}
		}
	}

	digest := fmt.Sprintf("%.12x", sha256.Sum256([]byte(t.Body)))
	editors := known.Editors
	if known.Digest == "" {
		editors = t.Editors
	} else if known.Digest != digest {
		editors = slices.Concat(editors, t.Writers)
	}
	known.Opened = t.Time
	known.Digest = digest
	known.Editors = slices.Compact(slices.Sorted(slices.Values(editors)))
	t.Editors = slices.Concat(t.Editors, known.Editors)
}

// recordEvents decides on each event of a thread that has not been seen, and adds to
// the jobs. With markOnly it only marks them as seen. It returns lines for the log.
func (s *state) recordEvents(r rules, t forge.Thread, markOnly bool) []string {
	known := s.thread(t.Number)
	ownPull := t.Pull != nil && r.isPersonality(t.Author)
	if ownPull && !known.Acted && !markOnly {
		return nil // if a job opened it, the end of that job has it read again
	}
	scan := threadScan{state: s, rules: r, thread: t, known: known, markOnly: markOnly}
	scan.opening()
	scan.labels()
	scan.comments()
	return scan.log
}

// threadScan is one pass over the events of a thread.
type threadScan struct {
	state    *state
	rules    rules
	thread   forge.Thread
	known    *thread
	markOnly bool
	log      []string
}

// markSeen marks an event as seen, and reports whether it is new and may be acted on.
func (s *threadScan) markSeen(id string, at time.Time) bool {
	if id == "" || at.Before(s.state.Start) || slices.Contains(s.known.Seen, id) {
		return false
	}
	s.known.Seen = append(s.known.Seen, id)
	return s.thread.Open && !s.markOnly
}

// ignore logs why an event starts nothing. Our own posts are not worth a line.
func (s *threadScan) ignore(what, by, why string) {
	if !s.rules.isPersonality(by) {
		s.log = append(s.log, fmt.Sprintf("ignoring %s of %s: %s", what, by, why))
	}
}

// start gives an event to a job, if a personality has the role.
func (s *threadScan) start(role, event, by string) {
	if s.rules.hasRole(role) {
		s.state.enqueue(role, s.thread.Number, event, by)
	}
}

// opening has a new issue implemented, and a new pull request reviewed.
func (s *threadScan) opening() {
	t := s.thread
	isIssue := t.Pull == nil
	if !isIssue && t.Pull.Draft && !s.markOnly {
		return // it stays unseen, so that it is reviewed once it is ready
	}
	if !s.markSeen(t.ID, t.Time) {
		return
	}
	switch {
	case isIssue && !s.rules.NewIssues: // it waits for the label
	case !s.rules.byAllowedPerson(t.Post):
		s.ignore("the opening", t.Author, notAllowed)
	case isIssue:
		s.start(roleImplement, t.ID, t.Author)
	case !s.rules.trustsCode(t.Pull):
		s.ignore("the pull request", t.Author, "the owner of its fork is not in allow")
	default:
		s.start(roleReview, t.ID, t.Author)
	}
}

// labels has an issue implemented when it gets the repository's label, unless it is being worked on.
func (s *threadScan) labels() {
	if s.thread.Pull != nil {
		return
	}
	for _, label := range s.thread.Labels {
		if !strings.EqualFold(label.Name, s.rules.Label) || !s.markSeen(label.ID, label.Time) {
			continue
		}
		if !s.rules.allowed(label.By) {
			s.ignore("the label", label.By, notAllowed)
		} else if !slices.ContainsFunc(s.state.jobsOn(s.thread.Number), (*job).live) {
			s.start(roleImplement, label.ID, label.By)
		}
	}
}

// comments takes new comments as the answer to a job's questions or, if no job is asking, as requests.
func (s *threadScan) comments() {
	comments := s.newComments()
	if len(comments) == 0 {
		return
	}
	if j := s.state.askingJob(s.thread.Number); j != nil {
		j.answer(comments)
		return
	}
	personsBranch := s.thread.Pull != nil && s.known.Issue == 0
	for _, p := range comments {
		if !personsBranch || s.rules.mentionsImplementer(p.Body) { // a person's own branch is changed only on request
			s.start(roleImplement, p.ID, p.Author)
		}
	}
}

// newComments marks every post as seen, and returns those to act on. Comments count only where watch has acted.
func (s *threadScan) newComments() []forge.Post {
	var comments []forge.Post
	for _, p := range s.thread.Posts {
		isNew := s.markSeen(p.ID, p.Time)
		asksNothing := p.Approves || strings.TrimSpace(p.Body) == ""
		if !isNew || !s.known.Acted || asksNothing {
			continue
		}
		switch {
		case !s.rules.byAllowedPerson(p):
			s.ignore("a comment", p.Author, notAllowed)
		case !s.rules.trustsEditors(p):
			s.ignore("a comment", p.Author, "someone who is not in allow may have edited it")
		default:
			comments = append(comments, p)
		}
	}
	return comments
}

// enqueue adds an event to a job that has not started, or to a new one.
func (s *state) enqueue(role string, number int, event, by string) {
	s.thread(number).Acted = true
	j := s.unstartedJob(role, number)
	if j == nil {
		j = newJob(role, number)
		s.Jobs = append(s.Jobs, j)
	}
	j.Events = append(j.Events, event)
	j.addPerson(by)
}

func (s *state) unstartedJob(role string, number int) *job {
	for _, j := range s.Jobs {
		unstarted := j.live() && j.Request == nil
		if unstarted && j.Thread == number && j.Role == role {
			return j
		}
	}
	return nil
}

// askingJob is the job on a thread that waits for an answer, or nil.
func (s *state) askingJob(number int) *job {
	for _, j := range s.jobsOn(number) {
		if j.live() && len(j.Asked) > 0 {
			return j
		}
	}
	return nil
}

// answer gives all of the comments as the answer to each of the job's questions.
func (j *job) answer(comments []forge.Post) {
	var parts []string
	for _, p := range comments {
		parts = append(parts, bodyWithPlace(p))
		j.addPerson(p.Author)
	}
	answer := text.Head(text.Plain(strings.Join(parts, "\n\n")), answerLimit)
	j.Answers = map[string]string{}
	for _, id := range j.Asked {
		j.Answers[id] = answer
	}
	j.Asked = nil
}

// withdraw marks the jobs that may not go on, with the thread as it is now.
func (s *state) withdraw(r rules, t forge.Thread) {
	for _, j := range s.Jobs {
		if j.live() {
			j.Withdrawn = s.reasonToWithdraw(j, r, t)
		}
	}
}

// reasonToWithdraw is "" for a job that may go on. t need not be the job's own thread.
func (s *state) reasonToWithdraw(j *job, r rules, t forge.Thread) string {
	for _, login := range j.People {
		if !r.allowed(login) {
			return login + " is no longer in allow"
		}
	}
	own := j.Thread == t.Number
	addsToPull := j.Request != nil && j.Request.Onto != ""
	switch {
	case own && !t.Open:
		return "the thread is closed"
	case own && t.Pull != nil && !r.trustsCode(t.Pull):
		return "the owner of the fork is not in allow"
	case addsToPull && !t.Open && s.thread(j.Thread).PR == t.Number:
		return "its pull request is closed"
	}
	return ""
}
