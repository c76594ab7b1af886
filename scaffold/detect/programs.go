package detect

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// role is what a command does for a project.
type role int

const (
	unknown  role = iota
	plumbing      // decides nothing, as echo does
	installs      // what setup does
	prepares      // generates files that checks need
	migrates      // fills a database for the tests
	builds
	lints // also checks the format or the types
	tests
)

// Why a command is never chosen.
const (
	rewrites     = "rewrites files"
	neverEnds    = "does not end by itself"
	deploys      = "deploys or publishes"
	needsBrowser = "needs a browser"
	needsDocker  = "needs containers, which a sandbox lacks"
	reachesOut   = "depends on a service outside the project"
	changesHost  = "installs programs on the machine"
	ownEnvs      = "fetches environments of its own"
	measures     = "is a benchmark, a fuzzer or an end-to-end test"
)

// program is what is known about some programs. A dash in one of the names also stands for a subcommand.
type program struct {
	names    string
	role     role
	language string
	harm     string
	// unless lists the options that take the harm away, and onlyWith those without which there is none.
	unless, onlyWith string
	// failsOnlyWith lists the options without which it only prints what it finds.
	failsOnlyWith string
}

var programs = []program{
	{names: "go-test gotestsum ginkgo richgo", role: tests, language: golang, harm: measures, onlyWith: "-bench -fuzz"},
	{names: "go-vet staticcheck golangci-lint revive golint errcheck go-mod-verify", role: lints, language: golang},
	{names: "gofmt gofumpt goimports", role: lints, language: golang, harm: rewrites, onlyWith: "-w"},
	{
		names: "go-fmt go-fix go-mod-tidy golangci-lint-fmt", role: lints, language: golang,
		harm: rewrites, unless: "-diff --diff",
	},
	{names: "go-build", role: builds, language: golang},
	{names: "go-generate", language: golang, harm: rewrites},
	{names: "go-mod-download", role: installs, language: golang},
	{names: "go-get", role: installs, language: golang, harm: rewrites, unless: ". ./..."},
	{names: "go-install", role: installs, language: golang, harm: changesHost, unless: ". ./..."},
	{names: "go-version go-env go-list go-clean go-tool-cover", role: plumbing},

	{names: "jest vitest", role: tests, language: node, harm: rewrites, onlyWith: "-u --update"},
	{names: "mocha _mocha ava tap tape uvu jasmine borp bun-test", role: tests, language: node},
	{names: "react-scripts-test craco-test vue-cli-service-test:unit", role: tests, language: node},
	{names: "eslint jshint oxlint xo standard stylelint tslint knip tsd", role: lints, language: node},
	{names: "next-lint ng-lint", role: lints, language: node},
	{names: "biome svelte-check astro-check markdownlint markdownlint-cli2 publint", role: lints, language: node},
	{names: "tsc vue-tsc tsgo", role: lints, language: node, harm: neverEnds, onlyWith: "-w"},
	{
		names: "prettier", role: lints, language: node, harm: rewrites, onlyWith: "-w",
		failsOnlyWith: "--check -c --list-different -l",
	},
	{names: "remark", role: lints, language: node, harm: rewrites, onlyWith: "--output -o -qo -qfo -fo"},
	{names: "oxfmt", role: lints, language: node, harm: rewrites, unless: "--check --list-different"},
	{names: "vue-cli-service-lint", role: lints, language: node, harm: rewrites, unless: "--no-fix"},
	{names: "vite-build next-build", role: builds, language: node},
	{names: "prisma-generate", role: prepares, language: node},
	{names: "prisma-migrate-deploy prisma-db-push drizzle-kit-migrate knex-migrate:latest", role: migrates},

	{names: "pytest py.test unittest nose2 manage.py-test django-admin-test", role: tests, language: python},
	{names: "ruff mypy pyright flake8 pylint ty-check manage.py-check", role: lints, language: python},
	{names: "ruff-format", role: lints, language: python, harm: rewrites, unless: checkOptions},
	{
		names: "black isort", role: lints, language: python, harm: rewrites, unless: checkOptions,
		failsOnlyWith: "--check --check-only -c",
	},
	{names: "manage.py-makemigrations", role: lints, language: python, harm: rewrites, unless: "--check"},
	{names: "alembic-upgrade", role: migrates, language: python},
	{names: "pip pip3 uv-sync uv-pip uv-venv uv-python venv poetry-install poetry-config pipenv", role: installs},
	{names: "coverage manage.py-migrate", role: plumbing, language: python},

	{names: "cargo-test cargo-nextest", role: tests, language: rust},
	{names: "cargo-clippy cargo-check", role: lints, language: rust},
	{names: "cargo-fmt", role: lints, language: rust, harm: rewrites, unless: "--check"},
	{names: "cargo-build", role: builds, language: rust},
	{names: "rspec rake-test rails-test", role: tests, language: ruby},
	{names: "rubocop", role: lints, language: ruby, harm: rewrites, onlyWith: "-a -A --autocorrect"},
	{names: "phpunit pest", role: tests, language: php},
	{names: "phpstan phpcs psalm", role: lints, language: php},
	{names: "bats ctest deno-test mix-test dotnet-test", role: tests},
	{names: "shellcheck actionlint yamllint deno-lint dprint-check", role: lints},
	{names: "shfmt", role: lints, harm: rewrites, onlyWith: "-w"},
	{names: "deno-fmt terraform-fmt", role: lints, harm: rewrites, unless: "--check -check"},
	{names: "bundle-install composer-install corepack cargo-fetch", role: installs},

	{names: "sed", role: plumbing, harm: rewrites, onlyWith: "-i"},
	{names: "dprint-fmt git-commit git-stash git-reset git-tag", harm: rewrites},
	{names: "nodemon vitest-watch vitest-dev vite-dev next-dev manage.py-runserver ptw watchexec", harm: neverEnds},
	{names: "playwright cypress karma wdio ng-test web-test-runner testcafe", harm: needsBrowser},
	{names: "docker docker-compose podman", harm: needsDocker},
	{names: "tox nox pre-commit prek", harm: ownEnvs},
	{names: "sudo apt apt-get apk brew yum choco cargo-install rustup pipx-install gem-install", harm: changesHost},
	{names: "curl wget gh codecov coveralls goveralls govulncheck pip-audit cargo-audit snyk", harm: reachesOut},
	{names: "git-push twine-upload goreleaser semantic-release changeset", harm: deploys},
	{names: "vercel netlify wrangler-deploy", harm: deploys},
	{names: "aws gcloud az kubectl flyctl fly heroku firebase ssh scp terraform-apply helm-upgrade", harm: deploys},
	{names: "vitest-bench cargo-bench", harm: measures},
	{names: shellWords + " " + fileTools, role: plumbing},
}

