package watch

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"autobuild/integrate/forge"
	"autobuild/internal/request"
)

func testRules(kind string) rules {
	cast := []Personality{{Name: "both", Roles: []string{roleImplement, roleReview}}, {Name: "critic", Roles: []string{roleReview}}}
	return rules{&Repository{Forge: kind, Allow: []string{"ann"}, NewIssues: true, cast: cast}, map[string]string{"both": "bot", "critic": "crit"}}
}

func opened(pull *forge.Pull) forge.Thread {
	return forge.Thread{Number: 1, Open: true, Pull: pull, Post: forge.Post{ID: "opened", Author: "Ann", Time: time.Unix(1, 0)}}
}

// The personalities are in allow here, so only being one keeps them out.
func TestEachKindOfEventNeedsAnAllowedPerson(t *testing.T) {
	const words, old = "@bot WORDS", 5
	r, at := testRules("github"), time.Unix(old+1, 0)
	r.Allow, r.Label = []string{"ann", "bot", "crit"}, "go"
	reply := func(pull *forge.Pull, path string) func(forge.Post) forge.Thread {
		return func(p forge.Post) forge.Thread {
			thread := opened(pull)
			p.ID, p.Path = "comment", path
			thread.Posts = []forge.Post{p}
			return thread
		}
	}
	open := func(pull *forge.Pull) func(forge.Post) forge.Thread {
		return func(p forge.Post) forge.Thread {
			return forge.Thread{Number: 1, Open: true, Pull: pull, Post: p, Title: words}
		}
	}
	for kind, event := range map[string]func(forge.Post) forge.Thread{
		"issue": open(nil), "pull request": open(&forge.Pull{}), "fork": open(&forge.Pull{Fork: true, ForkOwner: "ann"}),
		"comment": reply(nil, ""), "comment on a pull request": reply(&forge.Pull{}, ""), "line comment": reply(&forge.Pull{}, "file"),
		"answer": reply(nil, ""),
		"label": func(p forge.Post) forge.Thread {
			thread := opened(nil)
			thread.Labels = []forge.Label{{ID: "label", Name: "go", By: p.Author, Time: p.Time}}
			return thread
		},
	} {
		// try gives the thread to two polls, and returns how many events they acted on, and all that a session could be told.
		try := func(read forge.Thread, acted, first bool) (events int, told string) {
			s, asking := state{Start: time.Unix(old, 0), Threads: map[int]*thread{1: {Acted: acted}}}, &job{Thread: 1, Asked: []string{"q"}, Request: &request.Request{}}
			if kind == "answer" {
				s.Jobs = []*job{asking}
			}
			s.note(r, read, first)
			s.note(r, read, false)
			for _, j := range s.Jobs {
				events += len(j.Events) + len(j.Answers)
			}
			for _, role := range []string{roleImplement, roleReview} {
				if q, _ := r.request(&job{Role: role, Events: []string{"comment"}}, read, map[bool]*forge.PR{true: {}}[read.Pull != nil || role == roleReview]); q != nil {
					told += q.Title + q.Prompt
				}
			}
			return events, told + asking.Answers["q"]
		}
		post := func(by, more string, editors ...string) forge.Thread {
			return event(forge.Post{ID: "opened", Author: by, Body: words + more, Time: at, Editors: editors})
		}
		if events, told := try(post("Ann", ""), true, false); events != 1 || kind != "label" && !strings.Contains(told, words) {
			t.Errorf("%s of an allowed person: %d events, and %q", kind, events, told)
		}
		for _, by := range []string{"eve", ""} {
			if events, told := try(post(by, ""), true, false); events != 0 || strings.Contains(told, words) {
				t.Errorf("%s of %q: %d events, and %q", kind, by, events, told)
			}
			if _, told := try(post("ann", "", by), true, false); strings.Contains(told, words) {
				t.Errorf("%s that %q edited: %q", kind, by, told)
			}
		}
		closed, isReply := post("ann", ""), len(post("ann", "").Posts) > 0
		closed.Open = false
		count := func(events int, _ string) int { return events }
		for what, events := range map[string]int{
			"of the implementer": count(try(post("Bot", ""), true, false)), "of the reviewer": count(try(post("crit", ""), true, false)),
			"at the first poll": count(try(post("ann", ""), true, true)), "on a closed thread": count(try(closed, true, false)),
			"from before the first poll": count(try(event(forge.Post{ID: "opened", Author: "ann", Body: words, Time: time.Unix(old-1, 0)}), true, false)),
		} {
			if events != 0 {
				t.Errorf("%s %s starts work", kind, what)
			}
		}
		if kind != "label" && count(try(post("ann", "\n"+signature), true, false)) != 0 {
			t.Errorf("%s with the signature starts work", kind)
		}
		if isReply && count(try(post("ann", ""), false, false))+count(try(post("ann", "", "eve"), true, false)) != 0 {
			t.Errorf("%s starts work on a thread that was never acted on, or after a stranger's edit", kind)
		}
	}
}

