package importer

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autobuild/backlog"
)

const ticketID = `(?:[A-Z]+-)*[A-Za-z][A-Za-z0-9]*-\d+[A-Za-z]?(?:\.\d+[a-z]?)*`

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
		number := id[strings.LastIndex(id, "-")+1:]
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
	s.skipOtherLines(lines, order)
	return nil
}

// skipOtherLines names what the list says besides its tickets.
func (s *source) skipOtherLines(lines []line, order []entry) {
	isEntry := map[int]bool{}
	hasEntries := map[*section]bool{}
	for _, e := range order {
		isEntry[e.number] = true
		hasEntries[e.section] = true
	}
	saysMore := false
	for _, l := range lines {
		switch {
		case isEntry[l.number] || l.blank() || l.isHeading:
		case hasEntries[l.section] && l.prose() && listItem().MatchString(l.text):
			s.skip(strings.TrimSpace(l.text), "line %d is no numbered ticket such as `1. TICKET-001`", l.number)
		default:
			saysMore = true
		}
	}
	if saysMore {
		s.skip("the rest of "+s.name, "it is not copied into the tasks, so keep the file for agents to read")
	}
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
