package importer

import (
	"slices"
	"strings"
	"unicode"
)

// This file judges an item by its English words. A wrong yes only makes it a step of its neighbour.

const (
	changeVerbs = `add|create|write|implement|adjust|modify|update|edit|remove|delete|replace|rename|move|refactor|` +
		`extract|configure|set up|define|document|wire|integrate|extend|migrate|generate|install|convert|touch`
	checkNouns = `tests?|specs?|suites?|lint\w*|build|checks?|type-?check\w*|type check\w*|pytest|vitest|jest|rspec|` +
		`vet|mypy|tsc|clippy|eslint|ruff|ci|validation|validate|verification|quickstart|coverage|probes`
	stageWords = `final|full|manual|automated|local|overall|end-to-end|e2e|build|regression|smoke|sanity|and|&|` +
		`verification|validation|integration|testing|tests?|checks?|review|qa|commit|pass`
)

var (
	decoration = lazy(`^(?:[^\pL\d\x60\[]|\[[^\]]?\])+`)
	numbering  = lazy(`(?i)^(?:(?:step|task) ?\d[\w.]*[:.)]?|\d[\d.]*[a-z]?[:.)]?|\[[^\]]{1,12}\]|[—–-]|` +
		`(?:backend|frontend|tests?|qa):) +`)
	changeVerb = lazy(`(?i)^(?:` + changeVerbs + `|build|fix|make)\b`)
	changeLine = lazy(`(?im)^[\s*+\d.)-]*(?:\[.\] )?\**(?:step \d+\W+)?` +
		`(?:` + changeVerbs + `):?\**:? [^\n]*`)
	thenChanges   = lazy(`(?i)(?:\band|\bthen|[,;+&]) (?:` + changeVerbs + `) [\w\x60]`)
	lastStage     = lazy(`(?i)^(?:(?:` + stageWords + `|wrap.up|clean.?up|finish|finali[sz]e|validate|verify) ?)+$`)
	startsWithBox = lazy(`^.*\n\s*[-*+] \[`)
	automates     = lazy(`(?i)\b(?:in parallel|(?:in|on|from) (?:ci|github actions|docker)|` +
		`on (?:every|each|push|pull)|nightly|automatically|faster)\b`)

	checkWording = lazy(`(?i)` + strings.Join([]string{
		`^(?:(?:(?:` + stageWords + `|lint|verify) ?)+: )?` + // Build check: run ...
			`(?:re-?)?(?:run|execute)\b.*\b(?:` + checkNouns + `|verify|confirm|pass(?:es)?|fails?)\b`,
		`^(?:ensure|make sure|check|validate|verify|confirm)\b.*\b(?:` + checkNouns + `|everything|it|they|` +
			`project|code)\b.*\b(?:pass\w*|fails?|green|succeeds?|clean|works|builds|compiles)\b`,
		`^(?:verify|confirm) (?:that|all|no|every|each|it|the (?:fix|changes?|build|results?|output))\b`,
		`^(?:verify|confirm)\b.*\b(?:` + checkNouns + `|is|are|has|have|still|works?|pass(?:es)?|fails?|succeeds?|` +
			`compiles?|builds|returns?|shows?|loads?|renders?|match(?:es)?|exists?|correctly|manually|criteria)\b`,
		`^(?:verify\b.*\x60|(?:verify|validate|test)\b.*\b(?:end-to-end|quickstart))|^validate with \x60`,
		`^(?:ensure|check) (?:there are )?no \S+ (?:errors|warnings)|^(?:ensure|check) (?:no|for) regressions`,
		`^(?:lint|type-?check|run it|review (?:the |your )?(?:changes|diff)|check the (?:output|results?))\W*$`,
		`^(?:see|watch) (?:it|them|the tests?) (?:fail|pass)`,
		`^(?:all |the |existing )*(?:` + checkNouns + `) (?:still )?(?:pass(?:es)?|(?:is|are) green|succeeds)\b`,
		`^(?:git )?(?:commit|push)(?:(?: and| &|,| the| all| your| final| commit| push| changes?| work| it| code|` +
			` everything| branch| to \S+)*\W*$|:| with | -| \(| ["'\x60])`,
		`^(?:open|create|submit) (?:an? |the )?(?:pr|pull request)\W*$`,
		`^(?:final )?(?:phase \d+ )?checkpoint(?: \d+)?(?:\W*$| ?[:—–-] )`,
		`^(?:manual|visual)(?:ly)? (?:\S+ )?(?:test|testing|verif\w+|check|qa|validat\w+|confirm|review|walkthrough)\b`,
		`^(?:smoke[ -]test\b|test (?:it|manual|manually|locally)\b)`,
		`^(?:(?:` + stageWords + `) )*(?:verify|verification|smoke tests?)(?: (?:` + stageWords + `))*\W*$`,
		`^final (?:(?:` + stageWords + `) ?)+\W*$`,
		`^\x60?(?:(?:npm|pnpm|yarn|bun)(?: run)?|go|cargo|make) (?:test|lint|check|vet|build)(?: [-./]\S*)*\x60?$`,
	}, "|"))

	testWording = lazy(`(?i)^(?:red\b\W+|tdd\W+)?(?:(?:write|add|create|implement|extend|update) (?:\S+ ){0,5}?` +
		`|(?:(?:unit|contract|integration|e2e|component|failing|property|api|acceptance) )+)(?:tests?|specs?)\b` +
		`|^tests? for\b|^red ?[:—–-]`)
	testAndMore = lazy(`(?i)\b(?:and|with|plus|for|in|to|that|so|which|when|from|of|on) ` +
		`(?:\S+ ){0,2}(?:tests?|specs?)$`)
	testTooling = lazy(`(?i)^\W*(?:runner|framework|infra|setup|config|fixture|helper|util|data|director|env|harness)`)
	thenMakes   = lazy(`(?i)(?:\band|\bthen|[,;+&]) (?:then )?(?:implement|fix|make (?:it|them) pass)`)
	failsFirst  = lazy(`(?i)\bfailing (?:\S+ ){0,2}(?:tests?|specs?)\b|\btests? first\b|\btdd\b|(?-i:\bRED\b)|\(red\)` +
		`|^red\b|\bfail(?:s|ing)?\W* (?:first|initially|before|until|for now)\b|\bbefore (?:any |the )?implement` +
		`|\b(?:must|should|will|to|that|which|it|they|them|tests?) fails?\W*(?:$|\n|\))|\bexpected:\W*fail`)
	makesPass = lazy(`(?i)\b(?:make|makes|making|get|until|so)\b.*\b(?:pass|passes|passing|green)\b|^green\b`)
)

