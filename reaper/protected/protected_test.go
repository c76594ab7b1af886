package protected

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/backlog/store"
	"autobuild/internal/config"
	"autobuild/internal/git"
	"autobuild/internal/testkit/gittest"
	"autobuild/session/worktree"
)

type files = gittest.Files

// project is a repository, and the files of which a change must and must not wait for a person.
type project struct {
	settings    string
	git         []string // git settings, as "KEY VALUE"
	base        files
	untracked   files
	waits, free string
}

var projects = map[string]project{
	"no settings": {
		waits: `GOAL.md .autobuild/config.yml .gitea/workflows/ci.yml web/.github/workflows/ci.yml .GitLab-CI.yml
			docs/CODEOWNERS .husky/pre-push lefthook-local.yml a/b/.envrc .vscode/tasks.json web/CLAUDE.md AGENTſ.md
			.aider.conf.yml CONTEXT.md testdata/CLAUDE.md .github/actions/a/node_modules/b.js .github/workﬂows/a.yml`,
		free: `README.md docs/context.md docs/GOAL.md .github/ISSUE_TEMPLATE/bug.md src/vscode.ts package.json
			a/testdata/b/.github/workflows/ci.yml vendor/lib/.travis.yml .gitignore`,
	},
	"an empty list": {settings: "protected_paths: []", waits: "GOAL.md .envrc"},
	"the defaults of the last release": {
		settings: "protected_paths: [GOAL.md, CLAUDE.md, AGENTS.md, .autobuild/, .claude/, .github/workflows/]",
		waits:    "GOAL.md web/CLAUDE.md .envrc",
	},
	"additions and exceptions": {
		settings: `protected_paths: [deploy/, !deploy/README.md, !.vscode/, .vscode/tasks.json, "!web/CLAUDE.md",
 !templates/**, !.github/workflows/docs.yml, !/AGENTS.md]`,
		waits: "deploy/a .vscode/tasks.json CLAUDE.md .github/workflows/ci.yml web/AGENTS.md",
		free: `deploy/README.md .vscode/settings.json web/.vscode/tasks.json web/CLAUDE.md templates/a/.envrc
			.github/workflows/docs.yml AGENTS.md`,
	},
	"what cannot be taken away": {
		settings: "protected_paths: ['!**']\ncopy: [.env]\nsandbox_dockerfile: ./ci/Dockerfile",
		waits:    ".env ci/Dockerfile .gitmodules",
		free:     "GOAL.md",
	},
	"links": {
		base: files{
			"CLAUDE.md": "-> d/rules.md", "d": "-> docs", ".github": "-> ci", "web/.vscode": "-> ../editor",
			"GEMINI.md": "-> GEMINI.md", "other": "-> src", ".envrc": "-> ../outside",
		},
		waits: "docs/rules.md ci/workflows/a.yml editor/tasks.json d",
		free:  "docs/other.md ci/notes.md src/a.go other outside",
	},
	"a link that is taken away": {
		settings: "protected_paths: [!CLAUDE.md]",
		base:     files{"CLAUDE.md": "-> README.md"},
		free:     "README.md",
	},
	"names that source code has too": {
		waits: ".github/CODEOWNERS Jenkinsfile ci/Jenkinsfile.release .yarnrc.yml web/.pnpmfile.cjs",
		free:  "internal/codeowners/parse.go parsers/jenkinsfile.py jenkinsfile/parse.go testdata/CODEOWNERS",
	},
	"files that git includes": {
		settings: "protected_paths: ['!**']",
		git:      []string{"include.path ../.gitconfig", "includeIf.onbranch:a/b.path ../conf/later"},
		base:     files{".gitconfig": "[include]\npath = tools/more", "conf": "-> etc", "etc/a": ""},
		waits:    ".gitconfig tools/more conf/later etc/later conf",
		free:     "tools/other",
	},
	"what a shell or an agent's hook starts": {
		base: files{
			".envrc": ". scripts/env.sh\nuse flake", "scripts/env.sh": "sh inner.sh", "web/dev.env": "",
			"web/.envrc": "if true; then source_env dev.env; fi",
			".claude/settings.json": "{\n\t\"hooks\": {\n\t\t\"Stop\": " +
				`[{"hooks": [{"command": "sh \"$CLAUDE_PROJECT_DIR\"/scripts/stop.sh README.md"}]}]}}`,
		},
		untracked: files{".claude/settings.local.json": `{"statusLine": {"command": "tools/status"}}`},
		waits:     "scripts/env.sh web/dev.env scripts/stop.sh tools/status",
		free:      "inner.sh README.md flake",
	},
	"a folder of hooks": {
		git:   []string{"core.hooksPath tools/hooks"},
		base:  files{"tools/hooks/pre-push": `. "$(dirname "$0")/../lib.sh"; npm test`},
		waits: "tools/hooks/post-merge tools/lib.sh",
		free:  "tools/other.sh package.json",
	},
	"hooks that start scripts": {
		base: files{
			"scripts/lint.sh": "sh scripts/inner.sh", "scripts/hook": "", "README.md": "", "src/a.js": "",
			".pre-commit-config.yaml": "repos:\n- entry: python scripts/check.py\n  exclude: a.py|src/b.py",
		},
		untracked: files{
			".git/hooks/pre-push":   "# a; src/a.js\n: && bin/local\nA=1 bash -e scripts/lint.sh README.md",
			".git/hooks/commit-msg": "-> ../../scripts/hook",
			".git/hooks/pre-commit": "eslint \\\n src/a.js",
		},
		waits: "scripts/lint.sh bin/local scripts/hook scripts/check.py",
		free:  "scripts/inner.sh README.md src/a.js src/b.py",
	},
	"filters and drivers": {
		git: []string{
			"filter.a.clean sh -c 'tools/clean %f'", `merge.a.driver "$(git rev-parse --show-toplevel)"/my\ driver %A`,
			"diff.a.textconv python3 show.py",
		},
		waits: "tools/clean show.py",
		free:  "tools/other",
	},
	"commands that stay on the host": {
		settings: "notify_command: sh tools/notify.sh >>notes.txt",
		git:      []string{"credential.https://a.example/b.helper !tools/login", "gpg.ssh.program tools/sign"},
		base:     files{"tools/notify.sh": "python3 send/mail.py", "send/mail.py": "import smtplib", "notes.txt": ""},
		waits:    "tools/notify.sh send/mail.py send/smtplib.py tools/login tools/sign",
		free:     "tools/other.sh notes.txt src/a.py",
	},
	"a task runner on the host": {
		settings: "notify_command: make notify",
		base:     files{"Makefile": "notify:\n\tsh tell.sh\n", "tell.sh": "echo"},
		waits:    "Makefile tell.sh",
	},
	"a package's script on the host": {
		settings: "notify_command: npm run notify",
		base: files{
			"package.json":    `{"scripts": {"notify": "node tools/notify.js"}}`,
			"tools/notify.js": "require('../lib/mail')",
		},
		waits: "package.json tools/notify.js lib/mail.js",
		free:  "src/a.js",
	},
	"Python in the command": {
		settings: `notify_command: python3 -c "import requests"`,
		waits:    "requests.py requests/__init__.py",
		free:     "app/a.py",
	},
	"settings for ssh": {
		git:   []string{"core.sshCommand ssh -F ops/ssh.conf"},
		base:  files{"ops/ssh.conf": ""},
		waits: "ops/ssh.conf",
	},
	"a module on the host": {
		settings: "notify_command: python3 -m tools.notify",
		base:     files{"tools/notify.py": ""},
		waits:    "tools/notify.py tools/__init__.py",
	},
}

