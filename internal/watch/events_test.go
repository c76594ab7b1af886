package watch

import (
	"slices"
	"strings"
	"testing"
	"time"

	"autobuild/integrate/forge"
	"autobuild/internal/request"
)

// The thread of each case below has these words in its new event, and the first poll was at startTime.
const words = "@bot WORDS"

var startTime = time.Unix(5, 0)

// eventKind makes a thread whose one new event is a post, or is by that post's author.
type eventKind struct {
	name   string
	thread func(forge.Post) forge.Thread
}

func eventKinds() []eventKind {
	opening := func(pull *forge.Pull) func(forge.Post) forge.Thread {
		return func(p forge.Post) forge.Thread {
			return forge.Thread{Number: 1, Open: true, Pull: pull, Post: p, Title: words}
		}
	}
	comment := func(pull *forge.Pull, path string) func(forge.Post) forge.Thread {
		return func(p forge.Post) forge.Thread {
			thread := opened(pull)
			p.ID, p.Path = "comment", path
			thread.Posts = []forge.Post{p}
			return thread
		}
	}
	label := func(p forge.Post) forge.Thread {
		thread := opened(nil)
		thread.Labels = []forge.Label{{ID: "label", Name: "go", By: p.Author, Time: p.Time}}
		return thread
	}
	return []eventKind{
		{"issue", opening(nil)},
		{"pull request", opening(&forge.Pull{})},
		{"fork", opening(&forge.Pull{Fork: true, ForkOwner: "ann"})},
		{"comment", comment(nil, "")},
		{"comment on a pull request", comment(&forge.Pull{}, "")},
		{"line comment", comment(&forge.Pull{}, "file")},
		{"answer", comment(nil, "")},
		{"label", label},
	}
}

// situation is an event, and what surrounds it. Only author has no useful zero value.
type situation struct {
	author     string
	editors    []string
	signed     bool
	closed     bool
	tooOld     bool // from before the first poll
	firstPoll  bool
	neverActed bool
}

// try gives an event to two polls. It returns how many events they acted on, and all that a session could be told.
func (k eventKind) try(in situation) (events int, told string) {
	r := testRules("github")
	r.Allow = []string{"ann", "bot", "crit"} // so that only being a personality keeps one out
	r.Label = "go"

	post := forge.Post{ID: "opened", Author: in.author, Editors: in.editors, Body: words}
	post.Time = startTime.Add(time.Second)
	if in.tooOld {
		post.Time = startTime.Add(-time.Second)
	}
	if in.signed {
		post.Body += "\n" + signature
	}
	t := k.thread(post)
	t.Open = !in.closed

	s := state{Start: startTime, Threads: map[int]*thread{1: {Acted: !in.neverActed}}}
	asking := &job{Thread: 1, Asked: []string{"q"}, Request: &request.Request{}}
	if k.name == "answer" {
		s.Jobs = []*job{asking}
	}
	s.recordEvents(r, t, in.firstPoll)
	s.recordEvents(r, t, false)
	for _, j := range s.Jobs {
		events += len(j.Events) + len(j.Answers)
	}

	for _, role := range []string{roleImplement, roleReview} {
		var pr *forge.PR
		if t.Pull != nil || role == roleReview {
			pr = &forge.PR{}
		}
		if q, _ := r.request(&job{Role: role, Events: []string{"comment"}}, t, pr); q != nil {
			told += q.Title + q.Prompt
		}
	}
	return events, told + asking.Answers["q"]
}

func TestAnAllowedPersonsEventIsActedOnOnce(t *testing.T) {
	for _, kind := range eventKinds() {
		events, told := kind.try(situation{author: "Ann"})
		hasText := kind.name != "label"
		if events != 1 || hasText && !strings.Contains(told, words) {
			t.Errorf("%s: %d events, and %q", kind.name, events, told)
		}
	}
}

func TestAStrangersWordsReachNoSession(t *testing.T) {
	for _, kind := range eventKinds() {
		for _, stranger := range []string{"eve", ""} {
			if events, told := kind.try(situation{author: stranger}); events != 0 || strings.Contains(told, words) {
				t.Errorf("%s of %q: %d events, and %q", kind.name, stranger, events, told)
			}
			_, told := kind.try(situation{author: "ann", editors: []string{stranger}})
			if strings.Contains(told, words) {
				t.Errorf("%s that %q edited: %q", kind.name, stranger, told)
			}
		}
	}
}

func TestEventsThatStartNothing(t *testing.T) {
	for _, kind := range eventKinds() {
		cases := map[string]situation{
			"of the implementer":         {author: "Bot"},
			"of the reviewer":            {author: "crit"},
			"at the first poll":          {author: "ann", firstPoll: true},
			"on a closed thread":         {author: "ann", closed: true},
			"from before the first poll": {author: "ann", tooOld: true},
		}
		if kind.name != "label" {
			cases["with the signature"] = situation{author: "ann", signed: true}
		}
		isComment := len(kind.thread(forge.Post{}).Posts) > 0
		if isComment {
			cases["on a thread that was never acted on"] = situation{author: "ann", neverActed: true}
			cases["after a stranger's edit"] = situation{author: "ann", editors: []string{"eve"}}
		}
		for name, in := range cases {
			if events, _ := kind.try(in); events != 0 {
				t.Errorf("%s %s starts work", kind.name, name)
			}
		}
	}
}

