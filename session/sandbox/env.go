package sandbox

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"autobuild/internal/proc"
	"autobuild/internal/text"
)

// Patterns of the variables that go in, unless they look like secrets.
const (
	everywhere = "AUTOBUILD_* IS_SANDBOX LANG LANGUAGE LC_* TZ TERM COLORTERM NO_COLOR CI " +
		"GIT_TERMINAL_PROMPT GIT_AUTHOR_* GIT_COMMITTER_* " +
		"GOPROXY GOSUMDB GONOSUMDB GOPRIVATE GOFLAGS GOTOOLCHAIN " +
		"PIP_INDEX_URL PIP_NO_INDEX PIP_TRUSTED_HOST UV_INDEX_URL UV_DEFAULT_INDEX " +
		"npm_config_registry NPM_CONFIG_REGISTRY npm_config_offline pnpm_config_registry " +
		"YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY"
	// These describe the host's own files, which a container does not have.
	onHost = "PATH USER LOGNAME SHELL GOROOT JAVA_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN " +
		"PYENV_ROOT PYENV_VERSION RBENV_ROOT NVM_DIR " + certificates + " " + wheelFolders
	// certificates name files that are made readable too.
	certificates = "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT"
	// wheelFolders list where Python packages come from with no index. Those are made readable too.
	wheelFolders = "PIP_FIND_LINKS UV_FIND_LINKS"
)

// inherited returns a test of whether an entry is in our own environment.
func inherited() func(entry string) bool {
	ours := os.Environ()
	return func(entry string) bool { return slices.Contains(ours, entry) }
}

// masked hides the value of an entry that looks like a secret.
func masked(entry string) string {
	name, value, _ := strings.Cut(entry, "=")
	secretName := text.IsSecretName(name) || text.Matches("*_HEADERS *_CONFIG_CONTENT", name)
	holdsLogin := hasLogin(value) || slices.ContainsFunc(listed(value), hasLogin)
	if value != "" && (secretName || holdsLogin) {
		return name + "=[secret]"
	}
	return entry
}

func hasLogin(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.User != nil
}

// listed splits a list of addresses or folders, as pip and uv take them.
func listed(value string) []string { return strings.Fields(strings.ReplaceAll(value, ",", " ")) }

// Variables gives each KEY or KEY=VALUE of --env its value. Unlike a KEY in the settings, it must have one.
func Variables(entries []string) ([]string, error) {
	env := slices.Clone(entries)
	for i, entry := range env {
		name, _, hasValue := strings.Cut(entry, "=")
		if name == "" {
			return nil, errors.New("a variable has no name: write KEY or KEY=VALUE")
		}
		if hasValue {
			continue
		}
		value, isSet := os.LookupEnv(name)
		if !isSet {
			return nil, fmt.Errorf("the variable %s is not set here: set it, or write %[1]s=VALUE", name)
		}
		env[i] = name + "=" + value
	}
	text.Hide(env)
	return env, nil
}

// passedEnv reads sandbox_env.
func (s Sandbox) passedEnv() (env []string, err error) {
	for _, entry := range s.Config.SandboxEnv {
		name, value, given := strings.Cut(entry, "=")
		if name == "" || strings.ContainsAny(name, " \t\n*") {
			return nil, fmt.Errorf("cannot pass the variable %q: write KEY or KEY=VALUE", name)
		}
		if !given {
			value, given = os.LookupEnv(name)
		}
		if given {
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}

// HostEnviron is our own environment, with what sandbox_env sets.
func (s Sandbox) HostEnviron() []string {
	passed, _ := s.passedEnv() // Wrap reports the error
	return slices.Concat(os.Environ(), passed)
}

// environ is the environment inside.
func (c *Command) environ(env, passed []string, extra []Mount) []string {
	isInherited := inherited()
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return isInherited(entry) && !c.mayInherit(entry)
	})
	own := []string{"HOME=" + c.homeInside(), "PWD=" + c.Dir, c.spec.Owner.Env()}
	return lastOfEachName(slices.Concat(c.registries.Env, env, own, storeVariables(c.cacheInside(), extra), passed))
}

// mayInherit reports whether an entry of our own environment goes in.
// The only secrets that do are the agent's keys, which holdKeys then replaces.
func (c *Command) mayInherit(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	if text.Matches(c.login.KeyVars+" "+c.login.URLVars, name) {
		return true
	}
	allowed := everywhere + " " + c.login.SettingVars
	if !c.box.InContainer() {
		allowed += " " + onHost
	}
	return text.Matches(allowed, name) && masked(entry) == entry
}

func lastOfEachName(env []string) []string {
	var kept []string
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		kept = proc.Without(kept, func(other string) bool { return other == name })
		kept = append(kept, entry)
	}
	return kept
}
