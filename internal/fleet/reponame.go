package fleet

import (
	"net/url"
	"path/filepath"
	"strings"
)

// RepoName names a repository by its address, less the protocol and the login,
// so that machines which reach it in different ways agree. A relative path starts at dir.
func RepoName(address, dir string) string {
	host, path := splitAddress(address, dir)
	path = strings.TrimSuffix(filepath.Clean("/"+path), ".git")
	return strings.ToLower(host) + strings.TrimSuffix(path, "/")
}

// splitAddress reads the three forms that git takes: a URL, [USER@]HOST:PATH, and a path, which has no host.
func splitAddress(address, dir string) (host, path string) {
	if u, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		return u.Hostname(), u.Path
	}
	if host, path, ok := strings.Cut(address, ":"); ok && !strings.Contains(host, "/") {
		return withoutLogin(host), withoutLogin(path) // a colon in a password leaves its end in path
	}
	if filepath.IsAbs(address) {
		return "", address
	}
	return "", filepath.Join(dir, address)
}

func withoutLogin(s string) string { return s[strings.LastIndexByte(s, '@')+1:] }
