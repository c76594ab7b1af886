package session_test

import (
	"context"
	"fmt"
	"os"
	"time"

	"autobuild/session"
)

// The agent "command" is any program that reads the prompt on stdin, so this example needs no account.
func ExampleExec() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	result, err := session.Exec(context.Background(), session.Options{
		Prompt:        "say hello",
		Agent:         "command",
		Settings:      []string{"agent_cmd=tr a-z A-Z"},
		Dir:           dir,
		TrajectoryDir: dir,
		Timeout:       time.Minute,
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Status, result.FinalText)
	// Output: completed SAY HELLO
}
