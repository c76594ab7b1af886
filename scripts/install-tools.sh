#!/bin/sh
# Installs the pinned programs that the tests and the linter use.
#
#   install-tools.sh [NAME...]     every tool, or only the named ones
#
# Each is kept in its own folder under .tools/ (or $AUTOBUILD_TOOLS) and linked as
# bin/NAME there. A tool that cannot be had is a notice: its tests skip and say why.
set -u

# To add a tool, add a line: name, installer, pinned package, and its file within the installation.
list() {
	tool claude npm @anthropic-ai/claude-code@2.1.358 node_modules/.bin/claude
	tool gitea conda gitea=1.25.5 bin/gitea
	tool api.github.com.json npm @octokit/openapi@24.0.0 node_modules/@octokit/openapi/generated/api.github.com.json
	tool backlog npm backlog.md@1.52.0 node_modules/.bin/backlog
	tool codex npm @openai/codex@0.177.3 node_modules/.bin/codex
	tool gemini npm @google/gemini-cli@0.72.0 node_modules/.bin/gemini
	tool opencode npm opencode-ai@1.19.5 node_modules/.bin/opencode
	tool srt npm @anthropic-ai/sandbox-runtime@0.0.84 node_modules/.bin/srt
	tool pnpm npm pnpm@10.34.10 node_modules/.bin/pnpm
	tool jest npm jest@30.5.2 node_modules/.bin/jest
	tool vitest npm vitest@4.1.12 node_modules/.bin/vitest
	tool mocha npm mocha@12.0.3 node_modules/.bin/mocha
	tool redis-server conda redis-server=8.8.0 bin/redis-server
	tool temporal conda temporalio-cli=1.7.0 bin/temporal
	tool goreleaser conda goreleaser=2.11.2 bin/goreleaser
	tool actionlint conda actionlint=1.7.12 bin/actionlint
	tool golangci-lint conda golangci-lint=2.12.2 bin/golangci-lint
}

install_npm() { mkdir -p "$1" && npm install --prefix "$1" --no-audit --no-fund --no-package-lock "$2"; }
install_conda() { micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2"; }

tool() {
	name=$1 installer=$2 package=$3 file=$4
	case $wanted in "  " | *" $name "*) ;; *) return ;; esac
	home=$root/pkg/$name stamp=$root/pkg/$name.stamp log=$root/pkg/$name.log
	[ -e "$root/bin/$name" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$package" ] && return

	echo "installing $package" >&2
	rm -rf "$home" "$stamp" "${root:?}/bin/$name"
	if "install_$installer" "$home" "$package" >"$log" 2>&1 && [ -e "$home/$file" ]; then
		ln -s "../pkg/$name/$file" "$root/bin/$name" && echo "$package" >"$stamp"
	else
		echo "notice: could not install $package, so what needs $name will be skipped:" >&2
		tail -n 3 "$log" | sed 's/^/  /' >&2
	fi
}

wanted=" $* "
root=${AUTOBUILD_TOOLS:-$(dirname "$0")/../.tools}
mkdir -p "$root/bin" "$root/pkg" && root=$(cd "$root" && pwd) || exit 1
list
