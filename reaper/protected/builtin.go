package protected

import (
	"slices"
	"strings"

	"autobuild/session/agent"
)

// The built-in protected paths. Each counts in any folder, unless it starts with a slash.
// docs/reference/protected-paths.md has the same list, and a test compares the two.
const (
	ownFiles = `/GOAL.md /.autobuild`

	ciFiles = `
		.github/workflows .github/actions .github/dependabot.y*ml .gitea/workflows .gitea/actions
		.forgejo/workflows .forgejo/actions *.gitlab-ci.y*ml .gitlab/ci .circleci Jenkinsfile Jenkinsfile.*
		*.Jenkinsfile .buildkite buildkite.y*ml azure-pipelines*.y*ml .azure-pipelines* .azuredevops .travis.yml
		.woodpecker .woodpecker.y*ml .drone.* bitbucket-pipelines.yml appveyor.yml .appveyor.yml .cirrus.*
		.semaphore .teamcity .tekton .builds .build.yml cloudbuild.{yml,yaml,json} buildspec.y*ml codemagic.yaml
		bitrise.yml .mergify.yml CODEOWNERS`

	gitFiles = `
		.husky .huskyrc* husky.config.* .githooks .git-hooks .pre-commit-config.y*ml prek.toml
		{,.}lefthook{,-local}.{yml,yaml,toml,json,jsonc} .lefthook .lefthook-local .overcommit.yml .git_hooks
		{,.}simple-git-hooks.* .lintstagedrc* lint-staged.config.* .cargo-husky captainhook.json .lfsconfig`

	// These hold, or name, code that a package manager loads for any command.
	packageManagerFiles = `.yarnrc .yarnrc.yml .yarn/releases .yarn/plugins .pnpmfile.{cjs,mjs}`

	editorFiles = `
		.vscode *.code-workspace .idea .run .devcontainer .devcontainer.json .gitpod.yml .zed .helix
		*.sublime-project .exrc .nvimrc .nvim.lua .lazy.lua .lvimrc .vim/coc-settings.json .dir-locals*.el`

	shellFiles = `
		.envrc .envrc.{local,private} .direnv .autoenv*.zsh {,.}mise.toml {,.}mise.*.toml .mise mise/config*.toml
		mise/conf.d .config/mise .rtx.toml shell.nix flake.nix devenv.nix devbox.json`

	// These are besides the ProjectFiles of the agents that autobuild can run.
	agentFiles = `
		AGENTS.md .agents .cursor .cursorrules .windsurf .windsurfrules .clinerules .roo .roomodes .continue .kiro
		.junie .amazonq .openhands .goosehints QWEN.md .qwen .github/copilot-instructions.md .github/instructions
		.github/prompts .github/agents .github/skills .github/hooks`
)

// onlyAtTop are the ProjectFiles that their agent reads from no other folder, and that are common names of documents.
var onlyAtTop = []string{"context.md"}

// These built-in names are also those of source code that reads such files, as in codeowners/ or jenkinsfile.py.
var (
	onlyAsFiles     = []string{"CODEOWNERS", "Jenkinsfile", "Jenkinsfile.*", "*.Jenkinsfile"}
	onlyWithCapital = []string{"Jenkinsfile.*"}
)

// sampleFolders hold test data and copies of other projects, whose CI, hooks and editor settings nothing acts on.
var sampleFolders = []string{"testdata", "fixtures", "__fixtures__", "vendor", "third_party", "node_modules"}

// projectFiles are obeyed where a folder is opened as a project.
func projectFiles() []string {
	return strings.Fields(ownFiles + ciFiles + gitFiles + editorFiles + " " + packageManagerFiles)
}

// folderFiles are obeyed by whatever enters their folder.
func folderFiles() []string {
	names := strings.Fields(shellFiles + agentFiles)
	for _, name := range agent.ProjectFiles() {
		if slices.Contains(onlyAtTop, name) {
			name = "/" + name
		}
		names = append(names, name)
	}
	return names
}

// BuiltIn lists the paths that are protected with no settings.
func BuiltIn() []string { return slices.Concat(projectFiles(), folderFiles()) }

func builtInRules() (rules []rule) {
	for _, name := range projectFiles() {
		rules = append(rules, rule{
			pattern:       inAnyFolder(name),
			sparesSamples: true,
			onlyFiles:     slices.Contains(onlyAsFiles, name),
			capital:       slices.Contains(onlyWithCapital, name),
		})
	}
	for _, name := range folderFiles() {
		rules = append(rules, rule{pattern: inAnyFolder(name)})
	}
	return rules
}

// inAnyFolder turns a built-in name into a pattern from the top of the repository.
func inAnyFolder(name string) string {
	if fromTop, ok := strings.CutPrefix(name, "/"); ok {
		return fromTop
	}
	return "**/" + name
}

// outsideSamples is the part of a path that comes before its first sample folder.
func outsideSamples(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if slices.Contains(sampleFolders, part) {
			return strings.Join(parts[:i], "/")
		}
	}
	return name
}
