package reasons

import (
	"strings"

	"autobuild/backlog"
	"autobuild/internal/text"
)

// request is what a task asks for, as far as its words tell.
type request struct {
	text  string     // in lower case: its title, body and touches, without what it forbids
	words vocabulary // of that text
	stems vocabulary // the starts of those words

	isCosmetic bool // it asks for no change of behaviour
	removes    bool // it asks to take something away, or to rearrange it
}

var (
	forbidding = text.Pattern(`(?im)(\b(do not|don't|must not|never) (touch|chang|modify|edit|alter|add|drop|use|` +
		`stub|remov|delet|skip|disabl)|\bwithout (touching|changing)|\bno (changes? to|new|stubs?)\b|` +
		`^\W*out of scope\W*|\bleave \S+( \S+)? (alone|as|un))(\S|[ \t])*?([.;](\s|$)|$)`)
	forbiddingWords = lazyWords("not don never without no scope leave")

	cosmeticTitle = text.Pattern(`(?i)\b(typos?|misspel\w*|spelling|wording|reword|grammar|docstrings?|reformat)\b|` +
		`^(docs?|style)(\(.*\))?:|^document (the|how|what|a)\b|` +
		`^(update|fix|improve|clarify|tidy|correct|expand|write|polish|bump) (up )?(the |a )?` +
		`(readme|docs|documentation|changelog|copyright|comments? (in|on|about)|whitespace|indentation)\b`)
	secondRequest = text.Pattern(`(?i)(\band|[,;&]) (also )?(add|fix|make|implement|remove|change|support|use)\b`)

	removingWords = lazyWords(`remove removal delete drop retire deprecate revert replace rewrite refactor simplify
		move extract split merge consolidate unused dead obsolete cleanup clean`)
)

func readRequest(task *backlog.Task, body string) request {
	if forbiddingWords().isIn(body) {
		body = forbidding().ReplaceAllString(body, " ")
	}
	all := task.Title + "\n" + body + "\n" + strings.Join(task.Touches, "\n")
	r := request{text: strings.ToLower(all), words: vocabularyOf(all), stems: vocabulary{}}
	for word := range r.words {
		r.stems[stem(word)] = true
	}
	r.isCosmetic = cosmeticTitle().MatchString(task.Title) && !secondRequest().MatchString(task.Title)
	r.removes = removingWords().isIn(task.Title)
	return r
}

// stem lets "parser" meet "parsing".
func stem(word string) string { return word[:min(len(word), 4)] }

// mentions reports whether the task has any of some words. A task about wording asks for nothing by naming it.
func (r request) mentions(list string) bool { return !r.isCosmetic && r.words.isIn(list) }

// names reports whether the task spells out a name.
func (r request) names(name string) bool {
	return len(name) > 2 && strings.Contains(r.text, strings.ToLower(name))
}

// asksByName is names, for a task that may change behaviour.
func (r request) asksByName(name string) bool { return !r.isCosmetic && r.names(name) }

// commonWords say nothing of what a task or a file is about.
var commonWords = lazyWords(`the and for with that this from not are when should must can all new add fix use make
	into out has have get set return def func function class import const var let self true false none null nil else
	src lib app pkg internal main index test file code string int error err task work update change`)

// shares reports whether some text has a telling word of the task's.
func (r request) shares(s string) bool {
	for word := range words(s) {
		if len(word) > 2 && r.stems[stem(word)] && !commonWords()[word] {
			return true
		}
	}
	return false
}
