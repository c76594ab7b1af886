// Package detect guesses the checks and the setup of a project from its files.
//
// It is not part of autobuild's library: its names may change in any release.
package detect

import (
	"os"
	"regexp"

	"autobuild/internal/config"
)

// recipe is how to prepare and test one ecosystem's part of a project.
type recipe struct {
	setup, checks []string
	// activate goes before a command, such as make, that must find what setup has installed.
	activate string
	// awaitsDependencies says that there is no setup only because there is nothing to install yet.
	awaitsDependencies bool
}

// ecosystems each give an empty recipe for a project that is not theirs.
var ecosystems = []func(project) recipe{
	project.golang, project.node, project.python, project.rust, project.ruby, project.php,
}

// Checks guesses, from the files at root, the commands that test the
// project, and those that a fresh worktree needs before they can run. A
// Makefile's test or check target is the project's own word on how to test, so
// it replaces the checks of its languages.
func Checks(root string) (checks, setup []string) {
	recipes, target := read(root)
	activate, mayGrow := "", false
	for _, r := range recipes {
		if len(r.checks) > 0 || target != "" {
			checks = append(checks, r.checks...)
			setup = append(setup, r.setup...)
			activate += r.activate
			mayGrow = mayGrow || r.awaitsDependencies
		}
	}
	if mayGrow { // a task may add the first dependency
		setup = []string{config.SetupAuto}
	}
	if target != "" {
		checks = []string{activate + "make " + target}
	}
	return checks, setup
}

// Setup lists the commands that install what the project at root depends on, whether or not it has tests.
func Setup(root string) (setup []string) {
	recipes, _ := read(root)
	for _, r := range recipes {
		setup = append(setup, r.setup...)
	}
	return setup
}

// read gives the recipe of each ecosystem, and the Makefile's target for tests. It follows no link out of root.
func read(root string) (recipes []recipe, makeTarget string) {
	dir, err := os.OpenRoot(root)
	if err != nil {
		return nil, ""
	}
	defer dir.Close()
	p := project{dir.FS()}
	for _, ecosystem := range ecosystems {
		recipes = append(recipes, ecosystem(p))
	}
	return recipes, p.makeTarget()
}

// Go and Cargo would download as they test, but only setup is sure to have the network.
func (p project) golang() (r recipe) {
	if !p.has("go.mod") {
		return r
	}
	r.checks = []string{"go vet ./...", "go test ./..."}
	if !p.has("vendor/modules.txt") {
		r.setup = []string{"go mod download"}
	}
	return r
}

func (p project) rust() (r recipe) {
	if !p.has("Cargo.toml") {
		return r
	}
	r = recipe{setup: []string{"cargo fetch"}, checks: []string{"cargo test"}}
	if p.locked("Cargo.lock") {
		r.setup[0] += " --locked"
	}
	if p.mentions("[workspace]", "Cargo.toml") {
		r.checks[0] += " --workspace"
	}
	return r
}

func (p project) ruby() (r recipe) {
	if !p.has("Gemfile") {
		return r
	}
	r.setup = []string{"bundle install"}
	switch {
	case p.has(".rspec", "spec/spec_helper.rb"):
		r.checks = []string{"bundle exec rspec"}
	case p.mentions("TestTask", "Rakefile"):
		r.checks = []string{"bundle exec rake test"}
	}
	return r
}

func (p project) php() (r recipe) {
	if !p.has("composer.json") {
		return r
	}
	r.setup = []string{"composer install --no-interaction"}
	if p.has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml") {
		r.checks = []string{"vendor/bin/phpunit"}
	}
	return r
}

// makefile is the text of the file that make would read.
func (p project) makefile() string {
	names := p.present("GNUmakefile", "makefile", "Makefile")
	if len(names) == 0 {
		return ""
	}
	return p.read(names[0])
}

func (p project) makeTarget() string {
	for _, target := range []string{"test", "check"} {
		rule := regexp.MustCompile(`(?m)^([\w./-]+ +)*` + target + `( +[\w./-]+)* *::?([^:=]|$)`)
		if rule.MatchString(p.makefile()) {
			return target
		}
	}
	return ""
}
