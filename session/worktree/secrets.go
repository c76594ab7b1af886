package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/secret"
)

// LearnSecrets has this process know every credential that a command in a worktree could see, as they are now.
func (p *Pool) LearnSecrets() {
	const mostPaths = 500 // a pattern may name the files of packages
	paths := p.Sandbox().LearnSecrets()
	for _, name := range p.Copies() {
		paths = append(paths, filepath.Join(p.store.Repo.Dir, name))
	}
	files := likelySettings(p.filteredFiles())
	for _, path := range paths[:min(len(paths), mostPaths)] {
		files = append(files, likelySettings(filesAt(path))...)
	}
	for _, file := range files {
		secret.LearnFile(file)
	}
}

// UnmaskWhatIsIn stops the masking of values that a commit holds. Whoever reads the repository has them already.
func (p *Pool) UnmaskWhatIsIn(commit string) {
	checkout := p.store.Repo.Checkout
	secret.UnmaskIf(func(value string) bool { return checkout.Holds(context.Background(), commit, value) })
}

// filteredFiles lists the checkout's files that a filter such as git-crypt's stores in another form.
func (p *Pool) filteredFiles() (files []string) {
	repo := p.store.Repo
	var pathspecs []string
	for _, filter := range p.filterNames() {
		pathspecs = append(pathspecs, ":(attr:filter="+filter+")")
	}
	if len(pathspecs) == 0 {
		return nil
	}
	// It runs no filter, so it needs no overrides. What it cannot list, a session cannot check out either.
	names, _ := repo.WithHooks().Run(context.Background(), append([]string{"ls-files", "-z", "--"}, pathspecs...)...)
	for _, name := range git.Fields(names) {
		files = append(files, filepath.Join(repo.Dir, name))
	}
	return files
}

// filterNames lists the filters, other than Git LFS, that the repository sets up or its top attributes use.
// Every command asks, so it starts no process.
func (p *Pool) filterNames() (names []string) {
	repo := p.store.Repo
	for line := range strings.Lines(readText(repo.Path("config"))) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), `[filter "`); ok {
			name, _, _ := strings.Cut(rest, `"`)
			names = append(names, name)
		}
	}
	tracked := readUntrusted(filepath.Join(repo.Dir, ".gitattributes"), 1<<20)
	for word := range strings.FieldsSeq(tracked + "\n" + readText(repo.Path("info", "attributes"))) {
		if name, ok := strings.CutPrefix(word, "filter="); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	// Git refuses a pathspec with any other character in the value of an attribute.
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	isSkipped := func(name string) bool { return name == "lfs" || name == "" || strings.Trim(name, plain) != "" }
	return slices.DeleteFunc(slices.Compact(names), isSkipped)
}

var (
	packageFolders  = strings.Fields("node_modules site-packages vendor .git")
	settingsEndings = strings.Fields(".env .yml .yaml .json .toml .ini .conf .cfg .properties .xml .tfvars .key .pem")
)

// filesAt lists a file, or the files of a folder from the top down, without those of packages.
func filesAt(path string) (files []string) {
	const mostEntries = 5000
	if !isDir(path) {
		return []string{path}
	}
	folders := []string{path}
	for i := 0; i < len(folders) && len(folders)+len(files) < mostEntries; i++ {
		if slices.Contains(packageFolders, filepath.Base(folders[i])) {
			continue
		}
		entries, _ := os.ReadDir(folders[i]) // a session cannot read it either
		for _, entry := range entries {
			inside := filepath.Join(folders[i], entry.Name())
			if entry.IsDir() {
				folders = append(folders, inside)
			} else {
				files = append(files, inside)
			}
		}
	}
	return files
}

// likelySettings is all of a few files. Of many, it is those that are named like settings, the likeliest first.
func likelySettings(files []string) []string {
	const few, most = 64, 256
	if len(files) <= few {
		return files
	}
	var likely, possible []string
	for _, file := range files {
		name := filepath.Base(file)
		switch {
		case strings.HasPrefix(name, ".") || strings.Contains(name, "secret") || secret.IsName(name):
			likely = append(likely, file)
		case slices.Contains(settingsEndings, filepath.Ext(name)):
			possible = append(possible, file)
		}
	}
	files = slices.Concat(likely, possible)
	return files[:min(len(files), most)]
}
