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

// prompts checks the project's own prompts.
func (e *exam) prompts(context.Context) {
	files, _ := os.ReadDir(e.p.Path(prompt.Dir)) // most projects have no such folder
	for _, file := range files {
		kind, isMarkdown := strings.CutSuffix(file.Name(), ".md")
		switch {
		case isMarkdown && slices.Contains(prompt.Kinds(), kind):
			e.prompt(kind)
		case !strings.HasPrefix(file.Name(), "."):
			e.warn("%s/%s is not used", prompt.Dir, file.Name()).
				suggest("name it KIND.md, for one of " + strings.Join(prompt.Kinds(), ", "))
		}
	}
}

func (e *exam) prompt(kind string) {
	p, err := prompt.Load(e.p.Repo.Dir, kind)
	if err == nil {
		err = tryPrompt(kind, p)
	}
	if err != nil {
		e.fail("%s", strings.TrimPrefix(err.Error(), "template: ")).
			suggest("see the built-in one with: autobuild config prompt --built-in " + kind)
		return
	}
	e.pass("%s replaces the built-in prompt", p.Path)
}

// tryPrompt fills in the prompts that judge finished work, and only parses any other. In those, a
// misspelt name shows when one is filled in, before its session starts.
func tryPrompt(kind string, p prompt.Prompt) error {
	switch kind {
	case verifier.Kind:
		return verifier.TryPrompt(p)
	case verifier.InquiryKind:
		return verifier.TryInquiryPrompt(p)
	case verifier.SecondLookKind:
		return verifier.TrySecondLookPrompt(p)
	}
	tree := parse.New(p.Path)
	tree.Mode = parse.SkipFuncCheck
	_, err := tree.Parse(p.Text, "", "", map[string]*parse.Tree{})
	return err
}
