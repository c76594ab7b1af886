package forge

import (
	"net/url"
	"strings"
)

// Remote is a git remote's URL, less its credentials.
type Remote struct {
	Scheme      string // http, https or ssh
	Host        string // with its port, except for ssh
	Prefix      string // the path above the owner
	Owner, Name string
}

// ParseRemote reads a URL, or git's short form "host:owner/name".
// It reports false for one that cannot be a repository on a forge, such as a local path.
func ParseRemote(raw string) (Remote, bool) {
	if !strings.Contains(raw, "://") {
		host, path, ok := strings.Cut(raw, ":")
		if !ok || strings.Contains(host, "/") {
			return Remote{}, false
		}
		raw = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	u, err := url.Parse(raw)
	// ssh would take a host that begins with a dash for an option.
	if err != nil || u.Hostname() == "" || strings.HasPrefix(u.Host, "-") {
		return Remote{}, false
	}

	var r Remote
	switch u.Scheme {
	case "http", "https":
		r = Remote{Scheme: u.Scheme, Host: WebHost(u)}
	case "ssh", "git+ssh", "ssh+git":
		r = Remote{Scheme: "ssh", Host: u.Hostname()}
	default:
		return Remote{}, false
	}

	path := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git")
	parts := strings.Split(path, "/") // the first is empty
	n := len(parts)
	if n < 3 {
		return Remote{}, false
	}
	r.Prefix = strings.Join(parts[:n-2], "/")
	r.Owner, r.Name = parts[n-2], parts[n-1]
	return r, true
}

// WebHost is a URL's host in the one form that is compared: in lower case, and without a default port.
func WebHost(u *url.URL) string {
	host := strings.ToLower(u.Host)
	switch u.Scheme {
	case "http":
		return strings.TrimSuffix(host, ":80")
	case "https":
		return strings.TrimSuffix(host, ":443")
	}
	return host
}
