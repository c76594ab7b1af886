package protected

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/shlex"
	"gopkg.in/yaml.v3"
)

// This file reads shell text, well enough to tell which files it starts.

var (
	// preludes stand before a program.
	preludes = strings.Fields(`if then elif else while until do ! { exec env command time timeout nice nohup sudo xargs
		npx bunx uv poetry pipenv bundle pnpm yarn go deno bun run`)
	// interpreters run the file that they are given.
	interpreters = strings.Fields(`source sh bash dash zsh ksh fish pwsh python pypy node tsx ts-node ruby perl php lua
		Rscript osascript`)
	// sourcers have the shell read a file as code, whatever its name. The last two are direnv's.
	sourcers = strings.Fields(`. source source_env source_env_if_exists`)
	// scriptEndings are those of files that are programs, whatever their mode.
	scriptEndings = strings.Fields(`.sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .lua .go .awk .sed .jq`)

	// unknownFolder matches the start of a path that the shell works out, such as $(dirname "$0")/ or "$ROOT"/.
	unknownFolder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(\\$\\([^()]*\\)|`[^`]*`|\\$\\{[^}]*\\}|\\$\\w+)(\"?)/")
	})
	comment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(^|\s)#.*$`) })
)

// simpleCommands cuts shell text into commands, and those into words. A folder that the shell works out becomes ".".
func simpleCommands(text string) (commands [][]string) {
	text = comment().ReplaceAllString(text, "")
	text = strings.ReplaceAll(text, "\\\n", " ")
	text = unknownFolder().ReplaceAllString(text, ".$2/")
	ends := func(r rune) bool { return strings.ContainsRune("\n;&|()`", r) }
	for part := range strings.FieldsFuncSeq(text, ends) {
		words, err := shlex.Split(part)
		if err != nil { // the cut was inside quotes
			words = strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(part))
		}
		commands = append(commands, words)
	}
	return commands
}

// started lists the programs and scripts that shell text starts, as it names them.
func started(text string) (names []string) {
	for _, words := range simpleCommands(text) {
		names = append(names, startedBy(words)...)
	}
	return names
}

func startedBy(words []string) (names []string) {
	for _, word := range words {
		_, value, assigns := strings.Cut(word, "=")
		switch {
		case assigns:
			if hasScriptEnding(value) {
				names = append(names, value)
			}
		case isOption(word) || slices.Contains(preludes, word):
		case isInterpreter(word):
			names = append(names, word)
		case strings.Contains(word, " "): // a path with a space, or a command in quotes
			return slices.Concat(names, []string{word}, started(word))
		default:
			return append(names, word)
		}
	}
	return names
}

// sourced lists the files that shell text reads as code.
func sourced(text string) (names []string) {
	for _, words := range simpleCommands(text) {
		words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(preludes, word) })
		if len(words) > 1 && slices.Contains(sourcers, words[0]) {
			names = append(names, words[1])
		}
	}
	return names
}

// isOption also holds for a number, which may be an option's value.
func isOption(word string) bool {
	return strings.HasPrefix(word, "-") || strings.Trim(word, "0123456789") == ""
}

// isInterpreter ignores a program's folder and version: /usr/bin/python3.12 is python.
func isInterpreter(word string) bool {
	return word == "." || slices.Contains(interpreters, strings.TrimRight(path.Base(word), "0123456789."))
}

func hasScriptEnding(name string) bool { return slices.Contains(scriptEndings, path.Ext(name)) }

// mentionedScripts lists the words of a text in any language that look like the names of scripts.
func mentionedScripts(text string) []string {
	text = unknownFolder().ReplaceAllString(comment().ReplaceAllString(text, ""), "./")
	parts := func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()[]`'\",=<>", r) }
	return slices.DeleteFunc(strings.FieldsFunc(text, parts), func(word string) bool { return !hasScriptEnding(word) })
}

// commandsInYAML joins the commands in the settings of pre-commit, lefthook or an agent. JSON is YAML too.
func commandsInYAML(text string) string {
	var commands []string
	var visit func(node *yaml.Node)
	visit = func(node *yaml.Node) {
		for i, inner := range node.Content {
			isValue := node.Kind == yaml.MappingNode && i%2 == 1
			if isValue && slices.Contains([]string{"entry", "run", "command"}, node.Content[i-1].Value) {
				commands = append(commands, inner.Value)
			}
			visit(inner)
		}
	}
	var document yaml.Node
	_ = yaml.Unmarshal([]byte(text), &document) // settings that cannot be read run nothing
	visit(&document)
	return strings.Join(commands, "\n")
}
