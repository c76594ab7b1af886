package watch

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"autobuild/integrate/forge"
	"autobuild/integrate/forge/hosts"
	"autobuild/internal/text"
)

// signature is a line in all that watch posts. It makes each post unlike any
// other, and tells our posts apart even if their account is no longer a personality.
const signature = "<!-- autobuild watch "

func signed(body string) bool { return strings.Contains("\n"+body, "\n"+signature) }

// rules say whose word counts in a repository.
type rules struct {
	*Repository
	logins map[string]string // of the personalities on its host, by name
}

func has(logins []string, login string) bool {
	return slices.ContainsFunc(logins, func(l string) bool { return strings.EqualFold(l, login) })
}

func (r rules) personality(login string) bool {
	for _, l := range r.logins {
		if strings.EqualFold(l, login) {
			return true
		}
	}
	return false
}

func (r rules) allowed(login string) bool { return has(r.Allow, login) && !r.personality(login) }

// spoken reports whether a person who is allowed wrote a post.
func (r rules) spoken(p forge.Post) bool { return r.allowed(p.Author) && !signed(p.Body) }

// intact reports whether nobody else may have changed it. Gitea's editors are all who could have, and so always include the personalities.
func (r rules) intact(p forge.Post) bool {
	return !slices.ContainsFunc(p.Editors, func(by string) bool {
		return !r.allowed(by) && (!r.personality(by) || !hosts.GuessesEditors(r.Forge) && !strings.EqualFold(by, p.Author))
	})
}

// readable reports whether a post may reach a prompt.
func (r rules) readable(p forge.Post) bool {
	return r.intact(p) && (r.spoken(p) || r.personality(p.Author) && signed(p.Body))
}

// trustsCode reports whether a pull request's commits may be checked out.
func (r rules) trustsCode(t forge.Thread) bool { return !t.Pull.Fork || r.allowed(t.Pull.ForkOwner) }

// actor is the first personality that has a role, and if possible not the one with the login avoid.
func (r rules) actor(role, avoid string) (name string) {
	for _, p := range slices.Backward(r.cast) {
		if slices.Contains(p.Roles, role) && (name == "" || !strings.EqualFold(r.logins[p.Name], avoid)) {
			name = p.Name
		}
	}
	return name
}

func (r rules) mentionsImplementer(body string) bool {
	login := r.logins[r.actor(roleImplement, "")]
	return regexp.MustCompile(`(?im)^(?:[^>\n].*\W|[^>\w])?@` + regexp.QuoteMeta(login) + `(?:$|[^\w-])`).MatchString(body)
}

func newJob(role string, thread int, people ...string) *job {
	return &job{ID: fmt.Sprintf("%s-%d-%s", role, thread, strings.ToLower(rand.Text()[:6])), Role: role, Thread: thread, People: people}
}

// recognise compares a thread with what is known of it, and adds the editors that its forge has forgotten.
func (s *state) recognise(t *forge.Thread) {
	known := s.thread(t.Number)
	if t.ID == "" { // it is gone, but if that is the forge's mistake, nothing may be done twice
		return
	} else if !known.Opened.IsZero() && !known.Opened.Equal(t.Time) { // a new repository has the old one's address
		*known = thread{Updated: known.Updated, Due: known.Due}
		for _, j := range s.Jobs {
			if j.Thread == t.Number {
				j.Withdrawn = "the thread was deleted"
			}
		}
	}
	digest := fmt.Sprintf("%.12x", sha256.Sum256([]byte(t.Body)))
	if known.Digest == "" {
		known.Editors = t.Editors
	} else if known.Digest != digest {
		known.Editors = slices.Concat(known.Editors, t.Writers)
	}
	known.Opened, known.Digest, known.Editors = t.Time, digest, slices.Compact(slices.Sorted(slices.Values(known.Editors)))
	t.Editors = slices.Concat(t.Editors, known.Editors)
}

