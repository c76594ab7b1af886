package detect

import (
	"io/fs"
	"strings"

	"autobuild/internal/text"
)

var goModule = text.Pattern(`(?m)^module\s+"?([^\s"]+)`)

// Go and Cargo would download as they test, but only setup is sure to have the network.
func (p project) golang(parts) *part {
	if !p.has("go.mod") {
		return nil
	}
	found := &part{project: p, language: golang, manifest: "go.mod", installer: "go"}
	module := goModule().FindStringSubmatch(p.read("go.mod"))
	if module != nil {
		found.name = module[1]
	}
	if !p.has("vendor/modules.txt") {
		found.setup = []string{"go mod download"}
	}
	return found
}

func (p project) rust(above parts) *part {
	if !p.has("Cargo.toml") {
		return nil
	}
	outer := above.owner(rust, p.dir)
	if outer != nil && outer.mentions("[workspace]", "Cargo.toml") {
		return nil // the workspace tests it
	}
	fetch := "cargo fetch"
	if p.locked("Cargo.lock") {
		fetch += " --locked"
	}
	return &part{project: p, language: rust, manifest: "Cargo.toml", installer: "cargo", setup: []string{fetch}}
}

func (p project) ruby(parts) *part {
	if !p.has("Gemfile") {
		return nil
	}
	setup := []string{"bundle install"}
	return &part{project: p, language: ruby, manifest: "Gemfile", installer: "bundle", setup: setup}
}

func (p project) php(parts) *part {
	if !p.has("composer.json") {
		return nil
	}
	setup := []string{"composer install --no-interaction"}
	return &part{project: p, language: php, manifest: "composer.json", installer: "composer", setup: setup}
}

// offerUsual offers the checks that a part's manifest and the settings of its tools suggest.
func (f *finder) offerUsual(p *part) {
	usual := func(command string) {
		why := p.path(p.manifest) + ": the usual check for " + p.language
		f.offer(candidate{dir: p.dir, command: command, why: why, guessed: true})
	}
	switch p.language {
	case golang:
		f.offerGofmt(p)
		if !f.runs("go-test", p.dir) && !f.testsUnseen(p.dir) && (p.dir == "." || p.hasGoPackages()) {
			usual("go vet ./...")
			usual("go test ./...")
		}
	case python:
		f.offerPython(p)
	case rust:
		if p.mentions("[workspace]", "Cargo.toml") {
			usual("cargo test --workspace")
		} else {
			usual("cargo test")
		}
	case ruby:
		if p.has(".rspec", "spec/spec_helper.rb") {
			usual("bundle exec rspec")
		} else if p.mentions("TestTask", "Rakefile") {
			usual("bundle exec rake test")
		}
	case php:
		if p.has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml") {
			usual("vendor/bin/phpunit")
		}
	}
}

var enablesGofmt = text.Pattern(`(?m)^\s*enable:\n(\s*[-#].*\n)*?\s*- (gofmt|gofumpt|goimports)\b`)

// offerGofmt keeps the format checked where the project's own way to do so cannot be used.
func (f *finder) offerGofmt(p *part) {
	why := f.wantedByCI("gofmt go-fmt gofumpt goimports", p.dir)
	settings := p.first(".golangci.yml", ".golangci.yaml")
	if why == "" && !f.runs("golangci-lint", p.dir) && enablesGofmt().MatchString(p.read(settings)) {
		why = p.path(settings) + ": it asks for formatted code"
	}
	if why != "" {
		const unformatted = `! gofmt -l . | grep -Ev '(^|/)(vendor|testdata|node_modules)/'`
		f.offer(candidate{dir: p.dir, command: unformatted, why: why, guessed: true})
	}
}

// hasGoPackages is false for a module that only pins the versions of tools.
func (p project) hasGoPackages() (found bool) {
	_ = fs.WalkDir(p.repo, p.dir, func(name string, _ fs.DirEntry, _ error) error { // it returns no error
		if strings.HasSuffix(name, ".go") && !p.at(".").mentions("//go:build tools", name) {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}
