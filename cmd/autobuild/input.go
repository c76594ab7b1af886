package main

import (
	"fmt"
	"io"
	"os"

	"autobuild/internal/keyval"
	"autobuild/internal/workspace"
)

// promptArgument is the prompt as it was typed, or stdin if that is "-".
func (a *app) promptArgument(typed string) (string, error) {
	if typed != "-" {
		return typed, nil
	}
	prompt, err := readText("-", a.ui.In)
	if err != nil {
		return "", workspace.Refuse("%w", err)
	}
	return prompt, nil
}

// readText reads text for an agent from a file, or from stdin if the name is "-".
func readText(name string, stdin io.Reader) (string, error) {
	if name == "-" {
		return decodeText("stdin", stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return decodeText(name, file)
}

func decodeText(name string, from io.Reader) (string, error) {
	const limit = 10 << 20 // no agent takes more
	data, err := io.ReadAll(io.LimitReader(from, limit+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("%s is larger than 10 MB: name the file in a shorter prompt, for the agent to read", name)
	}
	content, bad := keyval.Decode(data)
	if bad != nil {
		return "", fmt.Errorf("%s:%d: this is not Unicode text: save it as UTF-8", name, bad.Line)
	}
	return content, nil
}