const (
	rewriteOptions = "--fix --fix-only --write --apply --apply-unsafe --in-place --updateSnapshot"
	checkOptions   = "--check --check-only -c --diff"
	shellWords     = `: [ test true false echo printf exit return set unset shift read trap wait pwd type command which
		hash eval break continue getopts umask ulimit popd`
	fileTools = `cat ls rm rimraf mkdir cp mv touch chmod ln grep egrep awk tr cut sort uniq head tail wc tee diff find
		dirname basename mktemp sleep date uname git`
)

// programsByName indexes the table.
func programsByName() map[string]program {
	byName := map[string]program{}
	for _, p := range programs {
		for name := range strings.FieldsSeq(p.names) {
			byName[name] = p
		}
	}
	return byName
}

// call is one program that a command would start.
type call struct {
	program
	// tool is the name under which the program is known, or else its own.
	tool  string
	dir   string
	words []string
	scope
}

// identify looks a program up by its name and subcommands.
func (t *tracer) identify(words []string) (found program, tool string) {
	name, _, _ := strings.Cut(path.Base(words[0]), "@") // npx takes a version
	found, tool = t.known[name], name
	for _, word := range operands(words[1:]) {
		name += "-" + word
		if p, ok := t.known[name]; ok {
			found, tool = p, name
		}
	}
	if tool == "node" && slices.Contains(words, "--test") {
		found = program{role: tests, language: node}
	}
	if slices.Contains(words, "--version") {
		found.role = plumbing
	}
	return found, tool
}

// danger says why the call must not be part of a check, or is "".
func (c call) danger() string {
	var options []string
	for _, word := range c.words[1:] {
		name, value, _ := strings.Cut(word, "=")
		if value != "false" {
			options = append(options, name)
		}
	}
	switch {
	case anyOf(options, rewriteOptions):
		return rewrites
	case anyOf(options, "--watch --watchAll --looponfail"):
		return neverEnds
	case c.harm != "" && !anyOf(options, c.unless) && (c.onlyWith == "" || anyOf(options, c.onlyWith)):
		return c.harm
	case c.role != unknown:
		return ""
	}
	// Of another program there are only the words to go by, as in `node scripts/deploy.js`.
	named := operands(c.words)
	for _, word := range named[:min(len(named), 2)] {
		name := path.Base(word)
		fixesOutput := dangerOfName(name) == rewrites && name != "fix" // as a build's fix-imports.js does
		if roleOfName(name) == unknown && dangerOfName(name) != "" && !fixesOutput {
			return dangerOfName(name)
		}
	}
	return ""
}

// operands are the words that are not options.
func operands(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.HasPrefix(word, "-") })
}

func wordsOfName(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// roleOfName is what the name of a script or target says that it does.
func roleOfName(name string) role {
	words := wordsOfName(name)
	switch {
	case anyOf(words, "install setup deps"):
		return unknown
	case anyOf(words, "test tests unittest runtests") && !anyOf(words, "types lint"):
		return tests
	case anyOf(words, "lint check checks typecheck types tsc mypy vet fmtcheck verify"):
		return lints
	case name == "build":
		return builds
	}
	return unknown
}

// dangerOfName is what such a name says against it.
func dangerOfName(name string) string {
	words := wordsOfName(name)
	switch {
	case anyOf(words, "deploy publish release upload"):
		return deploys
	case anyOf(words, "watch serve"):
		return neverEnds
	case anyOf(words, "fix"):
		return rewrites
	case anyOf(words, "e2e bench benchmark benchmarks fuzz"):
		return measures
	}
	return ""
}
