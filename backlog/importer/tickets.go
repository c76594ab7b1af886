package importer

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
	"autobuild/internal/keyval"
)

const ticketID = `[A-Za-z][A-Za-z0-9]*-\d+[a-z]?`

var (
	anyTicket    = lazy(`\b` + ticketID + `\b`)
	ticketFile   = lazy(`^(` + ticketID + `|\d+)(?:[^A-Za-z0-9]|$)`)
	orderLine    = lazy(`^\s*\d+[.)]\s+(\[[ xX]\]\s*)?([^\pL\d]*)(` + ticketID + `)\b[*_~\x60]*(?:\]\([^)]*\))?(.*)`)
	orderHeading = lazy(`(?i)\b(order|ordering|sequence)\b`)
	checkHeading = lazy(`(?i)\b(verif\w+|validation|checks|quality gates?)\b`)
	factsHeading = lazy(`(?i)\b(status|meta\w*|info\w*|details|overview|summary)\W*$`)
	codeSpan     = lazy("^\\s*(?:[-*+]|\\d+[.)])\\s[^`]*`([^`]+)`")
	shellState   = lazy(`^(cd|export|source|set|\.) `)
	doneMark     = lazy(`(?i)^[^\pL]*✅` + // ✅ Title
		`|✅\W*(done|completed?|merged)?[^\pL]*$` + // Title ✅ done
		`|[(\[](done|completed?)[)\]]` + // Title (done)
		`|[—–-] \**(done|completed?)\**\s*$`) // Title - done
	personMark = lazy(`(?i)[(\[]\W*(human|manual)(\W+(step|task|action|only))?\W*[)\]]` + // (manual step)
		`|[—–-] \**(human|manual)\**\s*$` + // Title - manual
		`|\b(needs?|requires?|requiring|needing)[ _-](an? )?` + // needs a person
		`(human|person|manual (step|action|work|setup|intervention))s?\b([^-]|$)` +
		`|\b(human|manual)[ _-]((action|input|step|intervention)[ _-])?(required|needed|only)\b` + // human input needed
		`|^\W*(human|manual) (tickets|tasks|steps)\W*$`) // a heading: Manual steps
	denial = lazy(`(?i)\b(no|not|never|without|if|unless)\b|n't\b`)
)

// entry is a line of the execution order.
type entry struct {
	line
	id, title string
	done      bool
}

// executionOrder finds the numbered tickets: those under a heading about order
// if there are any, since other lists may name tickets too.
func executionOrder(lines []line) []entry {
	var all, headed []entry
	for _, l := range lines {
		m := orderLine().FindStringSubmatch(l.text)
		if m == nil || l.code {
			continue
		}
		box, id := m[1], m[3]
		before, after := m[2], m[4] // the id
		title := strings.ReplaceAll(strings.ReplaceAll(after, "**", ""), "~~", "")
		title = strings.Trim(doneMark().ReplaceAllString(title, ""), " \t—–:-")
		ticked := strings.ContainsAny(box, "xX") || strings.Contains(before, "✅")
		struckOut := strings.Contains(before, "~~")
		e := entry{line: l, id: id, title: title, done: ticked || struckOut || doneMark().MatchString(after)}
		all = append(all, e)
		if slices.ContainsFunc(l.headings, orderHeading().MatchString) {
			headed = append(headed, e)
		}
	}
	if len(headed) > 0 {
		return headed
	}
	return all
}

// ticketFolder finds tickets/ beside the source or at the top, or returns "".
func (s *source) ticketFolder() string {
	for _, dir := range []string{path.Dir(s.name), "."} {
		entries, _ := fs.ReadDir(s.fsys, dir) // a folder that cannot be listed shows none
		for _, e := range entries {
			if e.IsDir() && strings.EqualFold(e.Name(), "tickets") {
				return path.Join(dir, e.Name())
			}
		}
	}
	return ""
}

func (s *source) readTickets(lines []line, order []entry, folder string) error {
	s.Format = "tickets"
	s.sequential = true
	s.Checks = verification(lines)
	files, byID, err := s.ticketFiles(folder)
	if err != nil {
		return err
	}
	people := ticketsForPeople(lines)
	used := map[string]bool{}   // files
	listed := map[string]bool{} // ids
	for _, e := range order {
		id := strings.ToLower(e.id)
		if listed[id] {
			s.skip(e.id, "line %d lists it again", e.number)
			continue
		}
		listed[id] = true
		it := &item{key: e.id, id: e.id, title: e.title, status: backlog.Todo, priority: backlog.DefaultPriority}
		_, number, _ := strings.Cut(id, "-")
		file := cmp.Or(byID[id], byID[number])
		if file != "" {
			used[file] = true
			if err := s.readTicket(it, file); err != nil {
				return err
			}
		}
		switch {
		case e.done || it.status == backlog.Done:
			it.status = backlog.Done
		case people[id]:
			it.status = backlog.Human
		case file == "":
			it.status = backlog.Draft
			s.warn("%s has no file in %s, so it is held as a draft", e.id, folder)
		}
		s.add(it)
	}
	for _, file := range files {
		if !used[file] {
			s.skip(file, "the execution order does not name it")
		}
	}
	return nil
}

