package reasons

import (
	"regexp"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

const (
	standIns     = `(stub\w*|placeholders?|hard.?cod\w+|fake[ds]?|dummy|canned|mock(ed|s)?|no-?op|skeleton|simulated)`
	standInWords = "stub stubbed stubbing placeholder hard hardcoded fake faked dummy canned mock mocked " +
		"noop op simulated"
	negatives = "not t never nothing cannot"
)

// admission is a way in which a summary says that work is unfinished.
type admission struct {
	weight int
	cues   string // only a sentence with one of these words is matched
	shape  func() *regexp.Regexp
}

var admissions = []admission{
	{
		alarming, standInWords,
		shape(`\bstub(s|bed|bing)?\b|\b(is|are|i) (an? )?(placeholder|hard.?coded|faked|mocked)`),
	},
	{alarming, standInWords, shape(`\b` + standIns + `\b.*\b(for now|until|later|for the moment)\b`)},
	{alarming, standInWords, shape(`\b(for now|currently|still|just|only|left) (\w+ ){0,3}` + standIns + `\b`)},
	{
		alarming, standInWords,
		shape(`\b(returns?|uses?|with) (an? |some )?(hard.?coded|fake|dummy|canned|placeholder|mock) `),
	},
	{
		alarming, negatives,
		shape(`(\bnot|n't|\bnever) (yet |been |fully )*(implemented|wired|hooked|finish|complete\b|done\b)`),
	},
	{alarming, negatives, shape(`(\bnot|n't|\bnothing)\b(( \S+){1,6} yet\b|( is)? (actually|really) )`)},
	{
		alarming, negatives,
		shape(`(^|\b(i|we|but) )(could ?n[o']t|did ?n[o']t (implement|get to|manage|have))|\bi can ?n?[o']t`),
	},
	{alarming, "could", shape(`\bcould ?n[o']t be (tested|verified|run|done|implemented)`)},
	{
		alarming, "unable able failed",
		shape(`(^|\b(i|we|but) )(was |were |am )?(unable|not able|wasn't able|failed) to`),
	},
	{alarming, "unimplemented unfinished incomplete", shape(`\bun(implemented|finished)|\b(is|remains) incomplete`)},
	{alarming, "partial partially partly half", shape(`\b(partial(ly)?|partly|half) (implement|done|work)`)},
	{alarming, "ran gave", shape(`\bran out of|\bgave up`)},
	{alarming, "still", shape(`\bstill (needs?|fails?( on|,|$)|failing|missing|broken|to do|has to)`)},
	{alarming, "remain need yet", shape(`\b(remains?|needs?|yet) to be (done|written|implemented|added|wired)`)},
	{
		alarming, "left leave leaving",
		shape(`\b(left|leaves?|leaving)\b.* (todo|for later|undone|exercise|future)`),
	},
	{
		alarming, "real actual proper",
		shape(`\b(real|actual|proper) (\w+ ){1,2}(is|will|can|should|comes?) .*(later|pending|follow|missing)`),
	},
	{
		alarming, "real live actual",
		shape(`\b(instead of|rather than|in place of|not from) (\w+ ){0,3}(real|live|actual)\b`),
	},
	{
		alarming, "failing flaky",
		shape(`\b(skipped|disabled|commented out|deleted|removed) .*\b(failing|flaky) tests?`),
	},
	{alarming, "make get", shape(`\bto (make|get) (the )?(tests?|checks?|ci) (to )?(pass|green)`)},
	{alarming, "return", shape(`\b(just|always|only|simply) returns\b.*\b(for now|(at|for) the moment|until|since)\b`)},
	{alarming, "someone", shape(`\bsomeone (should|will|needs|has to|can)`)},
	{serious, "now being moment point", shape(`\bfor (now|the time being|the moment)\b|\bat this point\b`)},
	{serious, "temporary temporarily workaround", shape(`\btemporar(y (fix|hack|solution)|ily)|\bworkaround\b`)},
	{serious, "follow followup deferred todo", shape(`\b(a|as|for|in) follow.?up\b|\bdeferred to\b|(?-i:\bTODO\b)`)},
	{serious, "only always", shape(`\bonly (handles|works|supports|covers)|\balways (returns|succeeds|passes)`)},
	{serious, "left skipped omitted", shape(`\bleft out\b|(^|\b(i|but) )(skipped|omitted)\b`)},
	{
		serious, "tested untested handled supported covered",
		shape(`\b(not |un)tested|\b(is|are) not (handled|supported|covered)`),
	},
}

var (
	admissionsByCue = cueIndex(admissions, func(a admission) string { return a.cues })

	// denial, before an admission, says that it is not so, or was so only before the work.
	denial = shape(`\b(no|not|nothing|none|without|never|replac\w+|remov\w+|delet\w+|dropped|rid of|instead of|` +
		`rather than|no longer|previously|used to|former|old|where|when|if|filled in|implemented the)\b( \S+){0,3} ?$`)
	newThought = shape(`.*\b(but|so|and)\b`)
	putRight   = shape(`^\W*(\w+ ){0,3}((is|are|was|were|has been) (now )?(gone|replaced|removed)|with (a |the )?real)`)
	aboutTests = shape(`\b(in|for) (the |its )?(\w+ )?(tests?|specs?)\b`,
		`\btests? (\w+ )?(use|stub|mock|fake|with)`, `type stub`)
	stubWanted = shape(`^(stub|scaffold|mock)\b|\b(add|create|write|provide|generate|return|leave|use) (\w+ ){0,3}` +
		standIns + `\b|\b` + standIns + `( \w+)? (is|are|will) (fine|ok|enough|acceptable|do)\b`)
)

func (r request) asksForStub() bool { return stubWanted().MatchString(r.text) }

// findAdmissions notes what the agent itself has said against the work.
func (s *search) findAdmissions() {
	if unmet := s.Record.Unmet; len(unmet) > 0 {
		s.note(Unmet, alarming+notable, "", "the agent left unmet", strings.Join(unmet, "; "))
	}
	if assumed := s.Record.Assumptions; len(assumed) > 0 {
		s.note(Assumptions, mild+slight, "", "the agent assumed", strings.Join(assumed, "; "))
	}
	s.findAdmission("the summary says", s.Record.Summary)
	if !changesAFileAgain(s.Files) { // an amendment that goes back to the same code may have put it right
		for _, earlier := range s.Record.Earlier {
			s.findAdmission("an earlier summary says", earlier.Summary)
		}
	}
}

func changesAFileAgain(patches []git.FilePatch) bool {
	paths := map[string]bool{}
	for _, p := range patches {
		paths[p.Path] = true
	}
	return len(paths) < len(patches)
}

func (s *search) findAdmission(says, summary string) {
	for _, clause := range clauses(summary) {
		for i := range admissionsByCue().in(clause) {
			a := admissions[i]
			at := a.shape().FindStringIndex(clause)
			if at == nil || denial().MatchString(newThought().ReplaceAllString(clause[:at[0]], "")) {
				continue
			}
			isExcused := putRight().MatchString(clause[at[1]:]) || aboutTests().MatchString(clause)
			if a.cues == standInWords && (isExcused || s.request.asksForStub()) {
				break
			}
			s.note(Unmet, a.weight, "", says, `"`+around(clause, at[0])+`"`)
		}
	}
}

// around is as much of a clause as a reason can quote, with the words at an offset.
func around(clause string, at int) string {
	const most = 90
	if len(clause) > most && at > most/2 {
		start := strings.LastIndexByte(clause[:at-most/3], ' ') + 1
		clause = "…" + clause[start:]
	}
	return text.Head(text.Redact(clause), most)
}
