package agent

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestConversationsAreFoundAndResumed(t *testing.T) {
	for name, want := range map[string]struct{ file, guard string }{
		"claude":   {"projects/-work/ID.jsonl", "--setting-sources user"},
		"codex":    {"sessions/2027/01/02/rollout-2027-01-02T09-42-44-ID.jsonl", "--sandbox workspace-write"},
		"gemini":   {"tmp/work/chats/session-2027-01-02T09-42-SHORT.jsonl", "GEMINI_CLI_TRUST_WORKSPACE=false"},
		"opencode": {"unused", "OPENCODE_DISABLE_PROJECT_CONFIG=1"},
	} {
		t.Run(name, func(t *testing.T) {
			a, _ := Get(name)
			output, err := os.ReadFile("testdata/" + name + "-success.jsonl")
			if err != nil {
				t.Fatal(err)
			}
			stream := a.NewStream()
			_, _ = stream.Write(output)
			c := Conversation{ID: stream.Outcome(0, "").Conversation, File: "/logs/conversation.jsonl"}
			if c.ID == "" {
				t.Fatal("the stream gave no id")
			}
			file := strings.NewReplacer("ID", c.ID, "SHORT", c.ID[:8]).Replace(want.file)
			folder := fstest.MapFS{file: {Data: []byte("the prompt")}}
			prompt := func() []byte { return []byte("the prompt") }
			transcript, err := a.Transcript(c, folder, prompt, func() []byte { return output })
			if !strings.Contains(string(transcript), "the prompt") {
				t.Errorf("the transcript is %q: %v", transcript, err)
			}
			resume, err := a.Resume(Request{Dir: "/work"}, c)
			if got := strings.Join(append(resume.Env, resume.Argv...), " "); !strings.Contains(got, want.guard) {
				t.Errorf("it resumes with %q: %v", got, err)
			}
			for _, c.ID = range []string{"", "--yolo-mode", "../../../auth", "********"} {
				if _, err := a.Resume(Request{}, c); err == nil {
					t.Errorf("the id %q is taken", c.ID)
				}
			}
		})
	}
}
