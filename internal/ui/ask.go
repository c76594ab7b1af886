package ui

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"autobuild/internal/text"
)

// Ask puts a question to the person at the terminal, and returns one line. It is "" if ctx ends first.
func (u *UI) Ask(ctx context.Context, from, question string) string {
	if from != "" {
		question = from + " asks: " + question
	}
	_, _ = fmt.Fprint(u.Err, "\n"+u.errColour.paint(bold, text.Plain(question))+"\nYour answer, or nothing to answer later: ")
	answer := make(chan string, 1)
	go func() {
		var line []byte
		for b := make([]byte, 1); ; line = append(line, b[0]) { // unbuffered, to leave the next answer unread
			if n, _ := u.In.Read(b); n == 0 || b[0] == '\n' {
				answer <- string(line)
				return
			}
		}
	}()
	select {
	case line := <-answer:
		return line
	case <-ctx.Done():
		return ""
	}
}

// Confirm asks a question, and reports whether the answer was yes.
func (u *UI) Confirm(question string) bool {
	_, _ = fmt.Fprint(u.Err, text.Plain(question)+" [y/N] ")
	answer, err := bufio.NewReader(u.In).ReadString('\n')
	if err != nil {
		u.progress("")
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
