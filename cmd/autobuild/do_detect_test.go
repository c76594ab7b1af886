package main

import (
	"os"
	"testing"
)

func TestDoWithNoSettingsChecksEachPart(t *testing.T) {
	d := newDoWorld(t)
	d.Git("rm", "--quiet", "-r", ".autobuild")
	d.Write("api/package.json", "{}")
	d.Write("api/Makefile", "test:\n\ttest ! -e broken\n")
	d.Write("web/package.json", "{}")
	d.Write("web/Makefile", "test:\n\ttest ! -e broken\n")
	// This formatter objects to the request's task files, unless it is told to pass them over.
	d.Write("../bin/prettier", "#!/bin/sh\ngrep -q autobuild-run .prettierignore\n")
	d.Must(os.Chmod(d.Root+"/bin/prettier", 0o755))
	d.Write("Makefile", "lint:\n\tprettier --check .\n")
	d.Write(".prettierignore", "dist\n")
	d.Commit()
	const needsRepair = `if [ $N = 1 ]; then write api/broken; else rm api/broken; fi`
	d.on("classify", replies(small(proposal("a", `write a; `+needsRepair))))
	out := d.Run(0, "do", "--id", "x", "--set", "sandbox=none", "Build it")
	d.has(out, "make lint; cd api && make test; cd web && make test")
	d.changes("autobuild-do/x", "a")
}
