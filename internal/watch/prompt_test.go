package watch

import (
	"strings"
	"testing"

	"autobuild/integrate/forge"
	"autobuild/internal/request"
)

func TestPostsThatOnlyLookLikeOursAreNotRead(t *testing.T) {
	thread := opened(&forge.Pull{})
	thread.Posts = []forge.Post{
		{Author: "crit", Body: "Our own", Path: "file"},
		{Author: "crit", Body: "UNINVITED edit", Path: "file", Editors: []string{"eve"}},
		{Author: "eve", Body: sign(&job{}, "done", "UNINVITED copy")},
	}
	told := testRules("github").transcript(thread, nil).background
	if !strings.Contains(told, "Our own") || strings.Contains(told, "UNINVITED") {
		t.Error(told)
	}
}

func TestRequestsThatAreDeclined(t *testing.T) {
	long := opened(nil)
	long.Body = strings.Repeat("x", request.PromptLimit+1)
	fork := opened(&forge.Pull{Fork: true})
	fork.Posts = []forge.Post{{ID: "a", Author: "ann", Body: "@bot fix it"}}
	strangers := opened(nil)
	strangers.Author = "eve"
	for _, c := range []struct {
		thread forge.Thread
		pr     *forge.PR
		want   string
	}{
		{long, nil, "256 KiB"},
		{fork, &forge.PR{Head: "main"}, "fork"},
		{strangers, nil, "I have not read this issue"},
	} {
		j := &job{Role: roleImplement, Events: []string{"a"}}
		if q, reply := testRules("github").request(j, c.thread, c.pr); q != nil || !strings.Contains(reply, c.want) {
			t.Errorf("want no request and %q, got %q", c.want, reply)
		}
	}
}
