package git

import "sync"

// Link is a symbolic link in a tree.
type Link struct{ Path, Target string }

// linkCache holds the links below each folder that has been searched, so that a search reads only what has changed.
type linkCache struct {
	sync.Mutex
	byTree map[string][]Link
}

// Links lists the symbolic links of a tree or commit, given by id. The caller must not change the result.
func (r *Repo) Links(tree string) ([]Link, error) {
	const maxTrees = 200_000
	r.links.Lock()
	defer r.links.Unlock()
	if r.links.byTree == nil || len(r.links.byTree) > maxTrees {
		r.links.byTree = map[string][]Link{}
	}
	return r.linksIn(tree)
}

func (r *Repo) linksIn(tree string) ([]Link, error) {
	links, known := r.links.byTree[tree]
	if known {
		return links, nil
	}
	entries, err := r.ReadTree(tree)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		switch e.Mode {
		case ModeLink:
			target, err := r.Read(e.ID)
			if err != nil {
				return nil, err
			}
			links = append(links, Link{Path: e.Name, Target: string(target.Data)})
		case ModeFolder:
			inner, err := r.linksIn(e.ID)
			if err != nil {
				return nil, err
			}
			for _, link := range inner {
				links = append(links, Link{Path: e.Name + "/" + link.Path, Target: link.Target})
			}
		}
	}
	r.links.byTree[tree] = links
	return links, nil
}
