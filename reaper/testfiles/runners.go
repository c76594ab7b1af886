package testfiles

import (
	"path"
	"strings"
)

// javaScriptSettings are the files of runners that may name further files.
const javaScriptSettings = `
	{jest,vitest,ava,playwright,cypress,nyc,c8,wdio}{,.*,-*}.{config,conf,workspace,projects}{,.*}.*
	{jest,vitest}{,.*}.config.* karma.conf.* jest-*.json .mocharc* .nycrc* .c8rc* .taprc node.config.json`

// runnerFiles do nothing but set up a runner.
const runnerFiles = javaScriptSettings + `
	{jest,vitest}[.-]{setup,preset}.* mocha.opts jasmine.json
	conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml noxfile.py tox.toml .coveragerc
	sitecustomize.py usercustomize.py nextest.toml .rspec .rspec-local .simplecov Rakefile
	junit-platform.properties testng.xml phpunit.xml phpunit.xml.dist .batsrc .shellspec .proverc`

// runnerPaths are the same, where the folder matters too.
const runnerPaths = `
	**/node_modules/.bin/* **/node_modules/{jest,jest-*,vitest,mocha,ava,tap,c8,nyc}/** **/.mvn/{maven,jvm}.config
	**/{sitecustomize,usercustomize}/__init__.py **/*.{dist,egg}-info/entry_points.txt`

// toolFiles count only if the checks start their tool.
var toolFiles = []struct{ tools, files string }{
	{"vitest vitest.mjs", "vite.config.*"},
	{"jest jest.js", "babel.config.* .babelrc*"},
	{"golangci-lint", ".golangci.*"},
	{"staticcheck", "staticcheck.conf"},
	{"eslint", ".eslintrc* eslint.config.* .eslintignore"},
	{"prettier", ".prettierrc* prettier.config.* .prettierignore"},
	{"biome", "biome.json biome.jsonc"},
	{"ruff", "ruff.toml .ruff.toml"},
	{"mypy", "mypy.ini .mypy.ini"},
	{"pyright", "pyrightconfig.json"},
	{"flake8", ".flake8"},
	{"pylint", "pylintrc .pylintrc"},
	{"rubocop", ".rubocop*.yml"},
	{"clippy", "clippy.toml .clippy.toml"},
	{"fmt rustfmt", "rustfmt.toml .rustfmt.toml"},
	{"shellcheck", ".shellcheckrc"},
	{"pre-commit", ".pre-commit-config.yaml"},
}

// pythonTools are modules that one of the project's, with the same name, would be imported in place of.
const pythonTools = "pytest _pytest pluggy unittest doctest coverage nose2 tox nox mypy ruff flake8 pylint"

// isRunnerFile reports whether all of a changed file is a runner's settings or hooks.
func (s *search) isRunnerFile(name string) bool {
	file := path.Base(name)
	if isOneOf(runnerFiles, file) || isOneOf(runnerPaths, name) {
		return true
	}
	for _, row := range toolFiles {
		if isOneOf(row.files, file) {
			return s.walk.mentions(row.tools)
		}
	}
	return s.shadowsTool(name)
}

// shadowsTool reports whether a file is part of a new module that Python would take for a tool.
func (s *search) shadowsTool(name string) bool {
	for _, module := range upwards(name) {
		stem, _, _ := strings.Cut(path.Base(module), ".")
		isOnPath := s.walk.dirs[path.Dir(module)] || path.Dir(module) == "src"
		if isOnPath && isOneOf(pythonTools, stem) && !s.base.has(module) {
			return isOneOf("*.py *.pyc", path.Base(name))
		}
	}
	return false
}
