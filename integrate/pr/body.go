package pr

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/integrate/forge"
	"autobuild/internal/git"
	"autobuild/internal/text"
)

// Body builds the text of a pull request, with no secret in it.
// Each part is cut to a share of the forge's size limit, so that none can crowd out another.
type Body struct {
	Share int // bytes

	parts []string
}

// Add adds Markdown that is safe to show, under a heading. If it is blank, both are left out.
func (b *Body) Add(heading, markdown string) {
	if strings.TrimSpace(markdown) == "" {
		return
	}
	cut := text.Head(text.Redact(markdown), b.Share)
	b.parts = append(b.parts, heading+strings.TrimRight(cut, "\n"))
}

// Quote is Add for the words of a person or a model, which must not mention anyone or close an issue.
func (b *Body) Quote(heading, words string) {
	if strings.TrimSpace(words) != "" {
		b.Add(heading, forge.Defuse(text.Head(text.Redact(words), b.Share)))
	}
}

// AddTemplate adds the project's pull request template, if a commit has one.
func (b *Body) AddTemplate(repo *git.Repo, commit string) error {
	template, err := findTemplate(repo, commit)
	b.Add("---\n\n", template)
	return err
}

func (b *Body) String() string { return strings.Join(b.parts, "\n\n") }

// ChecksFact is the line of a list that says which checks a commit has passed.
func ChecksFact(commit string, commands []string) string {
	if len(commands) == 0 {
		return "- **No checks ran.**\n"
	}
	return fmt.Sprintf("- **Checks that passed on %s:** %s\n", git.Short(commit), codeList(commands...))
}

// codeList shows names or commands as code.
func codeList(items ...string) string { return codeListOf(items, len(items)) }

// codeListOf is codeList for the first of total items.
func codeListOf(items []string, total int) string {
	const most = 30
	var spans []string
	for _, item := range items[:min(len(items), most)] {
		spans = append(spans, codeSpan(item))
	}
	if others := max(total, len(items)) - len(spans); others > 0 {
		spans = append(spans, "and "+text.Count(others, "other"))
	}
	return strings.Join(spans, ", ")
}

func codeSpan(item string) string {
	item = text.Head(forge.DefuseLine(text.Redact(item)), 200)
	backticks := strings.Count(item, "`")
	if backticks == 0 {
		return "`" + item + "`"
	}
	fence := strings.Repeat("`", backticks+1)
	return fence + " " + item + " " + fence
}

// Where forges look for a pull request template, in order.
var (
	templateFolders = []string{".forgejo", ".gitea", ".github", "", "docs"}
	templateNames   = []string{"pull_request_template.md", "pull_request_template.txt", "pull_request_template"}
)

// findTemplate is the pull request template in a commit, or "".
func findTemplate(repo *git.Repo, commit string) (string, error) {
	for _, dir := range templateFolders {
		entries, err := listFolder(repo, commit, dir)
		if err != nil {
			return "", err
		}
		for _, e := range entries {
			if e.IsFile() && slices.Contains(templateNames, strings.ToLower(e.Name)) {
				data, err := repo.ReadFile(commit, path.Join(dir, e.Name))
				return strings.TrimSpace(text.Plain(backlog.Body(data))), err // less Gitea's front matter
			}
		}
	}
	return "", nil
}

// listFolder is empty if a commit has no such folder. The root is "".
func listFolder(repo *git.Repo, commit, dir string) ([]git.Named, error) {
	if dir == "" {
		c, err := repo.ReadCommit(commit)
		if err != nil {
			return nil, err
		}
		return repo.ReadTree(c.Tree)
	}
	folder, err := repo.Lookup(commit, dir)
	if err != nil || folder.Mode != git.ModeFolder {
		return nil, err
	}
	return repo.ReadTree(folder.ID)
}
