package registry

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/testkit/tools"
	"autobuild/session/sandbox"
)

func TestWhatAChangeAdds(t *testing.T) {
	t.Setenv("MIRROR", "a.test")
	for _, c := range [][3]string{
		{".npmrc", "\ufeffregistry = https://a.test/\r\n; registry=https://no.test\r\n", "a.test"},
		{"web/.npmrc", "@acme:registry=https://a.test:8443/npm\n//no.test/:_authToken=x", "a.test:8443"},
		{".npmrc", "registry=https://${MIRROR}", "that a variable names"},
		{".yarnrc.yml", "npmScopes:\n  acme:\n    npmRegistryServer: \"https://a.test\"\n", "a.test"},
		{"requirements.txt", "--extra-index-url=http://127.0.0.1:8080/\nx @ https://no.test", "127.0.0.1:8080"},
		{"requirements/base.txt", "-i https://me:pw@a.test/simple", "a.test"},
		{"pyproject.toml", "urls.Source='https://no.test'\n[[tool.uv.index]]\nurl='https://a.test'", "a.test"},
		{"pyproject.toml", "[tool.poetry]\nsource = [{name = 'a', url = 'https://a.test'}]", "a.test"},
		{"Pipfile", "[[source]]\nurl = 'https://pypi.org/simple'", ""},
		{".cargo/config.toml", "[source.mirror]\nregistry = 'sparse+https://a.test/index/'", "a.test"},
		{"Gemfile", "source \"https://a.test\" do\ngem 'x', git: 'https://no.test'", "a.test"},
		{"pom.xml", "<url>https://no.test</url><repositories>\n<url>https://a.test</url></repositories>", "a.test"},
		{"app/build.gradle.kts", `repositories { maven { url = uri("https://a.test") } }`, "a.test"},
		{"gradle/wrapper/gradle-wrapper.properties", `distributionUrl=https\://a.test/gradle.zip`, "a.test"},
		{".npmrc", "registry=https://*/", ""},
	} {
		file, content := c[0], []byte(c[1])
		got := strings.Join(Added(sandbox.Sandbox{}, file, nil, content), " ")
		if got != c[2] || !CanName(file) || Added(sandbox.Sandbox{}, file, content, content) != nil {
			t.Errorf("%s adds %q, not %q", file, got, c[2])
		}
	}
	if CanName("README.md") || CanName("test/fixtures/a/.npmrc") {
		t.Error("a file that is not the project's settings can name a registry")
	}
}

// userWith has a home of their own, with these files.
func userWith(t *testing.T, files map[string]string) user {
	home := t.TempDir()
	for name, content := range files {
		path := filepath.Join(home, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{"HOME=" + home, "XDG_CONFIG_HOME=" + home + "/.config", "GOENV=" + home + "/goenv"}
	return user{env: append(env, "PATH="+os.Getenv("PATH"))}
}

func projectOf(names ...string) project {
	p := project{names: map[string]bool{}}
	for _, name := range names {
		p.names[name] = true
	}
	return p
}

func hostNames(found sandbox.Registries) (names []string) {
	for _, host := range found.Hosts {
		names = append(names, host.String())
	}
	return names
}

func TestManagersSayWhichMirrorsTheyUse(t *testing.T) {
	tools.Path(t, "npm")
	u := userWith(t, map[string]string{
		".npmrc":               "registry=https://npm.test/\n@a:registry=https://acme.test\n//npm.test/:_auth=pw",
		"goenv":                "GOPROXY=go.test,direct\nGOSUMDB=off\n",
		".config/pip/pip.conf": "[global]\nindex-url = https://me:pw@pip.test/simple\n",
		".cargo/config.toml":   "build.jobs=1\n[registries.a]\nindex='sparse+https://cargo.test/'\ntoken='pw'",
	})
	found := gather(u, projectOf("package.json", "go.mod", "setup.py", "Cargo.toml"))
	want := strings.Fields("acme.test cargo.test go.test index.crates.io npm.test pip.test static.crates.io")
	if !slices.Equal(hostNames(found), want) {
		t.Errorf("got %q", hostNames(found))
	}
	inside := strings.Join(found.Env, "\n") + found.Files[".npmrc"] + found.Files[".cache/cargo/config.toml"]
	for _, setting := range []string{"GOPROXY=go.test,direct", "=https://pip.test/", "@a:registry=", "cargo.test"} {
		if !strings.Contains(inside, setting) || strings.Contains(inside, "pw") || strings.Contains(inside, "jobs") {
			t.Errorf("%s is missing, or there is too much:\n%s", setting, inside)
		}
	}
}

func TestAManagerThatIsNotOnTheHostHasItsUsualRegistry(t *testing.T) {
	u := user{env: []string{"HOME=" + t.TempDir(), "PATH=" + t.TempDir()}}
	want := []string{"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"}
	if got := hostNames(gather(u, projectOf("package.json"))); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := hostNames(gather(u, projectOf("README.md"))); !slices.Contains(got, "pypi.org") {
		t.Errorf("a project with no manager yet gets only %q", got)
	}
}

func TestOnlyTheProjectsTopOpensALocalPort(t *testing.T) {
	p := projectOf("Gemfile")
	p.settings = map[string][]byte{
		".npmrc":          []byte("registry=http://localhost:4000"),
		"examples/.npmrc": []byte("registry=http://localhost:5000\n@a:registry=https://a.test"),
	}
	want := []string{"index.rubygems.org", "rubygems.org", "localhost:4000", "a.test"}
	if got := hostNames(gather(user{}, p)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
