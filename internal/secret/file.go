package secret

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// files are those that credentials have been learnt from.
var files struct {
	sync.Mutex
	content  map[string]string // as last read, by path
	followed []string
}

// LearnFile takes in the credentials in a file of settings, such as a .env or a login.
// A file that cannot be read is one that a session cannot read either.
func LearnFile(path string) {
	content := readSmall(path)
	files.Lock()
	defer files.Unlock()
	if content == files.content[path] {
		return
	}
	if files.content == nil {
		files.content = map[string]string{}
	}
	files.content[path] = content
	remember(inFile(filepath.Base(path), content))
}

// Follow is LearnFile for a file that changes, as a login does when its token is refreshed.
// A Stream reads it again before each write.
func Follow(path string) {
	LearnFile(path)
	files.Lock()
	defer files.Unlock()
	if !slices.Contains(files.followed, path) {
		files.followed = append(files.followed, path)
	}
}

// Refresh reads the followed files again.
func Refresh() {
	files.Lock()
	followed := files.followed
	files.Unlock()
	for _, path := range followed {
		LearnFile(path)
	}
}

// readSmall is "" for anything but a small text file. An agent may have put a pipe there.
func readSmall(path string) string {
	const largest = 256 << 10
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(file, largest)) // what was read is still worth learning
	if slices.Contains(data, 0) {
		return ""
	}
	return string(data)
}

func inFile(name, content string) []credential {
	found := within(name, inSettings(content))
	if strings.Contains(content, privateKeyHeader) {
		found = append(found, keysIn(name, content)...)
	}
	// Such as Rails's master.key.
	if bare := strings.TrimSpace(content); !strings.ContainsAny(strings.TrimRight(bare, "="), " \n=:") {
		found = append(found, inValue(name, bare)...)
	}
	// A project's settings are full of its own words, which plans and summaries need.
	return slices.DeleteFunc(found, func(c credential) bool { return c.doubtful })
}

// inSettings reads JSON, or else lines that each give a name its value, as in .env, INI, TOML and YAML files.
func inSettings(text string) (found []credential) {
	var parsed any
	if json.Unmarshal([]byte(text), &parsed) == nil {
		return inJSON("", parsed)
	}
	for line := range strings.Lines(text) {
		if name, value := parseSetting(line); value != "" && !isExpression(value) {
			found = append(found, inValue(name, value)...)
		}
	}
	return found
}

func inJSON(name string, value any) (found []credential) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			found = append(found, inJSON(key, member)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, inJSON(name, item)...)
		}
	case string:
		if name == "access" || name == "refresh" { // as OpenCode calls them
			name += " token"
		}
		if !isExpression(value) {
			found = inValue(name, value)
		}
	}
	return found
}

// parseSetting reads a line such as `export NAME="value" # why` or `name: value`. It gives no value for code.
func parseSetting(line string) (name, value string) {
	line = strings.TrimPrefix(strings.TrimLeft(line, "#; \t"), "export ")
	name, value, _ = strings.Cut(line, "=")
	if before, after, found := strings.Cut(line, ": "); found && len(before) < len(name) {
		name, value = before, after
	}
	name = name[strings.LastIndexByte(name, ':')+1:] // .npmrc puts a registry first
	name, value = strings.Trim(name, ` "'`), strings.TrimSpace(value)
	if strings.Contains(name, " ") {
		return "", ""
	}
	for _, quote := range []string{`"`, `'`} {
		if rest, isQuoted := strings.CutPrefix(value, quote); isQuoted {
			value, _, _ = strings.Cut(rest, quote)
			return name, value
		}
	}
	value, _, _ = strings.Cut(value, " #")
	if strings.ContainsAny(value, "([") && strings.ContainsAny(value[len(value)-1:], ")],;") {
		return "", ""
	}
	return name, strings.TrimSpace(value)
}
