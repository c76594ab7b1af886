package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autobuild/internal/testkit/tools"
)

// initAndRun lets init choose the settings, and runs a task that adds a file and one that breaks the tests.
func (b *boxed) initAndRun(breaks string) {
	b.t.Helper()
	b.Must(os.RemoveAll(b.Repo + "/.autobuild"))
	b.Task("good", "write good")
	b.Task("breaks", breaks)
	b.Run(0, "init")
	b.Commit()
	before := strings.TrimSpace(b.Git("rev-parse", "HEAD"))
	sandbox := strings.Replace(b.settings[0], ": ", "=", 1)
	b.Run(3, "run", "--set", sandbox, "--set", "max_repairs=0", "--set", "max_parallel=1")
	b.Expect("good=done", "breaks=blocked")
	b.says(b.Run(0, "logs", "breaks"), "AssertionError")
	landed := b.Git("diff", "--name-only", before, "main", "--", ":!tasks")
	if strings.TrimSpace(landed) != "good" {
		b.t.Errorf("these files landed:\n%s", landed)
	}
}

// editableBackend builds an editable wheel, and needs nothing from an index to do so.
const editableBackend = `import os, zipfile
def build_editable(folder: str, config_settings: object = None, metadata_directory: object = None) -> str:
    name = "calc-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("calc.pth", os.path.abspath("src"))
        wheel.writestr("calc-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: calc\nVersion: 1\n")
        wheel.writestr("calc-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("calc-1.dist-info/RECORD", "")
    return name
`

const calcTest = `import calc, unittest
class Test(unittest.TestCase):
    def test_answer(self) -> None:
        self.assertEqual(calc.answer, 42)
`

func TestInitSetsUpAPythonPackage(t *testing.T) {
	withAndWithoutBubblewrap(t, func(t *testing.T, b *boxed) {
		b.Write("pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n")
		b.Write("backend.py", editableBackend)
		b.Write("src/calc.py", "answer = 42\n")
		b.Write("tests/test_calc.py", calcTest)
		b.Write(".gitignore", "__pycache__\n.venv\n")

		// The user's own environment is active, and imports the checkout.
		b.shell(tools.Path(t, "python3") + " -m venv --without-pip .venv")
		sites, _ := filepath.Glob(b.Repo + "/.venv/lib/python*/site-packages")
		b.Must(os.WriteFile(sites[0]+"/calc.pth", []byte(b.Repo+"/src\n"), 0o666))
		b.prependToPath(b.Repo + "/.venv/bin")
		b.Env = append(b.Env, "VIRTUAL_ENV="+b.Repo+"/.venv", "PIP_NO_INDEX=1")

		b.initAndRun("write src/calc.py 'answer = None'")
	})
}

func TestInitSetsUpAPnpmProjectWithItsStoreInTheCache(t *testing.T) {
	b := newBox(t, "bubblewrap")
	b.Must(os.Symlink(tools.Path(t, "pnpm"), b.Root+"/bin/pnpm"))
	b.Write("../package/package.json", `{"name": "answer", "version": "1.0.0"}`)
	b.Write("../package/index.js", "module.exports = 42\n")
	b.Write("package.json", `{"scripts": {"test": "node test.js"}, "dependencies": {"answer": "file:answer.tgz"}}`)
	b.Write("index.js", "module.exports = require('answer')\n")
	b.Write("test.js", "require('assert').equal(require('./index'), 42)\n")
	b.Write(".npmrc", "offline=true\nupdate-notifier=false\n")
	b.Write(".gitignore", "node_modules\n")
	b.shell("tar -czf answer.tgz -C .. package && ../bin/pnpm install --lockfile-only")

	b.initAndRun("write index.js 'module.exports = 0'")

	const inCache = `checks=case $(pnpm store path) in ~/.cache/*) ;; *) false ;; esac`
	out := b.Run(0, "doctor", "--rehearse", "--set", "sandbox=bubblewrap", "--set", inCache)
	b.says(out, "setup and the checks pass")
}
