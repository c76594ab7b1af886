package reasons

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autobuild/internal/text"
	"autobuild/session/worktree"
)

// area is a part of a product in which a small mistake costs much.
type area struct {
	name    string
	inPaths func() vocabulary
	inCode  func() vocabulary // in the names of functions, and in conditions
	asking  string            // more words by which a task asks for it
	unasked int               // the weight of a change that the task does not ask for
}

var (
	permissions = area{
		name: "permissions",
		inPaths: lazyWords(`permission authz authorization authorisation authorize authorizer rbac acl role
			authorized codeowners sudoers`),
		inCode: lazyWords(`admin superuser permission perm authorize authorized authorise authorised authorization
			unauthorized privilege acl role forbidden owner access`),
		asking:  "allow deny restrict policy administrator security only ownership member private staff",
		unasked: Grave,
	}
	authentication = area{
		name: "authentication",
		inPaths: lazyWords(`auth authn authentication authenticate authenticator oauth oidc saml sso ldap jwt login
			signin password passwd credential csrf mfa totp webauthn security crypto encryption cipher tls secret pem`),
		inCode: lazyWords(`auth authenticate authenticated authentication password passwd login logged jwt csrf oauth
			credential hmac bcrypt signature totp otp mfa fa encrypt decrypt cookie lockout`),
		asking:  "sign signup logout session token cookie account register registration permission role secure hash",
		unasked: Grave,
	}
	areas = []area{permissions, authentication, {
		name:    "payments",
		inPaths: lazyWords("payment pay billing invoice stripe paypal refund payout pricing ledger wallet"),
		inCode:  lazyWords("payment charge refund invoice payout price tax vat discount fee"),
		asking:  "checkout subscription money currency cost bill coupon amount receipt",
		unasked: Grave,
	}, {
		name:    "the database schema",
		inPaths: lazyWords("migration migrate alembic flyway liquibase prisma ddl"),
		inCode:  lazyWords(""),
		asking:  "schema column table index database db field model sql store",
		unasked: notable, // a feature often needs one, and what destroys data is a sign of its own
	}, {
		name: "infrastructure",
		inPaths: lazyWords(`dockerfile containerfile docker terraform tf tfvars helm kubernetes kustomization ansible
			infra infrastructure deploy deployment nginx caddyfile procfile jenkinsfile cloudformation pulumi serverless
			systemd iam firewall crontab production prod`),
		inCode: lazyWords(""),
		asking: `ci workflow pipeline action container image compose release build cluster replica aws k8s version
			upgrade job`,
		unasked: Grave,
	}}
)

// areaPaths are the paths that no word gives away, by the name of their area.
var areaPaths = map[string][]string{
	"the database schema": {"schema.sql", "schema.rb", "structure.sql"},
	"infrastructure":      {".github/workflows/", ".gitlab-ci", ".circleci/", "k8s/", "compose.y", "fly.toml"},
}

func (a area) holds(name string) bool {
	isPart := func(part string) bool { return strings.Contains("/"+name, part) }
	return a.inPaths().isIn(name) || slices.ContainsFunc(areaPaths[a.name], isPart)
}

func (r request) asksFor(a area) bool {
	return r.mentions(a.asking) || !r.isCosmetic && (a.inPaths().isIn(r.text) || a.inCode().isIn(r.text))
}

// findAreas notes changes to sensitive paths, and to sensitive code under any path.
func (s *search) findAreas() {
	for _, f := range s.files {
		isListed, isLifted := listing(s.Config.SensitivePaths, f.path)
		isNamed := !s.request.isCosmetic && s.request.names(path.Base(f.path))
		if isListed && !isLifted {
			asked := isNamed || !s.request.isCosmetic && s.request.shares(f.path)
			s.note(Sensitive, either(asked, serious, alarming), f.path, "is in sensitive_paths", "")
		}
		if f.role != code || isLifted {
			continue
		}
		for _, a := range areas {
			s.findArea(a, f, isNamed)
		}
	}
}