func TestPostsThatOnlyLookLikeOursAreNotRead(t *testing.T) {
	thread := opened(&forge.Pull{})
	thread.Posts = []forge.Post{
		{Author: "crit", Body: "Our own", Path: "file"},
		{Author: "crit", Body: "UNINVITED edit", Path: "file", Editors: []string{"eve"}},
		{Author: "eve", Body: sign(&job{}, "done", "UNINVITED copy")},
	}
	if _, told, _ := testRules("github").transcript(thread, nil); !strings.Contains(told, "Our own") || strings.Contains(told, "UNINVITED") {
		t.Error(told)
	}
}

func TestAJobEndsWhenItsForkChangesHands(t *testing.T) {
	for owner, want := range map[string]bool{"ann": true, "eve": false} {
		s := state{Threads: map[int]*thread{}, Jobs: []*job{newJob(roleReview, 1, "ann")}}
		if s.withdraw(testRules("github"), opened(&forge.Pull{Fork: true, ForkOwner: owner})); s.Jobs[0].live() != want {
			t.Errorf("%s: %+v", owner, s.Jobs[0])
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
			s.note(testRules("github"), opened(&pull), false)
		}
		if len(s.Jobs) != c.jobs || c.jobs > 0 && len(s.Jobs[0].Events) != 1 {
			t.Errorf("%+v: %d jobs", c.polls, len(s.Jobs))
		}
	}
}

func TestACommentThatBeatsItsPullRequestsOutcomeIsKept(t *testing.T) {
	s, pr := state{Threads: map[int]*thread{}}, opened(&forge.Pull{})
	pr.Author, pr.Posts = "bot", []forge.Post{{ID: "a", Author: "ann", Body: "One"}, {ID: "b", Author: "ann", Body: "Two"}}
	if s.note(testRules("github"), pr, false); len(s.Jobs) != 0 {
		t.Fatalf("%+v", s.Jobs[0])
	}
	s.Threads[1].Acted, s.Threads[1].Issue = true, 7
	if s.note(testRules("github"), pr, false); len(s.Jobs) != 1 || !reflect.DeepEqual(s.Jobs[0].Events, []string{"a", "b"}) {
		t.Fatalf("%+v", s.Jobs)
	}
}

func TestWhoseEditsAreRead(t *testing.T) {
	for editors, want := range map[string][2]bool{"ann": {true, true}, "ann,bot": {false, true}, "ann,bot,eve": {}, "": {}} {
		p := forge.Post{Author: "ann", Editors: strings.Split(editors, ",")}
		if got := [2]bool{testRules("github").readable(p), testRules("gitea").readable(p)}; got != want {
			t.Errorf("%q: GitHub and Gitea give %v", editors, got)
		}
	}
}

func TestNobodyReviewsTheirOwnWorkIfAnotherCan(t *testing.T) {
	r := testRules("github")
	got := []string{r.actor(roleReview, "ann"), r.actor(roleReview, "bot")}
	r.cast = r.cast[:1]
	if got = append(got, r.actor(roleReview, "bot")); !reflect.DeepEqual(got, []string{"both", "critic", "both"}) {
		t.Error(got)
	}
}

func TestMentions(t *testing.T) {
	for body, want := range map[string]bool{
		"@bot fix it": true, "Well.\r\nPlease, @Bot.": true, "(@bot)": true, "@bot-two": false, "me@bot": false, "> @bot fix it\n\nNo.": false,
	} {
		if testRules("github").mentionsImplementer(body) != want {
			t.Errorf("%q is not %v", body, want)
		}
	}
}

func TestRequestsThatAreDeclined(t *testing.T) {
	j, long, fork := &job{Role: roleImplement, Events: []string{"a"}}, opened(nil), opened(&forge.Pull{Fork: true})
	long.Body, fork.Posts = strings.Repeat("x", request.PromptLimit+1), []forge.Post{{ID: "a", Author: "ann", Body: "@bot fix it"}}
	if q, reply := testRules("github").request(j, long, nil); q != nil || !strings.Contains(reply, "256 KiB") {
		t.Error(reply)
	}
	if q, reply := testRules("github").request(j, fork, &forge.PR{Head: "main"}); q != nil || !strings.Contains(reply, "fork") {
		t.Error(q, reply)
	}
}

func TestHunks(t *testing.T) {
	diff := "diff --git a/a b b/a b\n--- a/a b\t\n+++ b/a b\t\n@@ -1,2 +1,3 @@ f\n x\n+++ b/decoy\n y\n@@ -9 +10 @@\n-x\n+y\n" +
		"diff --git a/old \"b/\\303\\251\"\n--- a/old\n+++ \"b/\\303\\251\"\n@@ -0,0 +1,2 @@\n+x\n+y\n"
	if got := hunks(diff); !reflect.DeepEqual(got, map[string][]hunk{"a b": {{1, 3}, {10, 1}}, "é": {{1, 2}}}) {
		t.Error(got)
	}
}
