package importer

import (
	"slices"
	"strings"
	"unicode"
)

// This file judges an item by its English words. A wrong yes only makes it a step of its neighbour.

const (
	changeVerbs = `add|create|write|implement|adjust|modify|update|edit|remove|delete|replace|rename|move|refactor|` +
		`extract|configure|set up|define|document|wire|integrate|extend|migrate|generate|install|convert|touch|` +
		`reject|compute|parse|handle|expose|introduce|enforce|persist`
	checkNouns = `tests?|specs?|suites?|lint\w*|build|checks?|type-?check\w*|type check\w*|pytest|vitest|jest|rspec|` +
		`vet|mypy|tsc|clippy|eslint|ruff|ci|validation|validate|verification|quickstart|coverage|probes`
	stageWords = `final|full|manual|automated|local|overall|end-to-end|e2e|build|regression|smoke|sanity|and|&|` +
		`verification|validation|integration|testing|tests?|checks?|review|qa|commit|pass`
	bareChecks = `lint|type-?check|test|stage|commit|(?:code |self.)?review|sanity check|qa(?: pass)?`
)

var (
	decoration = lazy(`^(?:[^\pL\d\x60\[]|\[[^\]]?\])+`)
	numbering  = lazy(`(?i)^(?:(?:step|task) ?\d[\w.]*[:.)]?|\d[\d.]*[a-z]?[:.)]?|\[[^\]]{1,12}\]|[—–-]|` +
		`(?:backend|frontend|tests?|qa):) +`)
	changeVerb = lazy(`(?i)^(?:` + changeVerbs + `|build|fix|make)\b`)
	changeLine = lazy(`(?im)^[\s*+\d.)-]*(?:\[.\] )?\**(?:step \d+\W+)?` +
		`(?:` + changeVerbs + `):?\**:? [^\n]*`)
	tickedChange  = lazy(`(?i)\[x\] \W*(?:step \d+\W+|\d[\d.]* )?(?:` + changeVerbs + `)\b`)
	thenChanges   = lazy(`(?i)(?:\band|\bthen|[,;+&]) (?:` + changeVerbs + `) [\w\x60]`)
	lastStage     = lazy(`(?i)^(?:(?:` + stageWords + `|wrap.up|clean.?up|finish|finali[sz]e|validate|verify) ?)+$`)
	startsWithBox = lazy(`^.*\n\s*[-*+] \[`)
	// automates is in a title that only sounds like a check, since it asks the product or its tools to make one.
	automates = lazy(`(?i)\b(?:in parallel|(?:in|on|from) (?:ci|github actions|docker)|in a sandbox|` +
		`on (?:every|each|push|pull|incoming)|every (?:\d+ )?(?:second|minute|hour|day|night)s?|nightly|` +
		`automatically|faster|as an? \S+ hook|before (?:process|sav|stor|accept|send|delet|serv)ing|` +
		`(?:background|credit|fraud) checks?|smoke[ -]test (?:script|harness)|regression testing with)\b` +
		`|^(?:run|execute)\b.*\b(?:on|at) (?:form )?(?:start-?up|boot|upload|save|submit|sign-?up|log-?in)s?\W*$`)

	checkWording = lazy(`(?i)` + strings.Join([]string{
		// Run the tests; Build check: run the linter
		`^(?:(?:(?:` + stageWords + `|lint|verify) ?)+: )?(?:re-?)?(?:run|execute)\b.*\b(?:` + checkNouns +
			`|verify|confirm|pass(?:es)?|fails?|green|gofmt|formatter|pre-commit)\b`,
		`^(?:re-?)?run (?:it|them|everything|\x60?make\x60?)(?: again| once more)?\W*$`,
		// Make sure the build passes; Verify that ...; Confirm the page loads
		`^(?:ensure|make sure|check|validate|verify|confirm)\b.*\b(?:` + checkNouns + `|everything|it|they|` +
			`project|code)\b.*\b(?:pass\w*|fails?|green|succeeds?|clean|works|builds|compiles)\b`,
		`^(?:verify|confirm) (?:that|all|no|every|each|it|in|the (?:fix|changes?|build|results?|output))\b`,
		`^(?:verify|confirm)\b.*\b(?:` + checkNouns + `|is|are|has|have|still|works?|pass(?:es)?|fails?|succeeds?|` +
			`compiles?|builds|returns?|shows?|loads?|renders?|match(?:es)?|exists?|correctly|manually|criteria)\b`,
		`^(?:verify\b.*\x60|(?:verify|validate|test)\b.*\b(?:end-to-end|quickstart))|^validate with \x60`,
		`^(?:ensure|check|make sure) (?:there are )?(?:no \S+ (?:errors|warnings)|(?:no|for) regressions|nothing)\b`,
		// Lint and commit; Test everything; Code review
		`^(?:(?:` + bareChecks + `)(?:,| and| &| then)* ?)+\W*$`,
		`^(?:(?:double.)?check|review|test|build|validate) (?:the |your )?` +
			`(?:changes|diff|output|results?|feature|fix|project|build|everything)\W*$`,
		// See it fail; All tests must pass
		`^(?:see|watch) (?:it|them|the tests?) (?:fail|pass)|^wait for ci\b`,
		`^(?:(?:all|the|existing|new|unit|integration|e2e|go|npm) )*(?:` + checkNouns + `) (?:still |should |must )*` +
			`(?:pass(?:es)?|(?:is|are|be) green|succeeds?)\b`,
		// Commit your work; git commit -m "..."; Open a PR
		`^(?:git )?(?:commit|push)(?: and| &|,| the| all| your| final| commit| push| changes?| work| it| code|` +
			` everything| branch| to \S+)*(?:\W*$| with | -| \(| ["'\x60])|^commit:`,
		`^(?:open|create|submit) (?:an? |the )?(?:pr|pull request)\W*$`,
		// Checkpoint 2; Manual test: log in; Final verification
		`^(?:final )?(?:phase \d+ )?checkpoint(?: \d+)?(?:\W*$| ?[:—–-] )`,
		`^(?:manual|visual)(?:ly)? (?:\S+ )?(?:test|testing|verif\w+|check|qa|validat\w+|confirm|walkthrough)\b`,
		`^(?:manual|visual)(?:ly)? (?:\S+ )?review(?:\W*$|:| of | the )`,
		`^(?:smoke[ -]test|test (?:it|manual|manually|locally)|try it)\b`,
		`^(?:(?:` + stageWords + `) )*(?:verify|verification|smoke tests?)(?: (?:` + stageWords + `))*\W*$`,
		`^final (?:(?:` + stageWords + `) ?)+\W*$`,
		// A bare command: npm run lint; pytest -q tests/a.py
		`^\x60?(?:(?:(?:npm|pnpm|yarn|bun)(?: run)?|go|cargo|make) (?:test|lint|check|vet|build)|pytest|mypy|tsc)` +
			`(?: (?:[-.]|\w*/)\S*)*\x60?$`,
	}, "|"))

	testWording = lazy(`(?i)^(?:red\b\W+|tdd\W+)?(?:(?:write|add|create|implement|extend|update|define|draft) ` +
		`(?:\S+ ){0,5}?|(?:(?:unit|contract|integration|e2e|component|failing|property|api|acceptance) )+)` +
		`(?:tests?|specs?|test_\w+)\b|^(?:tdd\W+)?tests? (?:for|that)\b|^red ?[:—–-]` +
		`|^(?:reproduce|cover)\b.*\btests?\b`)
	testLabel = lazy(`(?i)^(?:\d\S* )?tests?: `)
	// testAndMore is "Add a cart with tests", which asks for code too.
	testAndMore = lazy(`(?i)^(?:write|add|create|implement|extend|update|define|draft)\b.*` +
		`\b(?:and|with|plus|for|in|to|that|so|which|when|from|of|on) (?:\S+ ){0,2}(?:tests?|specs?|test_\w+)$`)
	// notATest is what follows "test" in "Add a test runner".
	notATest = lazy(`(?i)^\W*(?:runner|framework|infra|setup|config|fixture|helper|util|data|director|env|harness|` +
		`endpoint|mode\b|support)`)
	thenMakes  = lazy(`(?i)(?:\band|\bthen|[,;+&]) (?:then )?(?:implement|fix|make (?:it|them) pass)`)
	failsFirst = lazy(`(?i)\bfailing (?:\S+ ){0,2}(?:tests?|specs?)\b|\btests? first\b|\btdd\b|(?-i:\bRED\b)|\(red\)` +
		`|^red\b|\bfail(?:s|ing)?\W* (?:first|initially|before|until|for now)\b|\bbefore (?:any |the )?implement` +
		`|\b(?:must|should|will|to|that|which|it|they|them|tests?) fails?\W*(?:$|\n|\))|\bexpected:\W*fail`)
	failsUntil = lazy(`(?i)\btests?\b.*\b(?:fail\w*|red) until\b`)
	makesPass  = lazy(`(?i)\b(?:make|makes|making|get|until|so)\b.*\b(?:pass|passes|passing|green)\b|^green\b`)
)

