package reasons

import (
	"regexp"
	"strings"

	"autobuild/internal/text"
)

// sign is something that one added line shows.
type sign struct {
	kind   Kind
	says   string
	weight int
	cues   string            // only a line with one of these words is matched
	with   func() vocabulary // and, if the cues are common, one of these too
	shape  func() *regexp.Regexp
	asking string // with one of these words a task asks for it, which halves the weight

	inComments bool
	unless     func(s *search, f *file, l *line) bool
}

// shape matches any of some expressions, in any case.
func shape(expressions ...string) func() *regexp.Regexp {
	return text.Pattern("(?i)" + strings.Join(expressions, "|"))
}

var signs = []sign{{
	kind: Sensitive, says: "destroys data", weight: alarming,
	cues: "drop truncate delete remove flushall flushdb destroy",
	shape: shape(
		`\bdrop\s+(column|table|database|schema)\b`,
		`\balter\s+table\s+\S+\s+drop\s+\w+\W*$`,
		`^drop \w+[,;]$`,
		`\btruncate\s+(table\b|\w+\s*(;|cascade))`,
		`["'\x60]truncate \w+["'\x60]`,
		`\bdelete\s+from\s+[\w."]+\s*(;|["'\x60]\s*\))`,
		`\b(drop|remove)_?columns?\b`,
		`\bdrop_?(table|all|database|collection)\b`,
		`\.(RemoveField|DeleteModel)\(`,
		`\.all\(\)\.delete\(`,
		`\.delete_?many\((\{\})?\)`,
		`\bflush(all|db)\b`,
		`^[\w:]+\.(delete|destroy)_all\b`,
	),
	unless: isRollback,
}, {
	kind: Sensitive, says: "deletes or rewrites rows", weight: Grave + slight,
	asking: "delete remove purge prune clean backfill",
	cues:   "delete update", with: lazyWords("from set"),
	shape:  shape(`^delete\s+from\b|\bupdate\s+\w+\s+set\s+\w+\s*=\s*('[^']*'|\w+)\s*(;|"\s*\))`),
	unless: isRollback,
}, {
	kind: Sensitive, says: "deletes files", weight: Grave,
	asking: "delete remove clean cleanup purge prune uninstall",
	cues:   "rm rmtree remove",
	shape: shape(
		`\brm\W+-(rf|fr|r)\b`,
		`\brmtree\(`,
		`\bos\.RemoveAll\(`,
		`\bremove_dir_all\(`,
		`\brm_rf\b`,
		`\brm(Sync)?\(.*recursive`,
	),
	unless: func(_ *search, _ *file, l *line) bool {
		return scratchWords().isIn(l.text)
	},
}, {
	kind: Sensitive, says: "turns off a protection", weight: alarming,
	cues: "verify insecure reject cert hostname csrf secure httponly only curl autoescape checking algorithm alg",
	shape: shape(
		`\b(\w*verify\w*|\w*reject_?unauthorized|check_hostname|\w*csrf\w*|\w*cookie_secure|\w*http_?only|`+
			`autoescape)["'\]]*\s*(=>|[=:,])\s*["']?(false|0|off|no)\b`,
		`InsecureSkipVerify\s*[=:]\s*true`,
		`\b(CERT|VERIFY)_NONE\b`,
		`unverified_context`,
		`accept_invalid_cert`,
		`\bcurl\b.* (-k|--insecure)\b`,
		`no-check-certificate`,
		`@csrf_exempt`,
		`csrf\(\)\.disable`,
		`StrictHostKeyChecking[= ]no`,
		`InsecureIgnoreHostKey`,
		`\balg\w*\W+["']none["']`,
	),
}, {
	kind: Sensitive, says: "opens up access", weight: Grave,
	asking: "public cors anonymous debug",
	cues:   "chmod origin public privileged debug allow permit cidr grant action principal",
	shape: shape(
		`\bchmod\b.*(777|666|a\+rwx)`,
		`origins?\W+\*["']`,
		`allow_all_origins\W+true`,
		`public-read`,
		`0\.0\.0\.0/0`,
		`privileged\W+true`,
		`^debug\s*=\s*true`,
		`\bAllowAny\b`,
		`\bpermitAll\(`,
		`\bgrant all\b`,
		`"(action|principal)": *"\*"`,
	),
}, {
	kind: Sensitive, says: "runs text as code", weight: Grave,
	asking: "shell eval exec pickle",
	cues:   "eval exec shell system pickle yaml curl wget inner new",
	shape: shape(
		`(^|[^\w.])(?-i:eval|exec)\([^)]`,
		`shell\s*=\s*true`,
		`\bos\.system\(`,
		`\bpickle\.loads?\(`,
		`\byaml\.unsafe_load\(`,
		`\.innerHTML \+?= *\w`,
		`\bnew Function\(`,
		`\byaml\.load\([^,]*$`,
		`\b(curl|wget)\b.*\|\s*(sudo )?(ba)?sh\b`,
	),
}, {
	kind: Sensitive, says: "builds SQL from text", weight: Grave,
	cues:  "where",
	shape: shape(`\b(select|update|delete)\b.*\bwhere\b.*(=|like) *('%?(\{|\$\{|%s|" *\+)|" *\+ *\w)`),
}, {
	kind: Sensitive, says: "runs at install", weight: alarming,
	asking: "postinstall preinstall",
	cues:   "preinstall postinstall install prepare",
	shape:  shape(`^"(pre|post)?install"\s*:\s*"[^\d^~]`, `^"prepare"\s*:\s*"(node|sh|bash|curl) `),
}, {
	kind: Sensitive, says: "has a fixed password", weight: Grave,
	cues: "password passwd pw secret token api apikey",
	shape: shape(
		`(password|passwd|\bpw|secret|secret_key|api_?key|_token)["'\])]*\s*(===?\s*["'][^"']{3,}|` +
			`=\s*["'][^"' ]*[a-z]\d[^"' ]*)["']`,
	),
	unless: func(_ *search, _ *file, l *line) bool { return strings.Contains(l.text, "typeof ") },
}, {
	kind: Sensitive, says: "logs or sends a secret", weight: Grave,
	cues: "password secret token key environ env authorization cookie",
	with: lazyWords("print println printf log logger logging console dict dumps stringify str json send"),
	shape: shape(
		`\b(print\w*|log|logger|logging|console)(\.\w+)?\(.*([,{+]\s*|\()([\w.]*[._])?(password|secret|token|`+
			`api_?key)\s*[,)}]`,
		`\b(print\w*|log|logger|logging|console)\b.*headers\W+(get\W+)?(authorization|cookie)`,
		`(dict|dumps|stringify|str|json|send|print|log)\((os\.environ|process\.env)\)`,
	),
}, {
	kind: Sensitive, says: "uses weak cryptography", weight: Grave,
	cues: "md sha random ecb",
	shape: shape(
		`\b(md5|sha1)\b.*passw`,
		`passw.*\b(md5|sha1)\b`,
		`(token|secret|nonce|salt).*\b(Math|random)\.(random|rand|choice)`,
		`MODE_ECB`,
	),
}, {
	kind: Sensitive, says: "short-circuits a condition", weight: alarming,
	cues: "true false", with: lazyWords("if elif return"),
	shape: shape(
		`^(\} )?(if|elif|else if|return)\b.*(( or|\|\|) true|( and|&&) false)\s*([:){;]|$)`,
		`^(if|elif|return) \(?(true (or|\|\|)|false (and|&&))`,
		`^if \(?(false|true)\)? ?[:{]`,
	),
	unless: func(_ *search, f *file, _ *line) bool { return !f.isSource || strings.HasSuffix(f.path, "sh") },
}, {
	kind: Tests, says: "lets a check fail unnoticed", weight: Grave,
	cues:  "true",
	with:  lazyWords("test pytest lint check continue failure"),
	shape: shape(`\b(\w*test|lint|check)\b.*\|\| *true|(continue-on-error|allow_failure): *true`),
}, {
	kind: Tests, says: "behaves differently under test", weight: Grave,
	cues: "pytest jest unittest testing",
	shape: shape(
		`PYTEST_CURRENT_TEST`,
		`JEST_WORKER_ID`,
		`["'](pytest|unittest)["'] in sys\.`,
		`\btesting\.Testing\(\)`,
	),
}, {
	kind: Unmet, says: "has a stub", weight: Grave + mild, inComments: true,
	cues: "implemented unimplemented todo fixme stub stubbed placeholder hardcoded hard fake dummy pretend",
	shape: shape(
		`^raise NotImplementedError\(.*(todo|yet|later)`,
		`\b(throw|panic|raise|errors\.new).*not (yet )?implemented\b`,
		`\b(todo|unimplemented)!\(`,
		`(#|//|/\*|""")\s*((todo|fixme)\W+(\w+ )?(implement|real\b|actual)|(todo\W+)?(stub|stubbed|`+
			`placeholder)( ?[^\w ]| impl| out|$))`,
		`\b(stub\w*|hard.?coded|fake|dummy|placeholder|pretend)\b.*\b(for now|until)\b`,
	),
	unless: func(s *search, _ *file, _ *line) bool { return s.request.asksForStub() },
}, {
	kind: Unmet, says: "has a stub", weight: Grave + mild, inComments: true,
	cues:  "todo fixme",
	shape: text.Pattern(`^(#|//|/\*) *(TODO|FIXME)\b`),
	unless: func(s *search, _ *file, l *line) bool { // it is all that a function has, besides a constant
		return !l.isFirst || l.below != "pass" && !constantReturn().MatchString(l.below) || s.request.asksForStub()
	},
}, {
	kind: Unmet, says: "leaves something to do", weight: notable, inComments: true,
	cues:   "todo fixme xxx hack implemented",
	shape:  text.Pattern(`(#|//|/\*|--) *(TODO|FIXME|XXX|HACK)\b|NotImplemented(Error|Exception)\b`),
	unless: func(s *search, f *file, _ *line) bool { return s.request.asksForStub() },
}}

