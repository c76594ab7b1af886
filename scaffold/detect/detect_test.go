package detect

import (
	"strings"
	"testing"
)

func TestChecks(t *testing.T) {
	const app = `{"scripts": {"test": "jest", "start": "node ."}, "devDependencies": {"jest": "1"}}`
	for name, tc := range map[string]struct {
		files         tree
		checks, setup string
	}{
		"nothing":      {tree{"README.md": ""}, "", ""},
		"go":           {tree{"go.mod": ""}, "go vet ./...; go test ./...", "go mod download"},
		"go, vendored": {tree{"go.mod": "", "vendor/modules.txt": ""}, "go vet ./...; go test ./...", ""},
		"rust, locked": {tree{"Cargo.toml": "", "Cargo.lock": ""}, "cargo test", "cargo fetch --locked"},
		"ignored lock": {
			tree{"Cargo.toml": "", "Cargo.lock": "", ".gitignore": "/Cargo.lock"},
			"cargo test", "cargo fetch",
		},
		"ruby": {tree{"Gemfile": "", ".rspec": ""}, "bundle exec rspec", "bundle install"},
		"php": {
			tree{"composer.json": "", "phpunit.xml": ""},
			"vendor/bin/phpunit", "composer install --no-interaction",
		},
		"rust":              {tree{"Cargo.toml": "[package]"}, "cargo test", "cargo fetch"},
		"rust workspace":    {tree{"Cargo.toml": "[workspace]"}, "cargo test --workspace", "cargo fetch"},
		"npm":               {tree{"package.json": app, "package-lock.json": ""}, "npm run test", "npm ci"},
		"npm, BOM, no lock": {tree{"package.json": "\ufeff" + app}, "npm run test", "npm install --no-package-lock"},
		"pnpm": {
			tree{"package.json": app, "pnpm-lock.yaml": ""},
			"pnpm run test", "pnpm install --frozen-lockfile",
		},
		"yarn 1": {
			tree{"package.json": app, "yarn.lock": ""},
			"yarn run test", "yarn install --frozen-lockfile",
		},
		"yarn 4": {
			tree{"package.json": app, "yarn.lock": "__metadata:\n"},
			"yarn run test", "yarn install --immutable",
		},
		"bun": {
			tree{"package.json": app, "bun.lock": ""},
			"bun run test", "bun install --frozen-lockfile",
		},
		"no dependencies": {
			tree{"package.json": `{"scripts": {"test": "node --test", "lint": "sh l"}}`},
			"npm run lint; npm run test", "auto",
		},
		"npm placeholder": {
			tree{"package.json": `{"scripts": {"test": "echo no test specified; exit 1"}, "dependencies": {"a": "1"}}`},
			"", "",
		},
		"watch script": {tree{"package.json": `{"scripts": {"test": "jest --watch"}}`}, "", ""},
		"go, node tools": {
			tree{"go.mod": "", "package.json": `{"devDependencies": {"prettier": "1"}}`},
			"go vet ./...; go test ./...", "go mod download",
		},
		"make wins": {
			tree{"Makefile": "lint test: x\r\n", "package.json": app, "package-lock.json": ""},
			"make lint; make test", "npm ci",
		},
		"make check": {tree{"GNUmakefile": "check:"}, "make check", ""},
		"make, no target": {
			tree{"Makefile": ".PHONY: test\ntest := 1\ncheck ::= 1\nre-test:\n\techo test: a\n"},
			"", "",
		},
	} {
		checks, setup := tc.files.commands(t)
		if strings.Join(checks, "; ") != tc.checks || strings.Join(setup, "; ") != tc.setup {
			t.Errorf("%s: got %q and %q, want %q and %q", name, checks, setup, tc.checks, tc.setup)
		}
	}
}

func TestSetupNeedsNoTests(t *testing.T) {
	for files, want := range map[string]string{
		"uv.lock pyproject.toml":       "UV_PROJECT_ENVIRONMENT=.venv uv sync --frozen",
		"requirements.txt":             makeVenv + "; " + pipInstall + "-r requirements.txt",
		"setup.py":                     makeVenv + "; " + pipInstall + "-e .",
		"go.mod Cargo.toml Cargo.lock": "go mod download; cargo fetch --locked",
		"Gemfile composer.json":        "bundle install; composer install --no-interaction",
	} {
		empty := tree{}
		for name := range strings.FieldsSeq(files) {
			empty[name] = ""
		}
		got := strings.Join(Setup(empty.create(t)), "; ")
		if got != want {
			t.Errorf("%s: got %q, want %q", files, got, want)
		}
	}
}