// open makes the project, with its base checked out.
func (p project) open(t *testing.T) (pool *worktree.Pool, base string) {
	repo := gittest.New(t)
	base = gittest.Commit(t, repo, p.base)
	gittest.Run(t, repo, "checkout", "--quiet", base)
	for _, setting := range p.git {
		key, value, _ := strings.Cut(setting, " ")
		gittest.Run(t, repo, "config", key, value)
	}
	for name, content := range p.untracked {
		file := filepath.Join(repo.Dir, name)
		gittest.Must(t, os.MkdirAll(filepath.Dir(file), 0o777))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			gittest.Must(t, os.Symlink(target, file))
		} else {
			gittest.Must(t, os.WriteFile(file, []byte(content), 0o777))
		}
	}
	settings, err := config.Load("c.yml", []byte(p.settings), nil)
	gittest.Must(t, err)
	pool, err = worktree.NewPool(store.Store{Repo: repo}, settings.Config)
	gittest.Must(t, err)
	return pool, base
}

func TestWhatWaitsForAPerson(t *testing.T) {
	for name, p := range projects {
		t.Run(name, func(t *testing.T) {
			pool, base := p.open(t)
			rules, err := Read(t.Context(), pool, base, base)
			gittest.Must(t, err)
			var changes []git.Change
			for _, name := range strings.Fields(p.waits + " " + p.free) {
				old, err := pool.Repo().Lookup(base, name)
				gittest.Must(t, err)
				changes = append(changes, git.Change{Path: name, Old: old})
			}
			if got, want := git.Paths(rules.Pick(changes)), strings.Fields(p.waits); !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		})
	}
}