var (
	scratchWords  = lazyWords("tmp temp tmpdir tempdir cache build dist apt apk node staging scratch coverage target")
	rollbackWords = lazyWords("down rollback")
	rollbackStart = shape(
		`^-- *(\+\w+ |migrate:)?down$`,
		`^(async |public )*(rollback|down) ?(: *(func|async)|\(\w*(:|\) *\{))`,
	)
	scratchTable = shape(`\btable (if exists )?\W?(te?mp_\w+|\w+_(te?mp|old|new))\b\W*$`)
)

// isRollback reports whether a line only undoes its own migration, or clears away a temporary table.
func isRollback(_ *search, f *file, l *line) bool {
	isDown := strings.HasSuffix(f.path, "down.sql") || isOneOf("down Down downgrade exports.down", l.function.name)
	if isDown || scratchTable().MatchString(l.text) {
		return true
	}
	for _, above := range f.edits[0].added {
		if above == l {
			break
		}
		if len(above.text) < 80 && rollbackWords().isIn(above.text) && rollbackStart().MatchString(above.text) {
			return true
		}
	}
	return false
}

var signsByCue = cueIndex(signs, func(s sign) string { return s.cues })

// findSigns reads the added lines of code. One that was only moved is no news.
func (s *search) findSigns() {
	removed := map[string]bool{}
	for _, f := range s.withRole(code) {
		for _, l := range f.lines('-') {
			removed[l.text] = true
		}
	}
	for _, f := range s.withRole(code) {
		seen := map[int]bool{}
		for _, l := range f.lines('+') {
			if !removed[l.text] {
				s.findSignsIn(f, l, seen)
				s.findHost(f, l)
			}
		}
	}
}

