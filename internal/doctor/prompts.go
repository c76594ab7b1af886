package doctor

import (
	"context"
	"os"
	"slices"
	"strings"
	"text/template/parse"

	"autobuild/reaper/verifier"
	"autobuild/session/prompt"
)

// prompts checks the project's own prompts. Apart from the verifier's, a misspelt name shows only when one is filled in, before its session starts.
func (e *exam) prompts(context.Context) {
	files, _ := os.ReadDir(e.p.Path(prompt.Dir))
	for _, file := range files {
		kind, markdown := strings.CutSuffix(file.Name(), ".md")
		if !markdown || !slices.Contains(prompt.Kinds(), kind) {
			if file.Name()[0] != '.' {
				e.add(Warn, "name it KIND.md, for one of "+strings.Join(prompt.Kinds(), ", "), "%s/%s is not used", prompt.Dir, file.Name())
			}
			continue
		}
		p, err := prompt.Load(e.p.Repo.Dir, kind)
		if err == nil && kind == verifier.Kind {
			err = verifier.TryPrompt(p)
		} else if err == nil {
			tree := parse.New(p.Path)
			tree.Mode = parse.SkipFuncCheck
			_, err = tree.Parse(p.Text, "", "", map[string]*parse.Tree{})
		}
		if err != nil {
			e.add(Fail, "see the built-in one with: autobuild config prompt --built-in "+kind, "%s", strings.TrimPrefix(err.Error(), "template: "))
		} else {
			e.add(Pass, "", "%s replaces the built-in prompt", p.Path)
		}
	}
}