// note decides on each event of a thread that has not been seen, and adds to
// the jobs. With quiet it only marks them. It returns lines for the log.
func (s *state) note(r rules, t forge.Thread, quiet bool) (said []string) {
	known := s.thread(t.Number)
	if t.Pull != nil && r.personality(t.Author) && !known.Acted && !quiet {
		return nil // if a job opened it, the end of that job has it read again
	}
	fresh := func(id string, at time.Time) bool {
		if id == "" || at.Before(s.Start) || slices.Contains(known.Seen, id) {
			return false
		}
		known.Seen = append(known.Seen, id)
		return t.Open && !quiet
	}
	ignore := func(what, by, why string) {
		if !r.personality(by) {
			said = append(said, fmt.Sprintf("ignoring %s of %s: %s", what, by, why))
		}
	}
	const notAllowed = "they are not in allow"
	add := func(role, id, by string) {
		if r.actor(role, "") != "" {
			s.enqueue(role, t.Number, id, by)
		}
	}

	if draft := t.Pull != nil && t.Pull.Draft && !quiet; !draft && fresh(t.ID, t.Time) && (t.Pull != nil || r.NewIssues) {
		switch {
		case !r.spoken(t.Post):
			ignore("the opening", t.Author, notAllowed)
		case t.Pull == nil:
			add(roleImplement, t.ID, t.Author)
		case !r.trustsCode(t):
			ignore("the pull request", t.Author, "the owner of its fork is not in allow")
		default:
			add(roleReview, t.ID, t.Author)
		}
	}
	for _, l := range t.Labels {
		if t.Pull != nil || !strings.EqualFold(l.Name, r.Label) || !fresh(l.ID, l.Time) {
			continue
		}
		if !r.allowed(l.By) {
			ignore("the label", l.By, notAllowed)
		} else if !slices.ContainsFunc(s.jobsOn(t.Number), (*job).live) {
			add(roleImplement, l.ID, l.By)
		}
	}
	var replies []forge.Post
	for _, p := range t.Posts {
		if !fresh(p.ID, p.Time) || !known.Acted || p.Approves || strings.TrimSpace(p.Body) == "" {
			continue
		}
		switch {
		case !r.spoken(p):
			ignore("a comment", p.Author, notAllowed)
		case !r.intact(p):
			ignore("a comment", p.Author, "someone who is not in allow may have edited it")
		default:
			replies = append(replies, p)
		}
	}
	if !s.answer(t.Number, replies) {
		for _, p := range replies {
			if t.Pull == nil || known.Issue != 0 || r.mentionsImplementer(p.Body) { // a person's own branch is changed only on request
				add(roleImplement, p.ID, p.Author)
			}
		}
	}
	return said
}

// enqueue adds an event to a job that has not started, or to a new one.
func (s *state) enqueue(role string, number int, event, by string) {
	s.thread(number).Acted = true
	i := slices.IndexFunc(s.Jobs, func(j *job) bool { return j.Thread == number && j.Role == role && j.Request == nil && j.live() })
	if i < 0 {
		i, s.Jobs = len(s.Jobs), append(s.Jobs, newJob(role, number))
	}
	j := s.Jobs[i]
	if j.Events = append(j.Events, event); !has(j.People, by) {
		j.People = append(j.People, by)
	}
}

// answer gives replies to the job that waits for one, and reports whether there is such a job.
func (s *state) answer(number int, replies []forge.Post) bool {
	const limit = 11 << 10 // a little less than do takes
	jobs := s.jobsOn(number)
	i := slices.IndexFunc(jobs, func(j *job) bool { return len(j.Asked) > 0 && j.live() })
	if i < 0 || len(replies) == 0 {
		return false
	}
	j := jobs[i]
	var words []string
	for _, p := range replies {
		if words = append(words, place(p)+p.Body); !has(j.People, p.Author) {
			j.People = append(j.People, p.Author)
		}
	}
	j.Answers = map[string]string{}
	for _, id := range j.Asked {
		j.Answers[id] = text.Head(text.Plain(strings.Join(words, "\n\n")), limit)
	}
	j.Asked = nil
	return true
}

// withdraw marks the jobs that may not go on, with the thread as it is now.
func (s *state) withdraw(r rules, t forge.Thread) {
	for _, j := range s.Jobs {
		barred := slices.IndexFunc(j.People, func(login string) bool { return !r.allowed(login) })
		switch own := j.Thread == t.Number; {
		case !j.live():
		case barred >= 0:
			j.Withdrawn = j.People[barred] + " is no longer in allow"
		case own && !t.Open:
			j.Withdrawn = "the thread is closed"
		case own && t.Pull != nil && !r.trustsCode(t):
			j.Withdrawn = "the owner of the fork is not in allow"
		case !t.Open && j.Request != nil && j.Request.Onto != "" && s.thread(j.Thread).PR == t.Number:
			j.Withdrawn = "its pull request is closed"
		}
	}
}
