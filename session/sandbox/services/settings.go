package services

import (
	"cmp"
	"maps"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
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
	prefixes string // patterns for those of variables that hold one part each, such as DB_HOST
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
	assignment := regexp.MustCompile(`(?m)^[ \t]*(?:export +)?(\w+) *= *(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#]\S*))?`)
	reference := regexp.MustCompile(`\$(\w+)|\$\{(\w+)(?::?-([^}]*))?\}`)
	for _, match := range assignment.FindAllStringSubmatch(content, -1) {
		name, value := match[1], strings.Join(match[2:], "")
		s[name] = reference.ReplaceAllStringFunc(value, func(written string) string {
			parts := reference.FindStringSubmatch(written)
			variable, fallback := parts[1]+parts[2], parts[3]
			return cmp.Or(s[variable], fallback)
		})
	}
}

// addresses are the URLs of a kind of server, by their variables.
func (s settings) addresses(c client) map[string]url.URL {
	found := map[string]url.URL{}
	for name, value := range s {
		if address := parseAddress(value); text.Matches(c.schemes, address.Scheme) {
			found[name] = address
		}
	}
	return found
}

// parseAddress reads what will be kept of an address: its scheme, user, path and options. It passes over the password
// and the hosts, in which people leave what no URL may have. For anything but an address, it gives no scheme.
func parseAddress(value string) url.URL {
	asURL := regexp.MustCompile(`^([\w+:]+)://(?:([^:/@]*)(?::.*)?@)?[^/?]*([^?]*)\??(.*)`)
	if parts := asURL.FindStringSubmatch(value); parts != nil {
		user, _ := url.PathUnescape(parts[2]) // if it cannot be read, it gets the usual one
		path, _ := url.PathUnescape(parts[3]) // likewise
		return url.URL{Scheme: strings.ToLower(parts[1]), User: url.User(user), Path: path, RawQuery: parts[4]}
	}
	keywords := map[string]string{} // PostgreSQL's other form: host=db user=me dbname=shop
	for word := range strings.FieldsSeq(value) {
		key, given, _ := strings.Cut(word, "=")
		keywords[key] = strings.Trim(given, "'")
	}
	startsWithKeyword := regexp.MustCompile(`^\w+=`).MatchString(value)
	if !startsWithKeyword || keywords["dbname"] == "" {
		return url.URL{}
	}
	return url.URL{Scheme: "postgres", User: url.User(keywords["user"]), Path: "/" + keywords["dbname"]}
}

// namesOf lists the variables that are set and hold one of some parts, such as USER.
func (s settings) namesOf(c client, parts string) (names []string) {
	all := slices.Sorted(maps.Keys(s))
	for prefix := range strings.FieldsSeq(c.prefixes) {
		for part := range strings.FieldsSeq(parts) {
			for _, name := range all {
				if text.Matches(prefix+part, name) {
					names = append(names, name)
				}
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
	if strings.HasPrefix(address.Scheme, "jdbc:") { // it takes the login only as options
		options.Set("user", address.User.Username())
		options.Set("password", s.postgresPassword())
		address.User = nil
	}
	address.RawQuery = options.Encode()
	return address.String()
}
