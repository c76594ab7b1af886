package runner

import (
	"maps"
	"slices"
	"strconv"

	"autobuild/backlog/store"
	"autobuild/internal/git"
	"autobuild/session/evidence"
)

// attached is a session's evidence, once it is in git.
type attached struct {
	files   []store.Attachment
	commit  string   // holds them, and is on no branch
	leftOut []string // the files that are not among them, and why
}

// attach stores the evidence that the session has left. res is nil if it left no result.
func (a *attempt) attach(res *result) (stored attached, err error) {
	var named []string
	if res != nil {
		named = res.evidence
	}
	files, leftOut := evidence.Collect(a.record.Session.Dir, named)
	stored.leftOut = leftOut
	if len(files) == 0 {
		return stored, nil
	}
	repo, entries := a.store.Repo, map[string]git.Entry{}
	for i, f := range files {
		blob, err := repo.Write("blob", f.Data)
		if err != nil {
			return stored, err
		}
		entries[strconv.Itoa(i)] = git.Entry{Mode: git.ModeFile, ID: blob} // git would refuse some names
		stored.files = append(stored.files, store.Attachment{Name: f.Name, Type: f.Type, Size: len(f.Data), Blob: blob})
	}
	tree, err := repo.Edit("", entries)
	if err != nil {
		return stored, err
	}
	stored.commit, err = repo.WriteCommit(git.Commit{Tree: tree, Message: "Evidence for " + a.record.Task + "\n"})
	return stored, err
}

// addTo gives a record the evidence in place of earlier sessions', which shows older work. An errand only adds to that.
func (stored attached) addTo(r *store.Record) {
	if len(stored.files) == 0 && len(stored.leftOut) == 0 {
		return
	}
	all := slices.Clone(stored.files)
	for _, earlier := range r.Attachments {
		hasItsName := func(f store.Attachment) bool { return f.Name == earlier.Name }
		if isErrand(r.Session) && len(all) < evidence.MostFiles && !slices.ContainsFunc(all, hasItsName) {
			all = append(all, earlier)
		}
	}
	r.Attachments, r.Unattached = all, stored.leftOut
	r.Keep = append(r.Keep, stored.commit)
}

// stringsIn lists the strings in a JSON value, at any depth. So it finds a path under whichever key an agent chose.
func stringsIn(value any) (all []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			all = append(all, stringsIn(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(all, stringsIn(v[key])...)
		}
	}
	return all
}
