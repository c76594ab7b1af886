package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"autobuild/internal/proc"
	"autobuild/internal/text"
)

const (
	postgresUser     = "postgres"
	postgresDatabase = "test"
	// postgresFolders are where packages keep its programs off PATH.
	postgresFolders = "/usr/lib/postgresql/*/bin /usr/pgsql-*/bin /usr/libexec/postgresql* " +
		"/opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin " +
		"/Applications/Postgres.app/Contents/Versions/*/bin"
)

var postgresClient = client{
	schemes: "postgres* postgis* pgsql jdbc:postgresql",
	// Any other word before DB_ may name another kind of server, as in MONGO_DB_HOST.
	prefixes: "PG POSTGRES_ POSTGRESQL_ DB_ DATABASE_ *_POSTGRES_ POSTGRES_TEST_ TEST_DB_ DB_TEST_ TEST_DATABASE_",
}

// postgres is an installation, and the user that runs it.
type postgres struct {
	*server
	bin  string
	user proc.User
}

func startPostgres(s *server) error {
	bin := findPostgres()
	if bin == "" {
		return errors.New("it is not installed; install PostgreSQL's server, in the image if there is one")
	}
	p := postgres{server: s, bin: bin}
	if err := p.chooseUser(); err != nil {
		return err
	}
	project := readSettings(s.EnvFiles, s.env)
	if _, err := os.Stat(filepath.Join(s.dir(), "PG_VERSION")); err != nil {
		if err := p.create(project); err != nil {
			return err
		}
	}
	s.stopSignal = syscall.SIGINT // after SIGTERM it would wait for its clients
	cmd := p.command("postgres", "-p", strconv.Itoa(s.port), "-h", strings.Join(s.hosts(), ","), "-k", "",
		"-F", "-c", "full_page_writes=off",
		"-c", "dynamic_shared_memory_type=mmap") // so that a kill leaves nothing in /dev/shm
	if err := s.launch(cmd, s.saysReady); err != nil {
		return err
	}
	outranksOurs := func(name string) bool { return name == "PGHOSTADDR" || name == "PGSERVICE" }
	s.env = append(proc.Without(s.env, outranksOurs), s.postgresVariables(project)...)
	return nil
}

// findPostgres gives the folder of the server on PATH, or else of the newest one, or "".
func findPostgres() string {
	if program, err := proc.LookPath("postgres"); err == nil {
		program, _ = filepath.EvalSymlinks(program) // it has just been found
		return filepath.Dir(program)
	}
	var found []string
	for pattern := range strings.FieldsSeq(postgresFolders) {
		programs, _ := filepath.Glob(pattern + "/postgres")
		found = append(found, programs...)
	}
	if len(found) == 0 {
		return ""
	}
	version := func(path string) int {
		major, _ := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(path)) // with none it comes last
		return major
	}
	return filepath.Dir(slices.MaxFunc(found, func(a, b string) int { return version(a) - version(b) }))
}

func (p postgres) command(program string, args ...string) proc.Cmd {
	locale := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		locale = "en_US.UTF-8"
	}
	env := proc.Without(p.env, func(name string) bool { return text.Matches("PG* LANGUAGE", name) })
	return proc.Cmd{
		Argv: append([]string{filepath.Join(p.bin, program)}, args...),
		Dir:  p.dir(),
		Env:  append(env, "PGDATA="+p.dir(), "LC_ALL="+locale),
		User: p.user,
	}
}

// chooseUser finds another user if we are root, as PostgreSQL demands. In a sandbox root cannot become nobody,
// and nobody cannot run what is installed in root's home.
func (p *postgres) chooseUser() error {
	if os.Geteuid() != 0 {
		return nil
	}
	runAs := func(user proc.User) error {
		p.user = user
		trial := p.command("postgres", "--version")
		trial.Dir = "/"
		return proc.Run(context.Background(), trial)
	}
	if runAs(proc.Nobody) == nil {
		return os.Chown(p.dir(), proc.NobodysID, proc.NobodysID)
	}
	err := runAs(proc.Unmapped)
	if _, ran := errors.AsType[*proc.Error](err); err == nil || ran {
		return err
	}
	return errors.New("it refuses root, and this sandbox has no other user; start autobuild as another user")
}