func TestWhichPullRequestsAreReviewed(t *testing.T) {
	for _, c := range []struct {
		polls []forge.Pull
		jobs  int
	}{
		{[]forge.Pull{{}, {}}, 1},
		{[]forge.Pull{{Draft: true}}, 0},
		{[]forge.Pull{{Draft: true}, {}}, 1},
		{[]forge.Pull{{Fork: true, ForkOwner: "ann"}}, 1},
		{[]forge.Pull{{Fork: true, ForkOwner: "eve"}}, 0},
		{[]forge.Pull{{Fork: true}}, 0},
	} {
		s := state{Threads: map[int]*thread{}}
		for _, pull := range c.polls {
			s.recordEvents(testRules("github"), opened(&pull), false)
		}
		if len(s.Jobs) != c.jobs || c.jobs > 0 && len(s.Jobs[0].Events) != 1 {
			t.Errorf("%+v: %d jobs", c.polls, len(s.Jobs))
		}
	}
}

func TestACommentThatBeatsItsPullRequestsOutcomeIsKept(t *testing.T) {
	s := state{Threads: map[int]*thread{}}
	pr := opened(&forge.Pull{})
	pr.Author = "bot"
	pr.Posts = []forge.Post{{ID: "a", Author: "ann", Body: "One"}, {ID: "b", Author: "ann", Body: "Two"}}
	s.recordEvents(testRules("github"), pr, false)
	if len(s.Jobs) != 0 {
		t.Fatalf("%+v", s.Jobs[0])
	}
	s.Threads[1].Acted, s.Threads[1].Issue = true, 7
	s.recordEvents(testRules("github"), pr, false)
	if len(s.Jobs) != 1 || !slices.Equal(s.Jobs[0].Events, []string{"a", "b"}) {
		t.Fatalf("%+v", s.Jobs)
	}
}

func TestWhyAJobIsWithdrawn(t *testing.T) {
	fork := func(owner string) forge.Thread { return opened(&forge.Pull{Fork: true, ForkOwner: owner}) }
	adding := &request.Request{Onto: "branch"}
	for _, c := range []struct {
		job    job
		thread forge.Thread
		want   string
	}{
		{job{Thread: 1, People: []string{"ann"}}, fork("ann"), ""},
		{job{Thread: 1}, fork("eve"), "the owner of the fork is not in allow"},
		{job{Thread: 9, People: []string{"ann", "eve"}}, opened(nil), "eve is no longer in allow"},
		{job{Thread: 1}, forge.Thread{Number: 1}, "the thread is closed"},
		{job{Thread: 1, Request: adding}, forge.Thread{Number: 2}, "its pull request is closed"},
		{job{Thread: 1, Request: &request.Request{}}, forge.Thread{Number: 2}, ""},
		{job{Thread: 1, Over: true}, forge.Thread{Number: 1}, ""},
	} {
		s := state{Threads: map[int]*thread{1: {PR: 2}}, Jobs: []*job{&c.job}}
		s.withdraw(testRules("github"), c.thread)
		if c.job.Withdrawn != c.want {
			t.Errorf("want %q, got %+v", c.want, c.job)
		}
	}
}

func TestAnEditThatTheForgeForgetsIsRemembered(t *testing.T) {
	s := state{Threads: map[int]*thread{}}
	for _, c := range []struct {
		body             string
		writers, editors []string
	}{
		{"first", []string{"eve"}, nil},
		{"second", []string{"eve"}, []string{"eve"}},
		{"second", nil, []string{"eve"}},
	} {
		read := opened(nil)
		read.Body, read.Writers = c.body, c.writers
		s.reconcile(&read)
		if !slices.Equal(read.Editors, c.editors) {
			t.Errorf("%+v: the editors are %v", c, read.Editors)
		}
	}
}

func TestAnIdlePollAsksFromTheSameTime(t *testing.T) {
	s := state{Since: startTime, Threads: map[int]*thread{}}
	changes := forge.Changes{Now: startTime.Add(time.Hour), Updated: map[int]time.Time{3: startTime, 2: startTime}}
	want := changes.Now.Add(-overlap)
	for range 2 {
		if due := s.markDue(changes); !slices.Equal(due, []int{2, 3}) || !s.Since.Equal(want) {
			t.Errorf("at %v: %v are due, and the next poll asks from %v", changes.Now, due, s.Since)
		}
		changes.Now = changes.Now.Add(time.Hour)
	}
}