func TestANewLinkThatGivesFilesAProtectedName(t *testing.T) {
	pool, base := project{}.open(t)
	work := gittest.Commit(t, pool.Repo(), files{".github": "-> ci", ".vscode": "-> /tmp/a", "latest": "-> v2"})
	changes, err := pool.Repo().Diff(base, work)
	gittest.Must(t, err)
	rules, err := Read(t.Context(), pool, base, work)
	gittest.Must(t, err)
	if got := git.Paths(rules.Pick(changes)); !slices.Equal(got, []string{".github", ".vscode"}) {
		t.Errorf("got %q", got)
	}
}

func TestAttributesWaitOnlyIfAFileLosesItsFilter(t *testing.T) {
	const crypt = "*.env filter=crypt\n"
	pool, base := project{base: files{".gitattributes": crypt, "a/prod.env": "", "b/x.png": ""}}.open(t)
	for _, tt := range []struct {
		name, content string
		waits         bool
	}{
		{".gitattributes", "* text=auto\n", true},
		{".gitattributes", "*.env filter=other\n", true},
		{"a/.gitattributes", "* -filter\n", true},
		{"b/.gitattributes", "* -filter\n", false},
		{".gitattributes", "* text=auto\n*.png filter=lfs\n" + crypt, false},
	} {
		blob, err := pool.Repo().Write("blob", []byte(tt.content))
		gittest.Must(t, err)
		work, err := pool.Repo().Edit(base, map[string]git.Entry{tt.name: {Mode: git.ModeFile, ID: blob}})
		gittest.Must(t, err)
		rules, err := Read(t.Context(), pool, base, work)
		gittest.Must(t, err)
		if got := rules.covers(tt.name); got != tt.waits {
			t.Errorf("%s with %q: waits is %v", tt.name, tt.content, got)
		}
	}
}

func TestExceptionsThatTakeNothingAway(t *testing.T) {
	const useful = "!.vscode, !GOAL.md, !.github, !web/CLAUDE.md, !a/**, b/, !b/c, !tell.sh, !.gitlab-ci.yml, !.aider*"
	idle := []string{"!.vscod", "!src/a.go", "!.gitmodules", "!later", "!"}
	settings := "notify_command: ./tell.sh\nprotected_paths: [" + useful + ", " + strings.Join(idle, ", ") + ", later]"
	pool, base := project{settings: settings}.open(t)
	got, err := Idle(t.Context(), pool, base)
	if !slices.Equal(got, idle) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheManualListsEveryBuiltInPath(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/protected-paths.md")
	gittest.Must(t, err)
	for _, name := range slices.Concat(BuiltIn(), sampleFolders) {
		if !strings.Contains(strings.ToLower(string(manual)), "`"+strings.ToLower(name)+"`") {
			t.Errorf("it lacks %s", name)
		}
	}
}
