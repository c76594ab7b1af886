package doctor

import "strings"

// firstProgram is the program that a plain shell command starts first, or "" if the command is more than that.
func firstProgram(command string) string {
	for word := range strings.FieldsSeq(command) {
		if strings.ContainsAny(word, "$`'\"\\(){}<>;&|*?!#~") || strings.HasPrefix(word, "PATH=") {
			return ""
		}
		if !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}
