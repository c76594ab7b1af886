package git

// Change is one path that differs between two trees.
type Change struct {
	Path     string
	Old, New Entry
}

// Paths lists the changed paths.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

// Diff lists the files, links and submodules that differ between two trees or commits, given by id.
func (r *Repo) Diff(from, to string) ([]Change, error) { return r.diff(nil, "", from, to) }

// diff appends to changes those in the folder dir, which is "" or ends in a slash.
func (r *Repo) diff(changes []Change, dir, from, to string) ([]Change, error) {
	olds, err := r.ReadTree(from)
	if err != nil {
		return nil, err
	}
	news, err := r.ReadTree(to)
	for err == nil && len(olds)+len(news) > 0 {
		var name string
		var before, after Entry
		order := compareFirst(olds, news)
		if order <= 0 {
			name, before = olds[0].Name, olds[0].Entry
			olds = olds[1:]
		}
		if order >= 0 {
			name, after = news[0].Name, news[0].Entry
			news = news[1:]
		}
		if before == after {
			continue
		}
		if before.Mode == ModeFolder || after.Mode == ModeFolder {
			changes, err = r.diff(changes, dir+name+"/", before.ID, after.ID)
		} else {
			changes = append(changes, Change{Path: dir + name, Old: before, New: after})
		}
	}
	return changes, err
}

// compareFirst compares the first entries of two lists. An empty list comes last.
func compareFirst(a, b []Named) int {
	switch {
	case len(b) == 0:
		return -1
	case len(a) == 0:
		return 1
	}
	return compare(a[0], b[0])
}
