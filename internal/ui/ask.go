package ui

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"autobuild/internal/text"
)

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

// Ask puts a question to the person at the terminal, and returns one line. It is "" if ctx ends first.
func (u *UI) Ask(ctx context.Context, from, question string) string {
	if from != "" {
		question = from + " asks: " + question
	}
	question = u.errColour.paint(bold, text.Plain(question))
	_, _ = fmt.Fprintf(u.Err, "\n%s\nYour answer, or nothing to answer later: ", question)
	return u.awaitLine(ctx)
}

// awaitLine returns the next line that is typed, or "" if ctx ends first.
func (u *UI) awaitLine(ctx context.Context) string {
	answer := make(chan string, 1)
	go func() { answer <- readLine(u.In) }()
	select {
	case line := <-answer:
		return line
	case <-ctx.Done():
		return ""
	}
}

// readLine reads a byte at a time, to leave the next answer unread.
func readLine(in io.Reader) string {
	var line []byte
	next := make([]byte, 1)
	for {
		n, _ := in.Read(next) // an error ends the line, as the end of the input does
		if n == 0 || next[0] == '\n' {
			return string(line)
		}
		line = append(line, next[0])
	}
}
