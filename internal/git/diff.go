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

func (r *Repo) diff(changes []Change, dir, from, to string) ([]Change, error) {
	olds, err := r.ReadTree(from)
	if err != nil {
		return nil, err
	}
	news, err := r.ReadTree(to)
	for err == nil && len(olds)+len(news) > 0 {
		var before, after Named
		switch {
		case len(news) == 0 || len(olds) > 0 && compare(olds[0], news[0]) < 0:
			before, after.Name, olds = olds[0], olds[0].Name, olds[1:]
		case len(olds) == 0 || compare(olds[0], news[0]) > 0:
			after, news = news[0], news[1:]
		default:
			before, after, olds, news = olds[0], news[0], olds[1:], news[1:]
		}
		switch {
		case before.Entry == after.Entry:
		case before.Mode == ModeFolder || after.Mode == ModeFolder:
			changes, err = r.diff(changes, dir+after.Name+"/", before.ID, after.ID)
		default:
			changes = append(changes, Change{dir + after.Name, before.Entry, after.Entry})
		}
	}
	return changes, err
}
