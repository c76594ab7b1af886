package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autobuild/internal/testkit/tools"
)

// setuptoolsFinder acts as the module does that setuptools installs for a project with no src folder.
const setuptoolsFinder = `import importlib.util, os, sys
MAPPING = {"calc": "REPO/src/calc.py"}
class Finder:
    def find_spec(name, path=None, target=None):
        if os.path.exists(MAPPING.get(name, "")):
            return importlib.util.spec_from_file_location(name, MAPPING[name])
sys.meta_path.append(Finder)
`

// otherFinder keeps its paths to itself.
const otherFinder = `import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        if name == "calc":
            return importlib.util.spec_from_file_location(name, "REPO/src/calc.py")
sys.meta_path.append(Finder)
`

func TestEditableInstallOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	const test = `python3 -c "import calc, sys; assert calc.answer == 42 and sys.customized"`
	type site map[string]string
	for name, tc := range map[string]struct {
		site  site
		check string
	}{
		"path":          {site{"calc.pth": "REPO/src"}, test},
		"own variable":  {site{"calc.pth": "REPO/src"}, "PYTHONPATH=tests " + test},
		"setuptools":    {site{"c.pth": "import __editable__c", "__editable__c.py": setuptoolsFinder}, test},
		"other backend": {site{"c.pth": "import _editable_c", "_editable_c.py": otherFinder}, test},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutBubblewrap(t, func(t *testing.T, b *boxed) {
				b.shell(tools.Path(t, "python3") + " -m venv --without-pip ../env")
				sites, _ := filepath.Glob(b.Root + "/env/lib/python*/site-packages")
				for file, content := range tc.site {
					content = strings.ReplaceAll(content, "REPO", b.Repo)
					b.Must(os.WriteFile(filepath.Join(sites[0], file), []byte(content+"\n"), 0o666))
				}
				b.prependToPath(b.Root + "/env/bin")
				b.Write("pyproject.toml", "")
				b.Write(".gitignore", "__pycache__\n")
				b.Write("src/calc.py", "answer = 42\n")
				// The project's own start-up hook still runs.
				b.Write("tests/sitecustomize.py", "import sys\nsys.customized = True\n")
				b.Env = append(b.Env, "PYTHONPATH="+b.Repo+"/tests")
				b.config("max_repairs: 0", "sandbox_env: [PYTHONPATH]", "checks:", "  - "+tc.check)
				b.Task("good", "write good")
				b.Task("breaks", "write src/calc.py 'answer = None'")
				b.Task("deletes", "rm src/calc.py")
				b.Commit()
				b.Run(3, "run")
				b.Expect("good=done", "breaks=blocked", "deletes=blocked")
			})
		})
	}
}
