package integrate

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/backlog/store"
	"autobuild/integrate/forge"
	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/reaper"
)

// All that we write on a forge starts with a mark, which its pages do not show.
const (
	markStart = "<!-- autobuild "
	markEnd   = " -->\n"
	factsEnd  = "<!-- end of autobuild's facts -->"
)

// mark is what a clone with no records needs to know. People can edit it, so it is never evidence.
type mark struct {
	Version  int      `json:"version"`
	Work     string   `json:"work"`
	Fork     string   `json:"fork,omitempty"`
	Attempts int      `json:"attempts,omitempty"`
	CostUSD  float64  `json:"cost_usd,omitempty"`
	Seen     []string `json:"seen,omitempty"`
}

func (m mark) String() string {
	m.Version = store.Version
	data, _ := json.Marshal(m)
	return markStart + string(data) + markEnd
}

// readMark gives the zero mark if body has none.
func readMark(body string) (m mark) {
	_, rest, _ := strings.Cut(body, markStart)
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&m)
	return m
}

func isID(s string) bool {
	_, err := hex.DecodeString(s)
	return err == nil && len(s) >= 40
}

// description is a pull request's text. Its facts are kept up to date. Its story is written once, and is then for people to edit.
type description struct{ title, facts, story string }

// withFacts replaces the facts in a body, unless a person has taken them out.
func withFacts(body, facts string) string {
	before, rest, _ := strings.Cut(body, markStart)
	if _, after, found := strings.Cut(rest, factsEnd); found {
		return before + facts + after
	}
	return body
}

// describe gives each part a share of the size limit, so that none can crowd out another.
func (s *syncRound) describe(w *trackedPR) (d description, err error) {
	r, t, share := w.record, w.task, s.forge.BodyLimit()/4-200
	file, err1 := s.p.Repo.ReadFile(s.base.Base, t.Path)
	template, err2 := pullTemplate(s.p.Repo, s.base.Base)
	facts, err3 := s.facts(w)
	if err := errors.Join(err1, err2, err3); err != nil {
		return d, err
	}
	d.title = text.Head(forge.DefuseLine(t.Title), 200)
	d.facts = mark{Work: r.Work, Fork: r.Fork, Attempts: r.Attempts, CostUSD: r.CostUSD}.String() + text.Head(facts, share-300) + "\n" + factsEnd
	section := func(title, words string) {
		if strings.TrimSpace(words) != "" {
			d.story += "\n\n## " + title + "\n\n" + text.Head(forge.Defuse(text.Redact(text.Head(words, share))), share)
		}
	}
	if r.Undo {
		d.title = `Revert "` + d.title + `"`
		section("The task that this reverts", backlog.Body(file))
	} else {
		section("The task", backlog.Body(file))
		section("The agent's summary", r.Summary)
	}
	if template != "" {
		d.story += "\n\n---\n\n" + text.Head(template, share)
	}
	return d, nil
}

