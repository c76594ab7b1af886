package testfiles

import (
	"strings"
)

// command is a simple command of a shell script. A subshell's parentheses are commands of one word.
type command struct {
	words        []string // without their quotes; a here-document is one more word
	substituted  []string // the texts of $(...), <(...) and `...`
	input        string   // the file after <
	isRedirected bool     // its output goes to a file
	end          string   // "&&", "||", "|" or ";"
}

// These stand in a word for the output of a command: the script's own folder, and anything else.
const ownFolder, unknownOutput = "${0}", "${_}"

// splitter cuts shell text into commands. It accepts any text, since it is also given words that may be no command.
type splitter struct {
	text     string
	at       int
	commands []command
	current  command
	word     []byte
	isInWord bool
	redirect string // the operator to which the next word belongs
	hereEnd  string // the line that ends a pending here-document
	hereUser int    // the index of the command that reads it
	depth    int    // of subshells
}

func splitCommands(text string) []command {
	s := splitter{text: text}
	for s.at < len(text) {
		s.next()
	}
	s.endCommand(";")
	return s.commands
}

// take skips the first of the marks that comes next, and returns it.
func (s *splitter) take(marks ...string) string {
	for _, mark := range marks {
		if strings.HasPrefix(s.text[s.at:], mark) {
			s.at += len(mark)
			return mark
		}
	}
	return ""
}

func (s *splitter) next() {
	if s.takeExpansion() {
		return
	}
	mark := s.take("&&", "||", "<<<", "<<-", "<<", ">>", ">&", "&>", "()",
		" ", "\t", "\n", ";", "&", "|", "(", ")", "<", ">", "'", `"`)
	switch mark {
	case "":
		s.takePlain()
	case " ", "\t", "<<<":
		s.endWord()
	case "()":
		s.word, s.isInWord, s.current = nil, false, command{} // the name of a function that is being defined
	case "&&", "||", "|":
		s.endCommand(mark)
	case ";", "&":
		s.endCommand(";")
	case "\n":
		s.endCommand(";")
		s.takeHereDocument()
	case "(", ")":
		s.parenthesis(mark)
	case "'", `"`:
		s.takeQuoted(mark)
	default:
		s.startRedirect(mark)
	}
}

func (s *splitter) add(text string) { s.word, s.isInWord = append(s.word, text...), true }

func (s *splitter) takePlain() {
	if s.text[s.at] == '#' && !s.isInWord {
		s.at += strings.IndexByte(s.text[s.at:]+"\n", '\n')
		return
	}
	s.add(s.text[s.at : s.at+1])
	s.at++
}

// takeExpansion takes an escape or a substitution, if one comes next.
func (s *splitter) takeExpansion() bool {
	start := s.at
	switch s.take("\\\n", `\`, "$(", "<(", "${", "`") {
	case "":
		return false
	case `\`:
		s.at = min(s.at+1, len(s.text))
		s.add(s.text[start+1 : s.at])
	case "${":
		s.at = after(s.text, s.at, "}")
		s.add(s.text[start:s.at])
	case "$(", "<(":
		s.at = max(s.at, afterGroup(s.text, start+1))
		s.substitute(strings.TrimSuffix(s.text[start+2:s.at], ")"))
	case "`":
		s.at = after(s.text, s.at, "`")
		s.substitute(strings.Trim(s.text[start:s.at], "`"))
	}
	return true
}

func (s *splitter) substitute(text string) {
	s.current.substituted = append(s.current.substituted, text)
	if strings.Contains(text, "dirname") && !strings.Contains(text, "..") {
		s.add(ownFolder)
	} else {
		s.add(unknownOutput)
	}
}

func (s *splitter) takeQuoted(quote string) {
	s.add("")
	if !strings.Contains(s.text[s.at:], quote) {
		return // an apostrophe
	}
	for s.at < len(s.text) && s.take(quote) == "" {
		if quote == "'" || !s.takeExpansion() {
			s.takePlain()
		}
	}
}

func (s *splitter) startRedirect(operator string) {
	switch string(s.word) {
	case "2":
		s.word, s.isInWord, operator = nil, false, ">&"
	case "1":
		s.word, s.isInWord = nil, false
	}
	s.endWord()
	s.redirect = operator
}

func (s *splitter) takeHereDocument() {
	if s.hereEnd == "" || s.hereUser >= len(s.commands) {
		return
	}
	start, end := s.at, s.at
	for s.at < len(s.text) {
		end, s.at = s.at, lineEnd(s.text, s.at)
		if strings.TrimSpace(s.text[end:s.at]) == s.hereEnd {
			break
		}
	}
	user := &s.commands[s.hereUser]
	user.words = append(user.words, s.text[start:end])
	s.hereEnd = ""
}

func (s *splitter) parenthesis(mark string) {
	if mark == ")" && s.depth == 0 {
		s.endWord()
		if len(s.current.words) > 0 && s.current.words[0] != "case" {
			s.current = command{} // a pattern of a case statement
		}
		s.endCommand(";")
		return
	}
	if mark == "(" {
		s.depth++
	} else {
		s.depth--
	}
	s.endCommand(";")
	s.commands = append(s.commands, command{words: []string{mark}, end: ";"})
}

func (s *splitter) endWord() {
	if !s.isInWord {
		return
	}
	word := string(s.word)
	switch s.redirect {
	case "":
		s.current.words = append(s.current.words, word)
	case "<":
		s.current.input = word
	case "<<", "<<-":
		s.hereEnd, s.hereUser = word, len(s.commands)
	case ">", ">>", "&>":
		s.current.isRedirected = word != "/dev/null" && !strings.HasSuffix(word, ".log")
	}
	s.word, s.isInWord, s.redirect = nil, false, ""
}

func (s *splitter) endCommand(end string) {
	s.endWord()
	if len(s.current.words) > 0 {
		s.current.end = end
		s.commands = append(s.commands, s.current)
	} else if end != ";" && len(s.commands) > 0 {
		s.commands[len(s.commands)-1].end = end // it follows a parenthesis
	}
	s.current = command{}
}
