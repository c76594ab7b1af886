package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
)

// OpenCode keeps all its conversations in one database, beside its logins. So the transcript is made from the
// session's stream, in the form that `opencode import` reads.
var opencodeConversations = conversations{
	fromStream: opencodeTranscript,
	resume: func(argv []string, r Request, p *provider, c Conversation) Resume {
		resume := Resume{Import: slices.Concat(argv, []string{"import", c.File})}
		resume.Argv = option(append(argv, "--session", c.ID), "--model", opencodeModel(r, p))
		resume.Env = []string{"OPENCODE_DISABLE_PROJECT_CONFIG=1"}
		return resume
	},
}

type opencodeMessage struct {
	Info  table   `json:"info"`
	Parts []table `json:"parts"`
}

// opencodeTranscript leaves empty what OpenCode requires and its stream does not tell, such as the model.
func opencodeTranscript(c Conversation, prompt, stream []byte) ([]byte, error) {
	var messages []*opencodeMessage
	var began int64
	// Messages of one time are in the order of their ids, so the prompt's sorts first.
	promptID := "msg_0" + c.ID
	add := func(id string, at int64, info table) *opencodeMessage {
		maps.Copy(info, table{"id": id, "sessionID": c.ID, "agent": "build"})
		info["time"] = table{"created": at, "completed": at}
		messages = append(messages, &opencodeMessage{Info: info})
		return messages[len(messages)-1]
	}
	var current *opencodeMessage
	for line := range bytes.Lines(stream) {
		var l struct {
			Timestamp int64
			Part      table
		}
		if !decode(line, &l) || l.Part.text("sessionID") != c.ID {
			continue
		}
		if current == nil {
			began = l.Timestamp
			current = add(promptID, began, table{"role": "user", "model": table{"providerID": "", "modelID": ""}})
			part := table{"type": "text", "text": string(prompt), "id": "prt_0" + c.ID}
			maps.Copy(part, table{"sessionID": c.ID, "messageID": promptID})
			current.Parts = []table{part}
		}
		if id := l.Part.text("messageID"); id != current.Info.text("id") {
			current = add(id, l.Timestamp, opencodeReply(promptID))
		}
		if l.Part.text("type") == "step-finish" {
			current.Info["finish"] = l.Part["reason"]
		}
		delete(l.Part, "snapshot") // of files that only the session's own OpenCode had
		current.Parts = append(current.Parts, l.Part)
	}
	if current == nil {
		return nil, errors.New("the stream holds no conversation")
	}
	info := table{
		"id": c.ID, "slug": "autobuild", "title": "autobuild", "projectID": "global", "directory": "/", "version": "1",
		"time": table{"created": began, "updated": began},
	}
	return json.Marshal(table{"info": info, "messages": messages})
}

func opencodeReply(promptID string) table {
	return table{
		"role": "assistant", "parentID": promptID, "mode": "build", "providerID": "", "modelID": "", "cost": 0,
		"path":   table{"cwd": "/", "root": "/"},
		"tokens": table{"input": 0, "output": 0, "reasoning": 0, "cache": table{"read": 0, "write": 0}},
	}
}
