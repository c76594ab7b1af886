// Package prompt holds what each kind of session is told: one text/template
// per kind, in kinds/KIND.md. A project overrides one by keeping
// its own in .autobuild/prompts/KIND.md.
//
// Templates may call line (one short line), fence (a code block that its text
// cannot close) and join.
//
// It is not part of autobuild's library: its names may change in any release.
package prompt

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

// Dir holds a project's own prompts.
const Dir = ".autobuild/prompts"

// SizeLimit is the most bytes that a prompt may have.
const SizeLimit = 256 << 10

//go:embed kinds/*.md
var builtIn embed.FS

// Prompt is the template of one kind of session.
type Prompt struct {
	Kind, Text string
	// Path is the project's file, from the top of its checkout. It is "" for the built-in prompt.
	Path string
}

// Kinds lists the kinds of session, in order.
func Kinds() (kinds []string) {
	entries, _ := builtIn.ReadDir("kinds") // it is embedded
	for _, e := range entries {
		kinds = append(kinds, strings.TrimSuffix(e.Name(), ".md"))
	}
	return kinds
}

// BuiltIn is the prompt that the binary holds.
func BuiltIn(kind string) (Prompt, error) {
	data, err := builtIn.ReadFile("kinds/" + kind + ".md")
	if err != nil {
		kinds := strings.Join(Kinds(), ", ")
		return Prompt{}, fmt.Errorf("no kind of session is called %q; the kinds are %s", kind, kinds)
	}
	return Prompt{Kind: kind, Text: string(data)}, nil
}

// Load is the prompt in force for the checkout at root.
func Load(root, kind string) (Prompt, error) {
	p, err := BuiltIn(kind)
	if err != nil || root == "" {
		return p, err
	}
	path := Dir + "/" + kind + ".md"
	if _, err := os.Stat(filepath.Join(root, path)); errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	return Read(kind, root, path)
}

// Read is the prompt in a file, whose path starts at root.
func Read(kind, root, path string) (Prompt, error) {
	p := Prompt{Kind: kind, Path: path}
	file := filepath.Join(root, path)
	info, err := os.Stat(file) // if this fails, so does reading, with the better message
	if err == nil && (!info.Mode().IsRegular() || info.Size() > SizeLimit) {
		return p, fmt.Errorf("%s: a prompt must be a file of at most %d KiB", path, SizeLimit>>10)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return p, err
	}
	decoded, bad := keyval.Decode(data)
	p.Text = keyval.Unix(decoded)
	if bad != nil {
		return p, fmt.Errorf("%s:%d: %s; %s", path, bad.Line, bad.Message, bad.Fix)
	}
	if strings.TrimSpace(p.Text) == "" {
		return p, fmt.Errorf("%s is empty; write the prompt, or delete the file to use the built-in one", path)
	}
	return p, nil
}

// Render fills in the prompt in force for the checkout at root.
func Render(root, kind string, data any, funcs ...template.FuncMap) (string, error) {
	p, err := Load(root, kind)
	if err != nil {
		return "", err
	}
	return p.Render(data, funcs...)
}

// Render fills in the prompt. funcs add to what it may call.
func (p Prompt) Render(data any, funcs ...template.FuncMap) (string, error) {
	name := cmp.Or(p.Path, p.Kind+".md")
	t := template.New(name).Option("missingkey=error").Funcs(template.FuncMap{
		"line":  func(s string) string { return text.Head(text.Line(s), 600) },
		"fence": Fence,
		"join":  strings.Join,
	})
	for _, more := range funcs {
		t.Funcs(more)
	}
	var b strings.Builder
	_, err := t.Parse(p.Text)
	if err == nil {
		err = t.Execute(&b, data)
	}
	if err != nil && p.Path != "" {
		problem := strings.TrimPrefix(err.Error(), "template: ") // it then starts with the file and the line
		return "", fmt.Errorf("%s; fix the file, or delete it to use the built-in prompt", problem)
	}
	return b.String(), err
}

// Fence puts s in a Markdown code block that nothing in s can close.
func Fence(s string) string {
	fence := "```"
	for strings.Contains(s, fence) {
		fence += fence
	}
	return fence + "\n" + strings.TrimRight(s, "\n") + "\n" + fence
}
