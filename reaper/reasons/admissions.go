package reasons

import (
	"regexp"
	"strings"

	"autobuild/internal/git"
)

const (
	standIns = `(stub\w*|placeholders?|hard.?cod\w+|fake[ds]?|dummy|canned|mock(ed|s)?|no-?op|skeleton|` +
		`scaffolding|simulated)`
	// standInWords are the cues for those.
	standInWords = "stub stubbed stubbing placeholder hard hardcoded fake faked dummy canned mock mocked " +
		"noop op skeleton scaffolding simulated"
)

// admission is a way in which a summary says that work is unfinished.
type admission struct {
	weight int
	cues   string // only a sentence with one of these words is matched
	shape  func() *regexp.Regexp
}

var admissions = []admission{{
	// Something stands in for the work. Alone, such a word may be innocent.
	alarming, standInWords, shape(
		`\bstub(s|bed|bing)?\b`,
		`\b(is|are|i|for now|currently|still|just|only|left|returns?|uses?|with) (an? |some |the )?`+standIns+`\b`,
		`\b`+standIns+`\b.*\b(for now|until|later|the moment)\b`,
	),
}, {
	moderate, standInWords, shape(`\b` + standIns + `\b`),
}, {
	alarming, "real live actual proper", shape(
		`\b(instead of|rather than|in place of|not from) (\w+ ){0,3}(real|live|actual)\b`,
		`\b(real|actual|proper) (\w+ ){1,2}(is|will|can|should|comes?) .*(later|pending|follow|missing)`,
	),
}, {
	// The work was not done.
	alarming, "not t never nothing cannot unable failed", shape(
		`(\bnot|n't|\bnever) (yet |been |fully )*(implemented|wired|hooked|finish|complete\b|done\b)`,
		`(\bnot|n't|\bnothing)\b(( \S+){1,6} yet\b|( is)? (actually|really) )`,
		`(^|\b(i|we|but) )(could ?n[o']t|did ?n[o']t (implement|get to|manage|have))|\bi can ?n?[o']t`,
		`(^|\b(i|we|but) )(was |were |am )?(unable|not able|wasn't able|failed) to`,
		`\bcould ?n[o']t be (tested|verified|run|done|implemented)`,
	),
}, {
	alarming, "unimplemented unfinished incomplete partial partially partly half ran gave skipped omitted just", shape(
		`\bun(implemented|finished)|\b(is|remains) incomplete`,
		`\b(partial(ly)?|partly|half) (implement|done|work)`,
		`\bran out of|\bgave up|\b(i|we|but) (skipped|omitted)\b|\bjust returns\b`,
	),
}, {
	// It is left for later.
	alarming, "still remain need yet left leave leaving someone", shape(
		`\bstill (needs?|needed|fails?( on|,|$)|failing|missing|broken|to do|has to)`,
		`\b(remains?|needs?|yet) to be (done|written|implemented|added|wired)`,
		`\b(left|leaves?|leaving)\b.* (todo|for later|undone|exercise|future|follow.?up)`,
		`\bsomeone (should|will|needs|has to|can)`,
	),
}, {
	serious, "now being moment point temporary temporarily workaround follow followup deferred postponed todo", shape(
		`\b(for|at) (now|the time being|the moment|this point)\b`,
		`\btemporar(y (fix|hack|solution)|ily)|\bworkaround\b`,
		`\b(a|as|for|in) follow.?up\b|\b(deferred|postponed) (to|until)\b|(?-i:\bTODO\b)`,
	),
}, {
	// The checks were made to pass.
	alarming, "failing flaky pass green", shape(
		`\b(skipped|disabled|commented out|deleted|removed) .*\b(failing|flaky) tests?`,
		`\bto (make|get) (the )?(tests?|checks?|ci) (to )?(pass|green)`,
	),
}, {
	// Only a part was done.
	serious, "only always left skipped omitted not t untested", shape(
		`\bonly (handles|works|supports|covers|logs)|\balways (returns|succeeds|passes)`,
		`\bleft out\b|(^|\b(was|were) )(skipped|omitted)\b`,
		`\b(not |un)tested|\b(is|are)( not|n't) (handled|supported|covered|included|written)`,
	),
}, {
	moderate, "but except remaining missing pending not t scope", shape(
		`\b(works?|done|added|implemented|in place)\b.*\bbut\b.*(\bnot?|n't|\bonly)\b`,
		`\b(everything|all) except\b|\b(has|have)( not|n't) been \w+ed\b`,
		`\bout of scope\b|\bremaining (work|steps?)\b|\b(is|are) (missing|pending)\b`,
	),
}}

var (
	admissionsByCue = cueIndex(admissions, func(a admission) string { return a.cues })

	// denial, before an admission, says that it is not so, or was so only before the work.
	denial = shape(`\b(no|not|nothing|none|without|never|replac\w+|remov\w+|delet\w+|resolv\w+|dropped|rid of|` +
		`instead of|rather than|no longer|previously|used to|former|old|where|when|if|filled in|` +
		`implemented the)\b( \S+){0,3} ?$`)
	newThought = shape(`.*\b(but|so|and)\b`)
	putRight   = shape(`^\W*(\w+ ){0,3}((is|are|was|were|has been) (now )?(gone|replaced|removed)|with (a |the )?real)`)
	// otherMeaning matches the innocent uses of an admission's words.
	otherMeaning = shape(
		`\b`+standIns+`\b.*\b(in|for) (the |its )?(\w+ )?(tests?|specs?)($|\W[^t])`,
		`\btests? (\w+ )?(use|stub|mock|fake|with)[^,]*`,
		`type stub|\bplaceholder (text|to|attribute)\b|\btodo (list|item|app)`,
		`(not|n't) (been )?(chang|touch|modif|affect|need|requir|break)\w*`,
	)
	stubWanted = shape(`^(stub|scaffold|mock)\b|\b(add|create|write|provide|generate|return|leave|use) (\w+ ){0,3}` +
		standIns + `\b|\b` + standIns + `( \w+)? (is|are|will) (fine|ok|enough|acceptable|do)\b`)
)

func (r request) asksForStub() bool { return stubWanted().MatchString(r.text) }

// findAdmissions notes what the agent itself has said against the work.
func (s *search) findAdmissions() {
	if unmet := s.Record.Unmet; len(unmet) > 0 {
		s.note(Unmet, alarming, "", "the agent left unmet", strings.Join(unmet, "; "))
	}
	if assumed := s.Record.Assumptions; len(assumed) > 0 {
		s.note(Assumptions, moderate, "", "the agent assumed", strings.Join(assumed, "; "))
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
	blank := func(words string) string { return strings.Repeat("_", len(words)) }
	for _, clause := range clauses(summary) {
		for i := range admissionsByCue().in(clause) {
			a := admissions[i]
			if !a.shape().MatchString(clause) || a.cues == standInWords && s.request.asksForStub() {
				continue
			}
			at := a.shape().FindStringIndex(otherMeaning().ReplaceAllStringFunc(clause, blank))
			if at == nil {
				continue
			}
			before, after := newThought().ReplaceAllString(clause[:at[0]], ""), clause[at[1]:]
			if !denial().MatchString(before) && !putRight().MatchString(after) {
				s.note(Unmet, a.weight, "", says, `"`+around(clause, at[0])+`"`)
			}
		}
	}
}
