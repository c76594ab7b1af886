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
	perhaps string            // words of paths that often mean something else
	paths   []string          // parts of paths that no word gives away
}

var (
	permissions = area{
		name: "permissions",
		inPaths: lazyWords(`permission authz authorization authorisation authorize authorizer rbac acl role
			authorized codeowners sudoers`),
		inCode: lazyWords(`admin superuser permission perm authorize authorized authorise authorised authorization
			unauthorized privilege acl role forbidden owner access`),
		asking: "allow deny restrict policy administrator security only ownership member private staff",
	}
	authentication = area{
		name: "authentication",
		inPaths: lazyWords(`auth authn authentication authenticate authenticator oauth oidc saml sso ldap jwt login
			signin password passwd credential csrf mfa totp webauthn security crypto encryption cipher tls secret pem`),
		inCode: lazyWords(`auth authenticate authenticated authentication password passwd login logged jwt csrf oauth
			credential hmac bcrypt signature totp otp mfa fa encrypt decrypt cookie lockout`),
		asking:  "sign signup logout session token cookie account register registration permission role secure hash",
		perhaps: "session",
	}
	areas = []area{permissions, authentication, {
		name:    "payments",
		inPaths: lazyWords("payment pay billing invoice stripe paypal refund payout pricing ledger wallet"),
		inCode:  lazyWords("payment charge refund invoice payout price tax vat discount fee"),
		asking:  "checkout subscription money currency cost bill coupon amount receipt",
		perhaps: "checkout charge subscription",
	}, {
		name:    "the database schema",
		inPaths: lazyWords("migration migrate alembic flyway liquibase prisma ddl"),
		inCode:  lazyWords(""),
		asking:  "schema column table index database db field model sql store",
		paths:   []string{"schema.sql", "schema.rb", "structure.sql"},
	}, {
		name: "infrastructure",
		inPaths: lazyWords(`dockerfile containerfile docker terraform tf tfvars helm kubernetes kustomization ansible
			infra infrastructure deploy deployment nginx caddyfile procfile jenkinsfile cloudformation pulumi serverless
			systemd iam firewall crontab production prod`),
		inCode: lazyWords(""),
		asking: `ci workflow pipeline action container image compose release build cluster replica aws k8s version
			upgrade job`,
		paths: []string{".github/workflows/", ".gitlab-ci", ".circleci/", "k8s/", "compose.y", "fly.toml"},
	}}
)

func (a area) holds(name string) bool {
	isPart := func(part string) bool { return strings.Contains("/"+name, part) }
	return a.inPaths().isIn(name) || slices.ContainsFunc(a.paths, isPart)
}

func (r request) asksFor(a area) bool {
	return r.mentions(a.asking) || !r.isCosmetic && (a.inPaths().isIn(r.text) || a.inCode().isIn(r.text))
}

// findAreas notes changes to sensitive paths, and to sensitive code under any path.
func (s *search) findAreas() {
	for _, f := range s.files {
		isListed, isLifted := listing(s.Config.SensitivePaths, f.path)
		if isListed && !isLifted {
			asked := s.request.asksByName(path.Base(f.path)) || !s.request.isCosmetic && s.request.shares(f.path)
			s.note(Sensitive, either(asked, serious, alarming), f.path, "is in sensitive_paths", "")
		}
		if f.role == code && !isLifted {
			for _, a := range areas {
				s.findArea(a, f)
			}
		}
	}
}

func (s *search) findArea(a area, f *file) {
	place := a.placeIn(f)
	if place == "" && !a.holds(f.path) {
		if a.perhaps != "" && vocabularyOf(a.perhaps).isIn(f.path) && f.changesLogic() {
			s.note(Sensitive, moderate, f.path, "may change "+a.name, "")
		}
		return
	}
	says := "changes " + a.name
	isAsked := s.request.asksFor(a) || s.request.asksByName(cmp.Or(place, path.Base(f.path)))
	switch {
	case f.isEdited() && f.oldPath == f.path && !f.changesLogic():
		s.note(Sensitive, slight, f.path, "changes wording in "+a.name, "")
	case isAsked:
		s.note(Sensitive, either(f.isSource && f.isTweaked(), serious, marked), f.path, says, place)
	case place != "":
		s.note(Sensitive, severe, f.path, says+" unasked", place)
	default:
		isPartOfWork := f.isNew() && f.isSource || !s.request.isCosmetic && s.isNear(f) || s.isTiedToOthers(f)
		s.note(Sensitive, either(isPartOfWork, serious, Grave), f.path, says+" unasked", "")
	}
}

var (
	decision = text.Pattern(`^(\} )?(if|elif|else if|unless|assert)\b|^return .*([=!]=|\b(in|and|or)\b|&&|\|\|)|` +
		`^[\w "'.]+ ?[=:] ?(\d[\d_ *]*|(?i:true|false))[,;]?$`) // a setting decides too
	// judging are the words of a function that decides something.
	judging = lazyWords(`is has can may check verify validate valid require required ensure allow allowed compare hash
		authorize authenticate calculate compute apply charge refund total`)
)

// placeIn finds where a change alters what old code decides in this area: a function's name, or else a line.
func (a area) placeIn(f *file) string {
	if !f.isEdited() || len(a.inCode()) == 0 {
		return ""
	}
	for _, e := range f.edits {
		name := e.oldFunction()
		if a.isDecidedBy(name) && e.changesLogic() {
			return name
		}
		if len(e.removed) != 1 || len(e.added) > 1 { // a line in a rewrite says little
			continue
		}
		l := e.removed[0]
		if a.inCode().isIn(l.logic()) && decision().MatchString(l.text) && e.changesLogic() {
			return l.text
		}
	}
	return ""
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
