package reasons

import (
	"regexp"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

const standIns = `stub\w*|placeholders?|hard.?cod\w+|fak(e|ed|es)|dummy|canned|mock(ed|s)?|no-?op|skeleton|simulated`

// admissions are the ways in which a summary says that work is unfinished, weightiest first.
var admissions = []struct {
	weight    int
	isStandIn bool // a task may ask for that, and tests are full of them
	shape     func() *regexp.Regexp
}{
	{alarming, true, shape(`\bstub(s|bed|bing)?\b|\b(` + standIns + `)\b.*\b(for now|until|later|for the moment|instead)\b|` +
		`\b(for now|currently|still|just|only|left)\b.*\b(` + standIns + `)\b|\b(is|are) (an? )?(placeholder|hard.?coded|faked|mocked)|` +
		`\b(returns?|uses?|with) (an? |some )?(hard.?coded|fake|dummy|canned|made.up|placeholder|mock) |\bi (hard.?coded|faked|mocked)`)},
	{alarming, false, shape(`(\bnot|n't|\bnever) (yet |been |fully |actually |really )*(implement|wired|hooked|finish|complete\b|done\b)|` +
		`\bunimplemented|\bunfinished|\b(partial(ly)?|partly|half) (implement|done|work)|\b(is|remains) incomplete|` +
		`(\bnot|n't|\bnothing)\b.* yet\b|(\bnot|n't|\bnothing is) (actually|really) |\bran out of|\bgave up|` +
		`(^|\b(i|we|but) )(could ?n[o']t|can ?n?[o']t|(was |were |am )?(unable|not able)|wasn't able|failed to|did ?n[o']t (get|manage|have))|` +
		`\bcould not be (tested|verified|run|done)|\bstill (needs?|fails?|failing|missing|broken|to do|has to)|` +
		`\b(remains?|needs?|yet) to be (done|written|implemented|added|wired)|\b(left|leaves?|leaving)\b.* (todo|for later|undone)|` +
		`\b(real|actual|proper) \w+( \w+)? (is|will|can|should|comes?) .*(later|pending|follow|missing|left)|` +
		`\b(skipped|disabled|commented out|deleted|removed) .*\b(failing|flaky) tests?|\bto (make|get) (the )?(tests?|checks?|ci) (to )?(pass|green)`)},
	{serious, false, shape(`\bfor (now|the time being|the moment)\b|\btemporar(y (fix|hack|solution)|ily)|\bwork.?around\b|` +
		`\b(a|as|for|in) follow.?up\b|\b(not|un) ?tested\b|\bonly (handles|works|supports|covers)|\balways (returns|succeeds|passes)|` +
		`\bleft out\b|\bdeferred\b|(^|\b(i|but) )(skipped|omitted)\b|\b(is|are) not (handled|supported|covered)|(?-i:\bTODO\b)`)},
}

var (
	// denial, before an admission, says that it is not so, or was so only before the work.
	denial = shape(`\b(no|not|nothing|none|without|never|replac\w+|remov\w+|delet\w+|dropped|rid of|instead of|rather than|` +
		`no longer|previously|used to|was|were|former|old|where|when|if|filled in|implemented the)\b( \S+){0,3} ?$`)
	putRight   = shape(`^\W*(\w+ ){0,3}((is|are|was|were|has been) (now )?(gone|replaced|removed)|with (a |the )?real)`)
	aboutTests = shape(`\b(in|for) (the |its |our )?(\w+ )?(tests?|specs?)\b|\btests? (\w+ )?(use|stub|mock|fake|with|against)|type stubs?`)
	stubWanted = shape(`^(stub|scaffold|mock)\b|\b(add|create|write|provide|generate|return|leave|use) (\S+ ){0,3}(` +
		standIns + `)\b|\b(` + standIns + `)( \w+)? (is|are|will) (fine|ok|enough|acceptable|do)\b`)
	// admittingWords spare most sentences the patterns.
	admittingWords = lazyWords(`stub stubbed stubbing placeholder hard hardcoded hardcode fake faked dummy canned mock mocked
		noop op skeleton simulated made not t never nothing cannot unimplemented unfinished partial partially partly half
		incomplete ran gave unable failed still remain need yet left leave leaving real actual proper failing flaky pass
		green now being moment temporary temporarily workaround around follow followup untested only always deferred
		skipped omitted todo`)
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
		if !admittingWords().isIn(clause) {
			continue
		}
		for _, a := range admissions {
			at := a.shape().FindStringIndex(clause)
			if at == nil || denial().MatchString(clause[:at[0]]) && !isPassive().MatchString(clause[:at[0]]) {
				continue
			}
			isExcused := putRight().MatchString(clause[at[1]:]) || aboutTests().MatchString(clause)
			if a.isStandIn && (isExcused || s.request.asksForStub()) {
				break
			}
			s.note(Unmet, a.weight, "", says, `"`+around(clause, at[0])+`"`)
		}
	}
}

var isPassive = shape(`\b(was|were)( left| left as| just| only)?( an?)? $|\b(but|so|and)\b( \S+){0,2} ?$`)

// around is as much of a clause as a reason can quote, with the words at an offset.
func around(clause string, at int) string {
	const most = 90
	if len(clause) > most && at > most/2 {
		start := strings.LastIndexByte(clause[:at-most/3], ' ') + 1
		clause = "…" + clause[start:]
	}
	return text.Head(text.Redact(clause), most)
}