// ticketFiles lists the tickets below folder, and gives the first that starts with each id or number, in lower case.
func (s *source) ticketFiles(folder string) (files []string, byID map[string]string, err error) {
	byID = map[string]string{}
	err = fs.WalkDir(s.fsys, folder, func(file string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || !backlog.IsTaskFile(file) {
			return err
		}
		files = append(files, file)
		if m := ticketFile().FindStringSubmatch(d.Name()); m != nil {
			id := strings.ToLower(m[1])
			byID[id] = cmp.Or(byID[id], file)
		}
		return nil
	})
	return files, byID, err
}

// needsPerson reports whether s says that a person must act, with no "not" or "if" just before that.
func needsPerson(s string) bool {
	at := personMark().FindStringIndex(s)
	return at != nil && !denial().MatchString(s[max(at[0]-12, 0):at[0]])
}

// ticketsForPeople finds the tickets that the list marks as needing a person, on
// their own line or by the heading above them.
func ticketsForPeople(lines []line) map[string]bool {
	people := map[string]bool{}
	for _, l := range lines {
		ids := anyTicket().FindAllString(l.text, -1)
		if l.code || len(ids) == 0 {
			continue
		}
		if !needsPerson(l.text) && !slices.ContainsFunc(l.headings, needsPerson) {
			continue
		}
		if orderLine().MatchString(l.text) {
			ids = ids[:1] // the others are only mentioned
		}
		for _, id := range ids {
			people[strings.ToLower(id)] = true
		}
	}
	return people
}

// readTicket fills in an item from its file.
func (s *source) readTicket(it *item, file string) error {
	content, err := s.read(file, backlog.MaxTaskBytes)
	if err != nil {
		return err
	}
	prefix, _, _ := strings.Cut(strings.ToLower(it.key), "-")
	facts := ticketFacts{idPrefix: prefix + "-"}
	for _, l := range scan(content) {
		facts.read(l)
	}
	task := backlog.Parse(file, []byte(content))
	it.title = cmp.Or(it.title, task.Title)
	it.body = backlog.Body([]byte(content))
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
	plain := strings.NewReplacer("*", "", "`", "", `"`, "").Replace(l.text)
	plain = strings.TrimLeft(plain, "->#| \t")
	if l.code || plain == "" {
		return
	}
	key, value, isKey := strings.Cut(plain, ":")
	if l.isHeading && !isKey {
		f.notePerson(needsPerson(plain) && !strings.HasSuffix(plain, "?"))
		return
	}
	if len(l.headings) > 0 && (!isKey || anyTicket().MatchString(key)) {
		key, value = l.headings[len(l.headings)-1], plain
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
	f.notePerson(needsPerson(plain) && !denied)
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

// verification finds the commands under a heading about verifying: the lines of
// its code blocks, and the code in its bullets.
func verification(lines []line) []string {
	checks := []string{}
	var block []string
	for _, l := range lines {
		if !aboutChecks(l.headings) {
			continue
		}
		command := strings.TrimPrefix(strings.TrimSpace(l.text), "$ ")
		switch {
		case l.fence:
			checks = append(checks, blockChecks(block)...)
			block = nil
		case l.code && command != "" && command[0] != '#':
			block = append(block, command)
		case !l.code && !orderLine().MatchString(l.text):
			if m := codeSpan().FindStringSubmatch(l.text); m != nil && !slices.Contains(checks, m[1]) {
				checks = append(checks, m[1])
			}
		}
	}
	return checks
}

// aboutChecks reports whether a heading is about verifying. The file's title counts only if it is the one heading.
func aboutChecks(headings []string) bool {
	if len(headings) > 1 {
		headings = headings[1:]
	}
	return slices.ContainsFunc(headings, checkHeading().MatchString)
}

// blockChecks makes each command a check. Commands that share a shell's state, or run on, only work together.
func blockChecks(commands []string) []string {
	for _, command := range commands {
		if shellState().MatchString(command) || strings.HasSuffix(command, `\`) {
			return []string{"set -e\n" + strings.Join(commands, "\n")}
		}
	}
	return commands
}