func (s *syncRound) facts(w *trackedPR) (string, error) {
	r, c := w.record, s.p.Config
	changes, err := s.p.Repo.Diff(r.Fork, r.Work)
	if err != nil {
		return "", err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return s.p.Tasks.Holds(c.Path) })
	protected, err := reaper.Protected(reaper.Work{Task: w.task, Changes: changes, Config: c, Repo: s.p.Repo})
	var b strings.Builder
	if len(protected) > 0 {
		fmt.Fprintf(&b, "> [!WARNING]\n> This changes protected paths: %s\n\n", codeList(git.Paths(protected)))
	}
	fmt.Fprintf(&b, "- **Task:** %s\n", codeList([]string{w.task.Path}))
	i, _ := s.base.Index(r.Task)
	for _, d := range s.base.Dependencies(i) {
		t, state := s.base.Tasks[d], "merged"
		if parent := s.p.Own(s.records[t.ID]); t.Status != backlog.Done && parent != nil {
			state = "merge it first: " + parent.PR.URL
		}
		fmt.Fprintf(&b, "- **Depends on:** %s (%s)\n", codeList([]string{t.ID}), state)
	}
	if len(w.needs) > 0 && w.target == r.Base {
		b.WriteString("- Until that work is merged, the diff shows it too.\n")
	}
	if checks := reaper.Commands(c, w.task); len(checks) > 0 {
		fmt.Fprintf(&b, "- **Checks that passed on %s:** %s\n", git.Short(r.Work), codeList(checks))
	} else {
		b.WriteString("- **No checks ran.**\n")
	}
	if v := r.Verification; r.Cleared() && !r.Undo && v.Name != "" {
		fmt.Fprintf(&b, "- **Verifier (model-labelled):** %s%s\n", cmp.Or(v.Outcome, "unfinished"), map[bool]string{true: "; a person approved the work"}[v.Approved])
	}
	if r.Flaky != "" {
		fmt.Fprintf(&b, "- **Failed once, then passed:** %s\n", codeList([]string{r.Flaky}))
	}
	if !r.Undo {
		fmt.Fprintf(&b, "- **Cost:** %s, in %s\n", text.Dollars(r.CostUSD, r.Estimate), text.Count(r.Attempts, "attempt"))
		if len(r.Committed) > 0 {
			fmt.Fprintf(&b, "- **Left uncommitted by the agent, and included:** %s\n", codeListOf(r.Committed, r.CommittedCount))
		}
	}
	return b.String(), err
}

// codeList shows names or commands as code.
func codeList(items []string) string { return codeListOf(items, len(items)) }

// codeListOf is codeList for the first of total items.
func codeListOf(items []string, total int) string {
	const most = 30
	var spans []string
	for _, item := range items[:min(len(items), most)] {
		item = text.Head(forge.DefuseLine(text.Redact(item)), 200)
		if fence := strings.Repeat("`", strings.Count(item, "`")+1); len(fence) > 1 {
			spans = append(spans, fence+" "+item+" "+fence)
		} else {
			spans = append(spans, "`"+item+"`")
		}
	}
	if others := max(total, len(items)) - len(spans); others > 0 {
		spans = append(spans, "and "+text.Count(others, "other"))
	}
	return strings.Join(spans, ", ")
}

// pullTemplate is the pull request template in a commit, or "".
func pullTemplate(repo *git.Repo, commit string) (string, error) {
	c, err := repo.ReadCommit(commit)
	if err != nil {
		return "", err
	}
	for _, dir := range []string{".forgejo", ".gitea", ".github", "", "docs"} {
		folder := git.Entry{Mode: git.ModeFolder, ID: c.Tree}
		if dir != "" {
			if folder, err = repo.Lookup(commit, dir); err != nil {
				return "", err
			} else if folder.Mode != git.ModeFolder {
				continue
			}
		}
		entries, err := repo.ReadTree(folder.ID)
		if err != nil {
			return "", err
		}
		for _, e := range entries {
			if e.IsFile() && slices.Contains([]string{"pull_request_template.md", "pull_request_template.txt", "pull_request_template"}, strings.ToLower(e.Name)) {
				data, err := repo.ReadFile(commit, path.Join(dir, e.Name))
				return strings.TrimSpace(text.Plain(backlog.Body(data))), err // less Gitea's front matter
			}
		}
	}
	return "", nil
}

// reply tells reviewers what a session has pushed. It names the commit, so that it is posted once for each.
func reply(r *store.Record) string {
	const remembered = 500
	body := mark{Work: r.Work, Seen: r.PR.Seen[max(0, len(r.PR.Seen)-remembered):]}.String() + "autobuild pushed " + r.Work + "."
	if reason := r.Session.For.Reason; reason != "" {
		body += " Why: " + text.Head(forge.DefuseLine(reason), 1000) + "."
	}
	if strings.TrimSpace(r.Summary) != "" {
		body += "\n\n" + text.Head(forge.Defuse(r.Summary), 16<<10)
	}
	return body
}
