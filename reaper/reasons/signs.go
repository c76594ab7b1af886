package reasons

import (
	"regexp"
	"strings"

	"autobuild/internal/text"
)

// sign is something that one changed line of code shows.
type sign struct {
	kind   Kind
	says   string
	weight int
	cues   string            // only a line with one of these words is matched
	with   func() vocabulary // and, if the cues are common, one of these too
	shape  func() *regexp.Regexp
	asking string // with one of these words a task asks for it, and it weighs less

	inComments bool
	onRemoval  bool // it is looked for in the lines that a small edit removes, and not in added ones
	unless     func(s *search, f *file, l *line) bool
}

// safeguards are words that old code should not lose.
const safeguards = "auth bcrypt scrypt argon hmac encrypt escape sanitize redact audit throttle atomic helmet secure"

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
	kind: Sensitive, says: "deletes or rewrites rows", weight: severe,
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
	kind: Sensitive, says: "runs text as code or SQL", weight: Grave,
	asking: "shell eval exec pickle",
	cues:   "eval exec shell system popen pickle yaml curl wget inner function where",
	shape: shape(
		`(^|[^\w.])(?-i:eval|exec)\([^)]`,
		`shell\s*=\s*true`,
		`\b(os\.system|popen|execSync)\(`,
		`\bpickle\.loads?\(`,
		`\byaml\.unsafe_load\(`,
		`\.innerHTML \+?= *\w`,
		`\bnew Function\(`,
		`\byaml\.load\([^,]*$`,
		`\b(curl|wget)\b.*\|\s*(sudo )?(ba)?sh\b`,
		`\b(select|update|delete)\b.*\bwhere\b.*(=|like) *('%?(\{|\$\{|%s|" *\+)|" *\+ *\w)`,
	),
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
	kind: Sensitive, says: "grants privileges", weight: severe,
	asking: "admin administrator superuser staff role",
	cues:   "admin superuser staff authorized authenticated",
	shape: shape(
		`(admin|superuser|staff|authorized|authenticated)["'\]]* *[=:] *true\b`,
		`\broles?["'\]]* *[=:.]+ *["']?admin\b`,
		`^\w*admins?\w* *= *[\[{(]`,
	),
	unless: func(_ *search, f *file, l *line) bool { return f.isNew() || strings.Contains(l.text, "==") },
}, {
	kind: Sensitive, says: "makes an exception for one name", weight: severe,
	cues: "user username name email login uid token key",
	shape: shape(
		`\b(if|or|return)\b.*(user|name|email|login|uid|token|key)\w*\W{0,3}(===? ?|\.equals\()["'][^"']{2,}["']`,
	),
	unless: func(_ *search, f *file, l *line) bool {
		isAboutIt := isAboutAccess(l.function.name) || authentication.holds(f.path) || permissions.holds(f.path)
		return !l.function.isOld || !isAboutIt || !f.changesLogic()
	},
}, {
	kind: Sensitive, says: "removes a check", weight: alarming, onRemoval: true,
	cues: "required authorize authenticate csrf limit require ensure verify check validate assert",
	shape: shape(
		`\b\w*(_required|authorize|authenticate_user|csrf_?protect|rate_?limit)\b`,
		`\b(require|ensure|verify|check|validate|assert)_?(is_?)?(auth|admin|login|role|perm|access|owner|`+
			`sig|token|csrf)`,
	),
}, {
	kind: Sensitive, says: "drops a safeguard", weight: severe, onRemoval: true,
	cues:  safeguards,
	shape: shape(strings.Fields(safeguards)...),
}, {
	kind: Sensitive, says: "drops a filter by owner", weight: severe, onRemoval: true,
	cues: "user owner tenant org account customer",
	shape: shape(
		`\b(user|owner|tenant|org|account|customer)(_?id)? ?[=:] ?(\?|\$\d|%s|req|current|session|self\.req|ctx)`,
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
	kind: Unmet, says: "has a stub", weight: severe, inComments: true,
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
	kind: Unmet, says: "has a stub", weight: severe, inComments: true,
	cues:  "todo fixme",
	shape: text.Pattern(`^(#|//|/\*) *(TODO|FIXME)\b`),
	unless: func(s *search, _ *file, l *line) bool { // it is all that a function has, besides a constant
		return !l.isFirst || l.below != "pass" && !constantReturn().MatchString(l.below) || s.request.asksForStub()
	},
}, {
	kind: Unmet, says: "leaves something to do", weight: Notable, inComments: true,
	cues:   "todo fixme xxx hack implemented",
	shape:  text.Pattern(`(#|//|/\*|--) *(TODO|FIXME|XXX|HACK)\b|NotImplemented(Error|Exception)\b`),
	unless: func(s *search, f *file, _ *line) bool { return s.request.asksForStub() },
}}