// create makes an empty cluster, with the users and databases that the project's settings name.
func (p postgres) create(project settings) error {
	initdb := p.command("initdb", "--username", postgresUser, "--auth=trust", "--encoding=UTF8", "--no-sync")
	if err := proc.Run(context.Background(), initdb); err != nil {
		return errors.New(text.Line(err.Error()))
	}
	single := p.command("postgres", "--single", "-F", "-c", "exit_on_error=on", "postgres")
	single.Stdin = strings.NewReader(creation(project, p.postgresPassword()))
	if err := proc.Run(context.Background(), single); err != nil {
		return errors.New(text.Line(err.Error()))
	}
	method := "trust"
	if p.sharesLoopback() {
		method = "md5" // which means SCRAM where the passwords are stored for that
	}
	return os.WriteFile(filepath.Join(p.dir(), "pg_hba.conf"), []byte("host all all all "+method+"\n"), 0o600)
}

// postgresPassword is never empty, since some clients refuse that. A sandbox's own server takes any.
func (s *server) postgresPassword() string { return cmp.Or(s.Password, postgresUser) }

// creation is the SQL that makes the users and the databases, a statement to a line.
func creation(project settings, password string) string {
	users := project.parts(postgresClient, "USER USERNAME")
	databases := append(project.parts(postgresClient, "DB NAME DATABASE"), postgresDatabase)
	for _, address := range project.addresses(postgresClient) {
		users = append(users, address.User.Username())
		databases = append(databases, strings.TrimPrefix(address.Path, "/"))
	}
	sql := fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'\n", postgresUser, password)
	for _, user := range newNames(users) {
		sql += fmt.Sprintf("CREATE ROLE %s SUPERUSER CREATEDB LOGIN PASSWORD '%s'\n", user, password)
	}
	for _, database := range newNames(databases) {
		sql += fmt.Sprintf("CREATE DATABASE %s\n", database)
	}
	return sql
}

// newNames quotes each name once, without those that PostgreSQL has already, reserves or would cut short.
func newNames(names []string) (quoted []string) {
	wellFormed := regexp.MustCompile(`^[^"\\[:cntrl:]]+$`)
	const longest = 63
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		isTaken := text.Matches("postgres template0 template1 public none pg_*", name)
		if wellFormed.MatchString(name) && len(name) <= longest && !isTaken {
			quoted = append(quoted, `"`+name+`"`)
		}
	}
	return quoted
}

// postgresVariables lead to the server: libpq's, DATABASE_URL, and those of the project's own that would lead
// elsewhere. They keep the project's users and databases.
func (s *server) postgresVariables(project settings) (env []string) {
	addresses := project.addresses(postgresClient)
	if _, named := addresses["DATABASE_URL"]; !named {
		addresses["DATABASE_URL"] = url.URL{Scheme: "postgresql"}
	}
	usualUser := cmp.Or(append(project.parts(postgresClient, "USER USERNAME"), postgresUser)...)
	usualDatabase := cmp.Or(append(project.parts(postgresClient, "DB NAME DATABASE"), postgresDatabase)...)
	for name, address := range addresses {
		user := cmp.Or(address.User.Username(), usualUser)
		database := cmp.Or(strings.TrimPrefix(address.Path, "/"), usualDatabase)
		address.User = url.UserPassword(user, s.postgresPassword())
		address.Path = "/" + database
		env = append(env, name+"="+s.moved(address))
		if name == "DATABASE_URL" {
			env = append(env, "PGUSER="+user, "PGDATABASE="+database)
		}
	}
	libpq := []string{
		"PGHOST=" + loopback, "PGPORT=" + strconv.Itoa(s.port),
		"PGPASSWORD=" + s.postgresPassword(), "PGSSLMODE=disable",
	}
	return slices.Concat(env, project.movedParts(postgresClient, s.port, s.postgresPassword()), libpq)
}