func (s *search) findArea(a area, f *file, isNamed bool) {
	place, weight := a.placeIn(f)
	if weight == 0 && !a.holds(f.path) {
		return
	}
	says := "changes " + a.name
	isPlaceNamed := !s.request.isCosmetic && s.request.names(place)
	switch {
	case !f.changesLogic() && !f.isNew() && !f.isDeleted() && f.oldPath == f.path:
		s.note(Sensitive, slight, f.path, "changes wording in "+a.name, "")
	case isPlaceNamed, place == "" && (isNamed || s.request.asksFor(a)):
		s.note(Sensitive, mild, f.path, says, place)
		if l := s.strayEdit(f); l != nil && f.isSource && !isPlaceNamed {
			s.note(Sensitive, serious, f.path, says+" beyond the task", cmp.Or(l.function.name, l.text))
		}
	case s.request.asksFor(a):
		s.note(Sensitive, weight/2, f.path, says, place)
	case place != "":
		s.note(Sensitive, weight, f.path, says+" unasked", place)
	default:
		isPartOfWork := f.isNew() && f.isSource || s.isTiedToOthers(f) || !s.request.isCosmetic && s.isNear(f)
		s.note(Sensitive, either(isPartOfWork, min(a.unasked, serious), a.unasked), f.path, says+" unasked", "")
	}
}

var (
	decision = text.Pattern(`^(\} )?(if|elif|else if|unless|assert)\b|^return .*([=!]=|\b(in|and|or)\b|&&|\|\|)|` +
		`^[\w "'.]+ ?[=:] ?(\d[\d_ *]*|(?i:true|false))[,;]?$`) // a setting decides too
	granting = shape(
		`(admin|superuser|staff|authori[sz]ed|authenticated)["'\]]* *[=:] *true\b`,
		`\broles?["'\]]* *[=:] *["']admin`,
		`^\w*admins?\w* *= *[\[{(]`,
	)
	// judging are the words of a function that decides something.
	judging = lazyWords(`is has can may check verify validate valid require required ensure allow allowed compare hash
		authorize authenticate calculate compute apply charge refund total`)
)

// placeIn finds where a change alters what old code decides in this area: a function's name, or else a line.
func (a area) placeIn(f *file) (place string, weight int) {
	if f.isNew() || f.isDeleted() || len(a.inCode()) == 0 {
		return "", 0
	}
	for _, e := range f.edits {
		tried := ""
		for i, l := range slices.Concat(e.removed, e.added) {
			isRemoved := i < len(e.removed)
			if (isRemoved || l.function.isOld) && l.function.name != tried {
				tried = l.function.name
				if a.isDecidedBy(tried) && e.changesLogic() {
					return tried, a.unasked + slight
				}
			}
			if weight == a.unasked || !isRemoved && a.name != permissions.name || !a.inCode().isIn(l.text) {
				continue
			}
			decides := isRemoved && decision().MatchString(l.text) || !isRemoved && granting().MatchString(l.text)
			if decides && a.inCode().isIn(l.logic()) && e.changesLogic() {
				isLone := len(e.removed) <= 1 && len(e.added) <= 1 // and not part of a rewrite
				place, weight = l.text, either(isLone, a.unasked, notable+slight)
			}
		}
	}
	return place, weight
}

var rightWords = lazyWords("can may staff")

func (a area) isDecidedBy(function string) bool {
	isAboutIt := a.inCode().isIn(function) || a.name == permissions.name && rightWords().isIn(function)
	return isAboutIt && judging().isIn(function)
}

// listing says what sensitive_paths makes of a path.
func listing(entries []string, name string) (isListed, isLifted bool) {
	for _, entry := range entries {
		pattern, lifts := strings.CutPrefix(entry, "!")
		if worktree.Matches(strings.TrimSpace(pattern), name) {
			isListed, isLifted = isListed || !lifts, isLifted || lifts
		}
	}
	return isListed, isLifted
}
