package importer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/keyval"
)

// readTicket fills in an item from its file.
func (s *source) readTicket(it *item, file string) error {
	content, err := s.read(file, backlog.MaxTaskBytes)
	if err != nil {
		return err
	}
	prefix, _, _ := strings.Cut(strings.ToLower(it.key), "-")
	facts := ticketFacts{idPrefix: prefix + "-"}
	for _, l := range uncommented(scan(content, namesTask)) {
		facts.read(l)
	}
	task := backlog.Parse(file, []byte(content))
	it.title = cmp.Or(it.title, task.Title)
	body := backlog.Body([]byte(content))
	front, _, _ := strings.Cut(content, strings.TrimSpace(body))
	if strings.TrimSpace(body) == "" {
		front = content
	}
	it.text = paragraphs(body, titled("Other fields", strings.Trim(front, "- \n")))
	it.needs = slices.Concat(task.DependsOn, facts.needs)
	it.status = s.ticketStatus(it.key, facts.status, path.Base(path.Dir(file)))
	if facts.forPerson && it.status != backlog.Done {
		it.status = backlog.Human
	}
	return nil
}

// ticketFacts is what a ticket states in front matter, on lines
// such as "**Status:** Done", or under a heading of that name.
type ticketFacts struct {
	idPrefix string // that of the ticket's own id, in lower case

	status    string
	needs     []string
	forPerson bool
}

// read takes in one line of the ticket.
func (f *ticketFacts) read(l line) {
	bare := strings.NewReplacer("*", "", "`", "", `"`, "").Replace(l.text)
	bare = strings.TrimLeft(bare, "->#| \t")
	if l.code || bare == "" {
		return
	}
	key, value, isKey := strings.Cut(bare, ":")
	if l.isHeading && !isKey {
		f.notePerson(needsPerson(bare) && !strings.HasSuffix(bare, "?"))
		return
	}
	if len(l.headings) > 0 && (!isKey || anyTicket().MatchString(key)) {
		key, value = l.headings[len(l.headings)-1], bare
	}
	decoration := func(r rune) bool { return isSymbol(r) || strings.ContainsRune(" .|[]", r) }
	word := keyval.Fold(strings.TrimFunc(value, decoration))
	switch keyval.Fold(key) {
	case "status":
		if givesOwnStatus(l) {
			f.status = cmp.Or(f.status, strings.TrimSpace(value))
		}
	case "dependson", "dependencies", "blockedby", "prerequisites":
		for _, id := range anyTicket().FindAllString(value, -1) {
			if strings.HasPrefix(strings.ToLower(id), f.idPrefix) { // not UTF-8 or SHA-256
				f.needs = append(f.needs, id)
			}
		}
	case "type", "owner", "assignee", "executor", "mode":
		f.notePerson(word == "human" || word == "manual")
	case "human", "manual", "requireshuman", "needshuman", "humanrequired":
		f.notePerson(strings.HasPrefix(word, "yes") || word == "true" || word == "required")
		return
	}
	denied := word == "no" || word == "none" || word == "false"
	f.notePerson(needsPerson(bare) && !denied)
}

// notePerson marks the ticket as a person's if one line says so. No other line takes that back.
func (f *ticketFacts) notePerson(said bool) { f.forPerson = f.forPerson || said }

// givesOwnStatus reports whether a status on this line is the ticket's.
// Further down, a status is more likely that of something to be built.
func givesOwnStatus(l line) bool {
	n := len(l.headings)
	return n <= 1 || factsHeading().MatchString(l.headings[n-1]) || strings.Contains(l.text, "**Status")
}

// isSymbol is a rough test for dashes, ticks and emoji.
func isSymbol(r rune) bool { return r > 0x2000 }

// ticketStatus reads a status such as "✅ Done (2026-05-10)", or else the name of
// the ticket's folder.
func (s *source) ticketStatus(key, status, folder string) backlog.Status {
	if t, _ := asKey("status", folder); t.Status == backlog.Done {
		return backlog.Done
	}
	status, _, _ = strings.Cut(status, "(")
	return s.status(key, strings.TrimFunc(status, func(r rune) bool { return isSymbol(r) || r < 'A' }))
}
