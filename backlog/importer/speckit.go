package importer

import (
	"path"
	"slices"
	"strings"

	"autobuild/internal/text"
)

// specID is T012, or that as people extend it: T012a, T012A2, T012.1, T012-b, T012_NEW. T012-T014 is two.
const specID = `T-?\d+(?:[A-Za-z]+\d*)?(?:[._-](?:\d+[a-z]?|[a-z]+\d*|[A-Z]+|[A-SU-Z]+\d+))*\b`

var (
	specTask  = lazy("^[*`\\[]*(" + specID + ")[*`\\]:.]*\\s*((?:\\[\\w[\\w ,/+-]*\\](?:\\s+|$)|\\[\\w+\\])*)(.*)")
	specNeeds = lazy(`(?i)\b(?:depends(?: on)?|dependencies|blocked by|requires|after)[*:]*\s+` +
		`((?:` + specID + `(?:[\s,&+–-]|and|through|to)*)+)`)
	specRange    = lazy(`(` + specID + `)(?:\s*(?:-|–|through|to)\s*(` + specID + `))?`)
	specPriority = lazy(`(?i)priority:\s*(P\d+)`)
	// afterShortID is the title of a task that was imported when an id ended at its first letter.
	afterShortID = lazy(`^\**T\d+[a-z]?\b[*:.]*\s*(?:\[\w+\]\s*)*(.*)`)
)

func isSpecKit(found []*box) bool {
	withIDs := 0
	for _, b := range found {
		if specTask().MatchString(b.label) {
			withIDs++
		}
	}
	return withIDs*2 > len(found)
}

// readSpecKit makes an item of each box with an id, and returns the lines that it took.
func (s *source) readSpecKit(found []*box) (taken []line) {
	s.Format = "spec-kit"
	// Every feature numbers its tasks from T001.
	prefix := text.Slug(path.Base(path.Dir(s.name)), 40)
	if prefix != "" {
		prefix += "-"
	}
	var ids []string
	for _, b := range found {
		m := specTask().FindStringSubmatch(b.label)
		if m == nil && b.mark == "P" {
			continue // the note that explains [P]
		}
		if m == nil {
			s.skip(b.label, "line %d has no task id such as T001", b.number)
			continue
		}
		key, tags, title := m[1], m[2], m[3]
		it := &item{key: key, id: prefix + key, title: strings.TrimLeft(title, "—– ")}
		if strings.Count(title, "**")%2 == 1 { // the id opened it
			it.title = strings.Replace(it.title, "**", "", 1)
		}
		it.otherTitles = []string{b.label}
		if short := afterShortID().FindStringSubmatch(b.label); short != nil {
			it.otherTitles = append(it.otherTitles, short[1])
		}
		s.addBox(it, b)
		taken = append(taken, b.lines()...)
		ids = append(ids, key)
		if strings.Contains(tags, "[P]") {
			it.group = b.start + 1 // one for each section
		}
		if p := specPriority().FindStringSubmatch(strings.Join(b.headings, "\n")); p != nil {
			it.priority = s.priority(it.key, p[1])
		}
	}
	for _, it := range s.items {
		for _, list := range specNeeds().FindAllStringSubmatch(it.text, -1) {
			it.needs = append(it.needs, specIDs(list[1], ids)...)
		}
	}
	return taken
}

// specIDs reads "T001, T004-T006". A range is the ids that stand between its ends in all.
func specIDs(list string, all []string) (ids []string) {
	for _, m := range specRange().FindAllStringSubmatch(list, -1) {
		from, to := m[1], m[2]
		first, last, dashed := strings.Cut(from, "-")
		if dashed && slices.Contains(all, first) && !slices.Contains(all, from) {
			from, to = first, "T"+last // T004-006
		}
		ids = append(ids, from)
		if to == "" {
			continue
		}
		start, end := slices.Index(all, from), slices.Index(all, to)
		if start >= 0 && end > start {
			ids = append(ids, all[start+1:end]...)
		}
		ids = append(ids, to)
	}
	return ids
}