// plain is a heading or a label without emphasis, and without the emoji or box before it.
func plain(s string) string {
	s = strings.NewReplacer("**", "", "~~", "").Replace(s)
	if strings.HasPrefix(s, "_") || strings.HasPrefix(s, "*") {
		s = strings.TrimSuffix(s, s[:1])
	}
	return strings.TrimSpace(decoration().ReplaceAllString(s, ""))
}

// action is a title from its first real word on.
func action(title string) string {
	title = plain(title)
	for numbering().MatchString(title) {
		title = plain(numbering().ReplaceAllString(title, ""))
	}
	return title
}

// onlyChecks reports whether a title asks for no change: "Run the tests", "Commit".
func onlyChecks(title string) bool {
	title = action(title)
	return checkWording().MatchString(title) && !thenChanges().MatchString(title) && !automates().MatchString(title)
}

// onlyTests reports whether a title asks for tests, and not for what they test.
func onlyTests(title string) bool {
	if testLabel().MatchString(plain(title)) {
		return true
	}
	title = action(title)
	lead := testWording().FindString(title)
	alsoCode := testAndMore().MatchString(lead) && !strings.Contains(strings.ToLower(lead), "unit and")
	return lead != "" && !alsoCode && !notATest().MatchString(title[len(lead):]) && !thenMakes().MatchString(title)
}

