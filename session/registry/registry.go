// Package registry finds out where a project's packages come from, so that a sandbox can admit those hosts.
//
// The user's own settings are asked of each package manager, in an empty folder: in the project's, it would run the
// project's plugins. The project's settings are read from a commit, as text.
//
// It is not part of autobuild's library: its names may change in any release.
package registry

import (
	"context"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"autobuild/internal/git"
	"autobuild/internal/text"
	"autobuild/session/sandbox"
	"autobuild/session/sandbox/proxy"
)

// LargestFile is the size beyond which a file is taken for data, and not for settings.
const LargestFile = 1 << 20

// Find finds the registries of the project at a commit. With no repo, or no such commit, there is no project yet.
func Find(repo *git.Repo, commit string, box sandbox.Sandbox) sandbox.Registries {
	if !box.On() {
		return sandbox.Registries{}
	}
	return gather(userOf(box), readProject(repo, commit))
}

// project is what a commit says of its packages.
type project struct {
	names    map[string]bool   // of all its files, without their folders
	settings map[string][]byte // by path, the files that can name a registry
}

// readProject makes do with what it can read. What it misses is refused later, with the line that allows it.
func readProject(repo *git.Repo, commit string) project {
	p := project{names: map[string]bool{}, settings: map[string][]byte{}}
	if repo == nil {
		return p
	}
	listing, _ := repo.FileNames(context.Background(), commit)
	var paths, objects []string
	for file := range strings.SplitSeq(string(listing), "\x00") {
		p.names[path.Base(file)] = true
		if CanName(file) {
			paths = append(paths, file)
			objects = append(objects, commit+":"+file)
		}
	}
	_ = repo.ReadAll(objects, LargestFile, func(i int, o git.Object) { p.settings[paths[i]] = o.Data })
	return p
}

// managersOf lists the package managers that a project uses. One that uses none yet may take up any.
func managersOf(p project) []manager {
	used := slices.DeleteFunc(slices.Clone(managers), func(m manager) bool {
		for name := range p.names {
			if text.Matches(m.manifests, name) {
				return false
			}
		}
		return true
	})
	if len(used) == 0 {
		return managers
	}
	return used
}

// gather asks the project's managers, all at once, and adds what the project's own files name.
func gather(u user, p project) sandbox.Registries {
	used := managersOf(p)
	answers := make([]answer, len(used))
	var asking sync.WaitGroup
	for i, m := range used {
		asking.Go(func() { answers[i] = m.ask(u) })
	}
	asking.Wait()

	found := sandbox.Registries{Files: map[string]string{}}
	var addresses []string
	for _, a := range answers {
		addresses = append(addresses, a.addresses...)
		found.Env = append(found.Env, a.env...)
		maps.Copy(found.Files, a.files)
	}
	found.Hosts = hostsOf(addresses)
	for _, file := range slices.Sorted(maps.Keys(p.settings)) {
		hosts := hostsOf(u.addressesIn(file, string(p.settings[file])))
		if !isAtTop(file) { // it may be an example's, or that of a registry which the tests start themselves
			hosts = slices.DeleteFunc(hosts, proxy.Host.IsLocalPort)
		}
		found.Hosts = append(found.Hosts, hosts...)
	}
	return found
}

// isAtTop reports whether a file holds settings for the whole project.
func isAtTop(file string) bool { return text.Matches(". .cargo requirements", path.Dir(file)) }

// hostsOf lists the hosts of some URLs, and those that they send their clients on to.
func hostsOf(addresses []string) (hosts []proxy.Host) {
	for _, address := range addresses {
		parsed, err := url.Parse(address)
		if err != nil {
			continue
		}
		host, ok := proxy.TargetOf(parsed)
		if !ok {
			continue
		}
		hosts = append(hosts, host)
		for name := range strings.FieldsSeq(companions[host.Name]) {
			hosts = append(hosts, proxy.Host{Name: name, Port: host.Port})
		}
	}
	slices.SortFunc(hosts, func(a, b proxy.Host) int { return strings.Compare(a.Address(), b.Address()) })
	return slices.Compact(hosts)
}
