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
	doneMark     = lazy(`(?i)^[^\pL]*✅|✅\W*(done|completed?|merged)?[^\pL]*$|[(\[](done|completed?)[)\]]|[—–-] \**(done|completed?)\**\s*$`)
	personMark   = lazy(`(?i)[(\[]\W*(human|manual)(\W+(step|task|action|only))?\W*[)\]]|[—–-] \**(human|manual)\**\s*$|` +
		`\b(needs?|requires?|requiring|needing)[ _-](an? )?(human|person|manual (step|action|work|setup|intervention))s?\b([^-]|$)|` +
		`\b(human|manual)[ _-]((action|input|step|intervention)[ _-])?(required|needed|only)\b|^\W*(human|manual) (tickets|tasks|steps)\W*$`)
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
		title := strings.ReplaceAll(strings.ReplaceAll(m[4], "**", ""), "~~", "")
		e := entry{
			line: l, id: m[3], title: strings.Trim(doneMark().ReplaceAllString(title, ""), " \t—–:-"),
			done: strings.ContainsAny(m[1], "xX") || strings.Contains(m[2], "~~") || strings.Contains(m[2], "✅") || doneMark().MatchString(m[4]),
		}
		if all = append(all, e); slices.ContainsFunc(l.headings, orderHeading().MatchString) {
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
	s.Format, s.sequential, s.Checks = "tickets", true, verification(lines)
	var files []string
	byID := map[string]string{}
	err := fs.WalkDir(s.fsys, folder, func(file string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && backlog.IsTaskFile(file) {
			files = append(files, file)
			if m := ticketFile().FindStringSubmatch(d.Name()); m != nil {
				id := strings.ToLower(m[1])
				byID[id] = cmp.Or(byID[id], file)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	people, used, listed := ticketsForPeople(lines), map[string]bool{}, map[string]bool{}
	for _, e := range order {
		id := strings.ToLower(e.id)
		if listed[id] {
			s.skip(e.id, "line %d lists it again", e.number)
			continue
		}
		listed[id] = true
		it := &item{key: e.id, id: e.id, title: e.title, status: backlog.Todo, priority: backlog.DefaultPriority}
		file := cmp.Or(byID[id], byID[id[strings.IndexByte(id, '-')+1:]])
		if used[file] = true; file != "" {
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
		if l.code || len(ids) == 0 || !needsPerson(l.text) && !slices.ContainsFunc(l.headings, needsPerson) {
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

// readTicket fills in an item from its file. A ticket states things in front
// matter, on lines such as "**Status:** Done", or under a heading of that name.
func (s *source) readTicket(it *item, file string) error {
	content, err := s.read(file, backlog.MaxTaskBytes)
	if err != nil {
		return err
	}
	it.body = backlog.Body([]byte(content))
	task := backlog.Parse(file, []byte(content))
	it.title, it.needs = cmp.Or(it.title, task.Title), slices.Clone(task.DependsOn)
	prefix, _, _ := strings.Cut(strings.ToLower(it.key), "-")
	status, person := "", false
	for _, l := range scan(content) {
		plain := strings.TrimLeft(strings.NewReplacer("*", "", "`", "", `"`, "").Replace(l.text), "->#| \t")
		key, value, isKey := strings.Cut(plain, ":")
		switch {
		case l.code || plain == "":
			continue
		case l.isHeading && !isKey:
			person = person || needsPerson(plain) && !strings.HasSuffix(plain, "?")
			continue
		case len(l.headings) > 0 && (!isKey || anyTicket().MatchString(key)):
			key, value = l.headings[len(l.headings)-1], plain
		}
		word := keyval.Fold(strings.TrimFunc(value, func(r rune) bool { return r > 0x2000 || strings.ContainsRune(" .|[]", r) }))
		switch keyval.Fold(key) {
		case "status":
			// Further down, a status is more likely that of something to be built.
			if n := len(l.headings); n <= 1 || factsHeading().MatchString(l.headings[n-1]) || strings.Contains(l.text, "**Status") {
				status = cmp.Or(status, strings.TrimSpace(value))
			}
		case "dependson", "dependencies", "blockedby", "prerequisites":
			for _, id := range anyTicket().FindAllString(value, -1) {
				if strings.HasPrefix(strings.ToLower(id), prefix+"-") { // not UTF-8 or SHA-256
					it.needs = append(it.needs, id)
				}
			}
		case "type", "owner", "assignee", "executor", "mode":
			person = person || word == "human" || word == "manual"
		case "human", "manual", "requireshuman", "needshuman", "humanrequired":
			person = person || strings.HasPrefix(word, "yes") || word == "true" || word == "required"
			continue
		}
		person = person || needsPerson(plain) && !slices.Contains([]string{"no", "none", "false"}, word)
	}
	it.status = s.ticketStatus(it.key, status, path.Base(path.Dir(file)))
	if person && it.status != backlog.Done {
		it.status = backlog.Human
	}
	return nil
}

// ticketStatus reads a status such as "✅ Done (2026-05-10)", or else the name of
// the ticket's folder.
func (s *source) ticketStatus(key, status, folder string) backlog.Status {
	if t, _ := asKey("status", folder); t.Status == backlog.Done {
		return backlog.Done
	}
	status, _, _ = strings.Cut(status, "(")
	return s.status(key, strings.TrimFunc(status, func(r rune) bool { return r > 0x2000 || r < 'A' }))
}

// verification finds the commands under a heading about verifying: the lines of
// its code blocks, and the code in its bullets.
func verification(lines []line) []string {
	checks := []string{}
	var block []string
	for _, l := range lines {
		command := strings.TrimPrefix(strings.TrimSpace(l.text), "$ ")
		switch {
		case len(l.headings) == 0 || !slices.ContainsFunc(l.headings[min(1, len(l.headings)-1):], checkHeading().MatchString):
		case l.fence:
			// Lines that share a shell's state, or run on, only work together.
			if slices.ContainsFunc(block, func(s string) bool { return shellState().MatchString(s) || strings.HasSuffix(s, `\`) }) {
				block = []string{"set -e\n" + strings.Join(block, "\n")}
			}
			checks, block = append(checks, block...), nil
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