// plain is a heading or a label without emphasis, and without the emoji or box before it.
func plain(s string) string {
	s = strings.NewReplacer("**", "", "~~", "").Replace(s)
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
	title = action(title)
	lead := testWording().FindString(title)
	alsoCode := testAndMore().MatchString(lead) && !strings.Contains(strings.ToLower(lead), "unit and")
	return lead != "" && !alsoCode && !testTooling().MatchString(title[len(lead):]) && !thenMakes().MatchString(title)
}

// isCheck reports whether the item, done well, would change no file.
func (it *item) isCheck() bool {
	if it.isCriterion && !changeVerb().MatchString(action(it.title)) {
		return true
	}
	stepsOnlyCheck := len(it.steps) > 0 && !slices.ContainsFunc(it.steps, mayChange)
	title := action(it.title)
	isJustSteps := it.isHeading && startsWithBox().MatchString(it.text) && !changeVerb().MatchString(title)
	stepsDecide := isJustSteps || lastStage().MatchString(title)
	if !onlyChecks(title) && (!stepsDecide || !stepsOnlyCheck) {
		return false
	}
	return !slices.ContainsFunc(it.changes(), mayChange)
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
	if !onlyTests(it.title) {
		hasTest := it.isHeading && slices.ContainsFunc(it.steps, onlyTests)
		return hasTest && !slices.ContainsFunc(it.steps, mayChangeCode) && it.saysItFails()
	}
	return !slices.ContainsFunc(it.steps, func(step string) bool {
		return mayChangeCode(step) && (makesPass().MatchString(step) || implementHeading().MatchString(step))
	})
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
