package services

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"autobuild/internal/proc"
)

var redisClient = client{schemes: "redis redis+* rediss valkey", prefixes: "REDIS_ *_REDIS_ REDIS_TEST_"}

func startRedis(s *server) error {
	program := findRedis()
	if program == "" {
		return errors.New("redis-server is not installed; install Redis or Valkey, in the image if there is one")
	}
	// With a rule for saving, it also saves when it is stopped.
	settings := fmt.Sprintf("port %d\nbind %s\nsave 86400 1\n", s.port, strings.Join(s.hosts(), " "))
	if s.Password != "" {
		settings += "requirepass " + s.Password + "\n"
	}
	cmd := proc.Cmd{
		Argv:  []string{program, "-"},
		Dir:   s.dir(),
		Env:   append(slices.Clone(s.env), "LC_ALL=C"), // it refuses a locale that is not installed
		Stdin: strings.NewReader(settings),
	}
	if err := s.launch(cmd, s.saysReady); err != nil {
		return err
	}
	s.env = append(s.env, s.redisVariables(readSettings(s.EnvFiles, s.env))...)
	return nil
}

// findRedis gives the server on PATH, or "".
func findRedis() string {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if program, err := proc.LookPath(name); err == nil {
			return program
		}
	}
	return ""
}

// redisVariables lead to the server: REDIS_URL, and those of the project's own that would lead elsewhere.
func (s *server) redisVariables(project settings) []string {
	move := func(address url.URL) string {
		address.Scheme = strings.Replace(address.Scheme, "rediss", "redis", 1)
		address.User = nil
		if s.Password != "" {
			address.User = url.UserPassword("default", s.Password)
		}
		return s.moved(address)
	}
	env := []string{"REDIS_URL=" + move(url.URL{Scheme: "redis"})}
	for name, address := range project.addresses(redisClient) {
		env = append(env, name+"="+move(address))
	}
	return append(env, project.movedParts(redisClient, s.port, s.Password)...)
}
