package scaffold

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autobuild/internal/git"
	"autobuild/internal/keyval"
	"autobuild/internal/text"
)

var (
	// forDevelopment are the files of variables that tests read.
	forDevelopment = []string{".env", ".env.test", ".env.testing", ".env.test.local"}
	liveName       = text.Pattern(`(?i)(^|[^a-z])(prod|production|staging|live|deploy)($|[^a-z])`)
	liveSetting    = text.Pattern(
		`(?im)^\s*(export +)?(\w*ENV|\w*ENVIRONMENT|STAGE)\s*=\s*["']?(prod|production|staging)\b|=\s*["']?[sr]k_live_`)
	// loginURL matches a setting with a password and a host that has a domain, which a container's name has not.
	loginURL  = text.Pattern(`(?m)^[^#\n]*://[^\s:/@]*:[^\s@]+@([\w-]+(?:\.[\w-]+)+)`)
	localHost = text.Pattern(`^(127\.|0\.0\.0\.0$)|\.(local|localhost|test|docker\.internal)$`)
)

// chooseCopies picks the ignored .env files of the project's parts, but none that is for production.
func chooseCopies(ctx context.Context, repo *git.Repo, folders []string) (copies, leftOut []Choice, err error) {
	ignored, err := repo.Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, nil, err
	}
	for name := range strings.SplitSeq(ignored, "\x00") {
		if strings.HasSuffix(name, "/") || !text.Matches(".env .env.*", path.Base(name)) {
			continue
		}
		why := objectionToCopy(repo.Dir, name, folders)
		if why != "" {
			leftOut = append(leftOut, Choice{Value: name, Why: why})
			continue
		}
		copies = append(copies, Choice{Value: name, Why: "git ignores it, so a worktree would lack it"})
	}
	return copies, leftOut, nil
}

func objectionToCopy(root, name string, folders []string) string {
	file := filepath.Join(root, name)
	target, _ := os.Readlink(file) // "" unless it is a link
	if liveName().MatchString(name) || liveName().MatchString(target) {
		return "it looks like settings for production, which no agent should have"
	}
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return "it is not a plain file"
	}
	data, _ := os.ReadFile(file) // copying reports a file that cannot be read
	settings, _ := keyval.Decode(data)
	inPart := slices.Contains(folders, path.Dir(name)) || git.Exists(filepath.Join(filepath.Dir(file), "manage.py"))
	switch {
	case liveSetting().MatchString(settings):
		return "it holds settings for production, which no agent should have"
	case logsInElsewhere(settings):
		return "it holds the password of a server on another machine; if tests may use that, list it under copy"
	case !slices.Contains(forDevelopment, path.Base(name)) || !inPart || strings.ContainsAny(name, `*?[\,`):
		return "tests seldom read it; if yours do, list it under copy"
	}
	return ""
}

func logsInElsewhere(settings string) bool {
	return slices.ContainsFunc(loginURL().FindAllStringSubmatch(settings, -1), func(url []string) bool {
		return !localHost().MatchString(url[1])
	})
}
