package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"autobuild/internal/proc"
	"autobuild/internal/text"
)

const (
	lineLimit     = 2 << 20  // a longer line is skipped
	plainLimit    = 64 << 10 // how much of a plain-text agent's output is kept
	messageLimit  = 1000
	activityLimit = 120
	idLimit       = 1024 // how many tool calls or messages are tracked at once
)

// decoder reads one agent's output format.
type decoder struct {
	// line is given each line that starts a JSON object. An agent without it writes plain text.
	line func(s *state, line []byte)
	// end, if set, is called when the agent has exited.
	end func(s *state, exitCode int)
}

// Stream reads an agent's stdout, in chunks of any size and in bounded memory.
// Its methods may be called from several goroutines.
type Stream struct {
	// OnEvent, if set before the first Write, is given each event in order.
	// It may call Progress. Plain-text output comes as one text event a line.
	OnEvent func(Event)

	writing  sync.Mutex // guards the fields down to mu, and orders OnEvent
	decoder  decoder
	partial  []byte // the line so far
	skipping bool   // the rest of this line is of no use
	plain    proc.Tail

	mu    sync.Mutex
	state state
}

// NewStream returns a reader for one session's output.
func (a *Agent) NewStream() *Stream {
	s := &Stream{plain: proc.Tail{Limit: plainLimit}, state: state{open: map[string]bool{}}}
	if a.decoder != nil {
		s.decoder = a.decoder()
	}
	return s
}

// Write never fails.
func (s *Stream) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.isPlain() {
		_, _ = s.plain.Write(p) // a Tail never fails
		if s.OnEvent == nil {
			return len(p), nil
		}
	}
	for rest := p; len(rest) > 0; {
		piece := rest
		end := bytes.IndexByte(rest, '\n')
		if end >= 0 {
			piece = rest[:end+1]
		}
		rest = rest[len(piece):]
		s.addToLine(piece)
		if end >= 0 {
			s.endLine()
		}
	}
	return len(p), nil
}

func (s *Stream) isPlain() bool { return s.decoder.line == nil }

// addToLine keeps a piece of the current line, unless the line is of no use.
func (s *Stream) addToLine(piece []byte) {
	if s.skipping {
		return
	}
	notJSON := len(s.partial) == 0 && piece[0] != '{'
	if notJSON && !s.isPlain() {
		s.skipping = true
		return
	}
	if len(s.partial)+len(piece) > lineLimit {
		s.partial = s.partial[:0]
		s.skipping = true
		// Such a line is most likely a tool's result, whose call must not stay open for ever.
		s.update(func(st *state) { clear(st.open) })
		return
	}
	s.partial = append(s.partial, piece...)
}

func (s *Stream) endLine() {
	line := s.partial
	s.partial = s.partial[:0]
	s.skipping = false
	if len(line) == 0 {
		return
	}
	if s.isPlain() {
		s.OnEvent(Event{Kind: KindText, Text: strings.TrimRight(string(line), "\r\n")})
		return
	}
	s.update(func(st *state) { s.decoder.line(st, line) })
}

// update changes the state, and then reports the events that the change made.
func (s *Stream) update(change func(*state)) {
	s.mu.Lock()
	change(&s.state)
	events := s.state.events
	s.state.events = nil
	s.mu.Unlock()
	if s.OnEvent != nil {
		for _, e := range events {
			s.OnEvent(e)
		}
	}
}

// Progress says how far the session has come.
func (s *Stream) Progress() Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.state.Progress
	p.OpenTools = len(s.state.open)
	if s.isPlain() {
		out := strings.TrimSpace(s.plain.String())
		p.Activity = out[strings.LastIndexByte(out, '\n')+1:]
	}
	p.Activity = text.Line(text.Head(p.Activity, activityLimit))
	return p
}

// Outcome says how the session ended, once all its output has been written.
// An agent that finished and was then stopped has not failed, whatever its exit code.
func (s *Stream) Outcome(exitCode int, stderr string) Outcome {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.endLine()
	var end state
	s.update(func(st *state) {
		if s.isPlain() {
			st.finalText = strings.TrimSpace(s.plain.String())
		}
		if s.decoder.end != nil {
			s.decoder.end(st, exitCode)
		}
		if st.failure.Failure == None && !st.Final && exitCode != 0 {
			st.fail(st.trouble.Failure, cmp.Or(st.trouble.Text, describeExit(exitCode, stderr, st.finalText)))
		}
		end = *st
	})
	return Outcome{
		Progress:   s.Progress(),
		Failure:    end.failure.Failure,
		Message:    text.Plain(text.Head(strings.TrimSpace(cmp.Or(end.failure.Text, end.finalText)), messageLimit)),
		ResetAt:    end.failure.ResetAt,
		FinalText:  end.finalText,
		Structured: end.structured,
		Model:      end.model,
		Version:    end.version,

		Conversation: end.conversation,
	}
}

// describeExit is the message for an agent that exited without saying why.
func describeExit(exitCode int, stderr, finalText string) string {
	lastWords := text.Tail(cmp.Or(strings.TrimSpace(stderr), finalText), messageLimit/2)
	return strings.TrimSuffix(fmt.Sprintf("exit status %d: %s", exitCode, lastWords), ": ")
}

// decode reads a line into v, and reports whether it was JSON. A field of an
// unexpected type is left empty: formats drift, and the rest is still of use.
func decode(line []byte, v any) bool {
	err := json.Unmarshal(line, v)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}
