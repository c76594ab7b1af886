package gitea

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autobuild/integrate/forge"
)

// teaLogin is a login in the config of tea, Gitea's command-line tool.
type teaLogin struct {
	Name, URL, Token string
	SSHHost          string `yaml:"ssh_host"`
	Default          bool
}

// readTeaLogins reads a config file of tea, with its default login first.
func readTeaLogins(path string) ([]teaLogin, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct{ Logins []teaLogin }
	if yaml.Unmarshal(data, &file) != nil { // the parser's message could quote a token
		return nil, fmt.Errorf("%s is not a valid tea config: fix it, or remove it and run `tea login add`", path)
	}
	logins := file.Logins
	if i := slices.IndexFunc(logins, func(l teaLogin) bool { return l.Default }); i > 0 {
		logins[0], logins[i] = logins[i], logins[0]
	}
	return logins, nil
}

// TeaToken reads, from a config file of tea, the token for a remote's server:
// that of the login with this name or, if name is "", of the only one.
func TeaToken(path, name, remoteURL string) (string, error) {
	logins, err := readTeaLogins(path)
	if err != nil {
		return "", err
	}
	// A URL that cannot be read gives the zero Remote, which no login with a good URL matches.
	want, _ := forge.ParseRemote(remoteURL)
	var tokens []string
	for _, login := range logins {
		served, _ := forge.ParseRemote(strings.TrimRight(login.URL, "/") + "/" + want.Owner + "/" + want.Name)
		named := name == "" || name == login.Name
		if served == want && named {
			tokens = append(tokens, login.Token)
		}
	}
	if len(tokens) != 1 {
		return "", fmt.Errorf("%s has %d such logins for %s; add one with `tea login add`, and name it in tea_login",
			path, len(tokens), want.Host)
	}
	return tokens[0], nil
}
