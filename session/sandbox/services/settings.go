package services

import (
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

// settings are the variables that the project's code will see: those of its .env files, and the environment's.
// Any that names a server is set again in the environment, which wins over such files, to lead to ours.
type settings map[string]string

// client says how variables name a kind of server.
type client struct {
	schemes  string // patterns for those of a URL
	prefixes string // of variables that hold one part each, such as DB_HOST
}

// readSettings reads what it can. Later files win, and env wins over them.
func readSettings(files, env []string) settings {
	found := settings{}
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, _ := os.ReadFile(file)
		content, _ := keyval.Decode(data)
		found.addFile(keyval.Unix(content))
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		found[name] = value
	}
	return found
}

func (s settings) addFile(content string) {
	assignment := regexp.MustCompile(`(?m)^[ \t]*(?:export +)?(\w+) *= *(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#]\S*))`)
	reference := regexp.MustCompile(`\$\{(\w+)(?::?-([^}]*))?\}`)
	for _, match := range assignment.FindAllStringSubmatch(content, -1) {
		name, value := match[1], strings.Join(match[2:], "")
		s[name] = reference.ReplaceAllStringFunc(value, func(written string) string {
			parts := reference.FindStringSubmatch(written)
			if known := s[parts[1]]; known != "" {
				return known
			}
			return parts[2]
		})
	}
}

// addresses are the URLs of a kind of server, by their variables.
func (s settings) addresses(c client) map[string]url.URL {
	password := regexp.MustCompile(`(://[^:/@]*):.*@`) // people leave characters in one that no URL may have
	found := map[string]url.URL{}
	for name, value := range s {
		address, err := url.Parse(password.ReplaceAllString(value, "$1@"))
		if err == nil && strings.Contains(value, "://") && text.Matches(c.schemes, address.Scheme) {
			found[name] = *address
		}
	}
	return found
}

// namesOf lists the variables that are set and hold one of some parts, such as USER.
func (s settings) namesOf(c client, parts string) (names []string) {
	for prefix := range strings.FieldsSeq(c.prefixes) {
		for part := range strings.FieldsSeq(parts) {
			if s[prefix+part] != "" {
				names = append(names, prefix+part)
			}
		}
	}
	return names
}

// parts are the values of those variables.
func (s settings) parts(c client, parts string) (values []string) {
	for _, name := range s.namesOf(c, parts) {
		values = append(values, s[name])
	}
	return values
}

// movedParts sets those variables that hold a host, a port or a password to our server's.
func (s settings) movedParts(c client, port int, password string) (env []string) {
	ours := map[string]string{"HOST SERVER": loopback, "PORT": strconv.Itoa(port), "PASSWORD PASS": password}
	for parts, value := range ours {
		for _, name := range s.namesOf(c, parts) {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// moved is a URL with our host and port, and without the options that demand TLS or name another server.
func (s *server) moved(address url.URL) string {
	address.Host = net.JoinHostPort(loopback, strconv.Itoa(s.port))
	options := address.Query()
	for name := range options {
		if text.Matches("ssl* channel_binding host hostaddr port password", name) {
			options.Del(name)
		}
	}
	address.RawQuery = options.Encode()
	return address.String()
}