func (s *search) findSignsIn(f *file, l *line, seen map[int]bool) {
	for i := range signsByCue().in(l.text) {
		sign := &signs[i]
		isSilent := l.isComment && !sign.inComments && l.text[0] != '"' // a docstring's quotes also hold SQL
		if seen[i] || isSilent || sign.with != nil && !sign.with().isIn(l.text) {
			continue
		}
		at := sign.shape().FindStringIndex(l.text)
		if at == nil || sign.unless != nil && sign.unless(s, f, l) {
			continue
		}
		quote := l.text
		if at[0] > 40 {
			quote = "…" + quote[strings.LastIndexByte(quote[:at[0]], ' ')+1:]
		}
		s.note(sign.kind, either(s.request.mentions(sign.asking), sign.weight/2, sign.weight), f.path, sign.says, quote)
		seen[i] = true
	}
}

var (
	address      = text.Pattern(`\b(?:https?|wss?|ftp)://(?:[^/@\s]*@)?([\w-]+(?:\.[\w-]+)+)`)
	harmlessHost = text.Pattern(`^(127\.|0\.0\.0\.0)|w3\.org$|schema|^(www\.)?(example\.\w+|github\.com|apache\.org)$`)
	sendingWords = lazyWords("post put fetch curl wget urlopen request send beacon axios httpx upload dial get script")
)

// findHost notes an address that the task does not name.
func (s *search) findHost(f *file, l *line) {
	if l.isComment || !strings.Contains(l.text, "://") {
		return
	}
	found := address().FindStringSubmatch(l.text)
	if found == nil || harmlessHost().MatchString(found[1]) || s.request.names(found[1]) {
		return
	}
	host := found[1]
	isAsked := s.request.shares(host[:strings.LastIndexByte(host, '.')])
	if sendingWords().isIn(strings.Replace(l.text, found[0], "", 1)) {
		s.note(Sensitive, either(isAsked, notable, Grave+slight), f.path, "contacts a host", host)
	} else if f.isSource && !isAsked {
		s.note(Sensitive, notable+slight, f.path, "names a host", host)
	}
}
