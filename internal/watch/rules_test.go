package watch

import (
	"testing"
	"time"

	"autobuild/integrate/forge"
)

// testRules allow ann. The personality both has the login bot, and critic has crit.
func testRules(kind string) rules {
	repository := &Repository{Forge: kind, Allow: []string{"ann"}, NewIssues: true}
	repository.members = []Personality{
		{Name: "both", Roles: []string{roleImplement, roleReview}},
		{Name: "critic", Roles: []string{roleReview}},
	}
	return rules{repository, map[string]string{"both": "bot", "critic": "crit"}}
}

// opened is thread 1, by Ann. It is an issue if pull is nil.
func opened(pull *forge.Pull) forge.Thread {
	post := forge.Post{ID: "opened", Author: "Ann", Time: time.Unix(1, 0)}
	return forge.Thread{Number: 1, Open: true, Pull: pull, Post: post}
}

func TestWhoseEditsAreRead(t *testing.T) {
	for _, c := range []struct {
		editors       []string
		github, gitea bool
	}{
		{[]string{"ann"}, true, true},
		{[]string{"ann", "bot"}, false, true},
		{[]string{"ann", "bot", "eve"}, false, false},
		{[]string{""}, false, false},
	} {
		p := forge.Post{Author: "ann", Editors: c.editors}
		github, gitea := testRules("github").readable(p), testRules("gitea").readable(p)
		if github != c.github || gitea != c.gitea {
			t.Errorf("%q: GitHub gives %v, and Gitea %v", c.editors, github, gitea)
		}
	}
}

func TestNobodyReviewsTheirOwnWorkIfAnotherCan(t *testing.T) {
	for _, c := range []struct {
		members      int
		author, want string
	}{
		{2, "ann", "both"},
		{2, "bot", "critic"},
		{1, "bot", "both"},
		{0, "ann", ""},
	} {
		r := testRules("github")
		r.members = r.members[:c.members]
		if got := r.personalityFor(roleReview, c.author); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestMentions(t *testing.T) {
	for body, want := range map[string]bool{
		"@bot fix it":            true,
		"Well.\r\nPlease, @Bot.": true,
		"(@bot)":                 true,
		"@bot-two":               false,
		"me@bot":                 false,
		"> @bot fix it\n\nNo.":   false,
	} {
		if testRules("github").mentionsImplementer(body) != want {
			t.Errorf("%q is not %v", body, want)
		}
	}
}
