package worktree

import (
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/text"
)

// Hooks and filters keep their own settings among git's, as git-secrets does its patterns. So a sandbox gets all of the
// user's, but for those that hold a secret, an address or a command for the host.

var (
	// confinedSettings are the prefixes of the settings that a sandbox always gets.
	confinedSettings = strings.Fields(`user.name user.email author. committer. filter. i18n. core.autocrlf core.eol
		core.filemode core.ignorecase core.symlinks core.precomposeunicode core.whitespace core.quotepath
		core.commentchar`)
	// hostSettings are the prefixes of those that concern other machines, or this one's programs and storage.
	hostSettings = strings.Fields(`remote. url. branch. submodule. lfs. annex. svn-remote. git-p4. sendemail. imap.
		https. ssh. gpg. protocol. fetch. transfer. core. safe. feature. gc. maintenance. trace2. alias. pager. browser.
		man. difftool. mergetool. interactive. hook. diff.orderfile blame.ignorerevsfile log.showsignature
		merge.verifysignatures`)
	// The endings of the names of settings that hold a command or a path on the host, an address, and a secret.
	hostEndings = strings.Fields(`command cmd program helper editor tool browser driver textconv external gpgsign
		forcesignannotated template templatedir  url host server proxy webhook  key pass pwd auth cookie`)

	// address matches a URL, or a place that ssh reaches. It does not match a pattern that looks for one.
	address = text.Pattern(`\w://([^/\s]*@|[\w.:-]+(/|\s|$))|\w@[\w.-]+:`)
)

// suitsSandbox reports whether a sandbox gets a setting. Those of the scope "command" are ours, or the environment's.
func suitsSandbox(scope string, s git.Setting) bool {
	startsKey := func(prefix string) bool { return strings.HasPrefix(s.Key, prefix) }
	if slices.ContainsFunc(confinedSettings, startsKey) {
		return true
	}
	if scope == "command" || slices.ContainsFunc(slices.Concat(withheldSettings, hostSettings), startsKey) {
		return false
	}
	if hasKey(s, []string{"merge.*.*"}) { // git cannot merge with a driver that has a name and no command
		return false
	}
	name := s.Key[strings.LastIndexByte(s.Key, '.')+1:]
	endsName := func(ending string) bool { return strings.HasSuffix(name, ending) }
	isSwitch := s.Value == "true" || s.Value == "false"
	if slices.ContainsFunc(hostEndings, endsName) || text.IsSecretName(name) && !isSwitch {
		return false
	}
	whole := s.Key + " " + s.Value
	return !address().MatchString(whole) && text.Redact(whole) == whole
}