// isCheck reports whether the item, done well, would change no file.
func (it *item) isCheck() bool {
	if it.isCriterion && !changeVerb().MatchString(action(it.title)) {
		return true
	}
	stepsOnlyCheck := len(it.steps) > 0 && !slices.ContainsFunc(it.steps, mayChange)
	if stepsOnlyCheck && tickedChange().MatchString(it.text) { // its work is behind it
		return true
	}
	soundsSo := onlyChecks(it.title) || stepsOnlyCheck && it.hasVagueTitle()
	return soundsSo && !slices.ContainsFunc(it.changes(), mayChange)
}

// hasVagueTitle reports whether only the item's steps say what it does, as with "Wrap-up".
func (it *item) hasVagueTitle() bool {
	title := action(it.title)
	isJustSteps := it.isHeading && startsWithBox().MatchString(it.text) && !changeVerb().MatchString(title)
	return isJustSteps || lastStage().MatchString(title)
}

func mayChange(title string) bool { return !onlyChecks(title) }

func mayChangeCode(title string) bool { return !onlyChecks(title) && !onlyTests(title) }

// changes lists the lines of the item's text that ask for a change, such as "- Modify: main.go".
func (it *item) changes() []string {
	return slices.DeleteFunc(changeLine().FindAllString(it.text, -1), func(line string) bool {
		return strings.Contains(strings.ToLower(line), "none")
	})
}

// isTest reports whether the item adds tests and nothing else.
func (it *item) isTest() bool {
	switch {
	case onlyTests(it.title):
		return !slices.ContainsFunc(it.steps, implements)
	case slices.ContainsFunc(it.steps, mayChangeCode):
		return false
	case it.isHeading && slices.ContainsFunc(it.steps, onlyTests):
		return it.saysItFails()
	}
	return failsUntil().MatchString(it.text) && !slices.ContainsFunc(it.changes(), mayChangeCode)
}

func implements(step string) bool {
	return mayChangeCode(step) && (makesPass().MatchString(step) || implementHeading().MatchString(step))
}

// saysItFails reports whether the item says that its test fails at first.
func (it *item) saysItFails() bool {
	return failsFirst().MatchString(action(it.title)) || failsFirst().MatchString(it.text)
}

var commonWords = strings.Fields("add and the for with that from into all new write create implement update test " +
	"spec unit src failing file when use step task method function integration contract backend frontend")

// subjects is the words of a title that say what it is about.
func subjects(title string) map[string]bool {
	var spaced strings.Builder
	last := ' '
	for _, r := range title {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteRune(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	words := map[string]bool{}
	for _, token := range strings.Fields(spaced.String()) {
		name := token[strings.LastIndex(token, "/")+1:] // folders are shared by much that is unrelated
		for _, word := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
			word = strings.TrimSuffix(word, "s")
			if len(word) > 2 && !slices.Contains(commonWords, word) {
				words[word] = true
			}
		}
	}
	return words
}

// likeness counts the subjects that two items share.
func likeness(a, b *item) (shared int) {
	others := subjects(b.title)
	for word := range subjects(a.title) {
		shared += count(others[word])
	}
	return shared
}
