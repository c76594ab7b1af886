package services

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autobuild/internal/proc"
)

func TestEachCommandHasAVariableForItsPort(t *testing.T) {
	list := Parse([]string{"./first", " Redis ", "", "redis", "./second"})
	want := []string{"SERVICE_PORT", "REDIS_URL", "SERVICE_PORT_2"}
	if got := list.Variables(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func settingsOf(t *testing.T, content string) settings {
	file := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return readSettings([]string{file, file + ".missing"}, nil)
}

func TestTheProjectsVariablesLeadToOurServers(t *testing.T) {
	cases := []struct{ file, name, want string }{
		{"", "DATABASE_URL", "postgresql://postgres:pw@127.0.0.1:7/test"},
		{"DATABASE_URL=sqlite:///dev.db", "DATABASE_URL", "postgresql://postgres:pw@127.0.0.1:7/test"},
		{
			"\ufeffexport DATABASE_URL = \"postgresql+asyncpg://app:p#%@db.invalid/shop?sslmode=require&schema=s\"\r\n",
			"DATABASE_URL", "postgresql+asyncpg://app:pw@127.0.0.1:7/shop?schema=s",
		},
		{"U=me # mine\nTEST_URL=postgres://${U}@db/${D:-x}", "TEST_URL", "postgres://me:pw@127.0.0.1:7/x"},
		{"# OLD_URL=postgres://db/x", "OLD_URL", ""},
		{"POSTGRES_USER=app\nPOSTGRES_DB='shop'", "DATABASE_URL", "postgresql://app:pw@127.0.0.1:7/shop"},
		{"P=5432\nTEST_URL=postgres://me:a/b?c@localhost:$P/x", "TEST_URL", "postgres://me:pw@127.0.0.1:7/x"},
		{"TEST_URL=postgres://one:5432,two:5432/x", "TEST_URL", "postgres://postgres:pw@127.0.0.1:7/x"},
		{"DSN='host=localhost user=me password=old dbname=x'", "DSN", "postgres://me:pw@127.0.0.1:7/x"},
		{"J=jdbc:postgresql://localhost/x", "J", "jdbc:postgresql://127.0.0.1:7/x?password=pw&user=postgres"},
		{"TEST_DB_PORT=5432", "TEST_DB_PORT", "7"},
		{"APP_REDIS_PORT=6379", "APP_REDIS_PORT", "7"},
		{"MONGO_DB_PORT=27017", "MONGO_DB_PORT", ""},
		{"DB_PASSWORD=\nDB_PORT=5432", "DB_PASSWORD", "pw"},
		{"RUN='psql dbname=x'", "RUN", ""},
		{"DB_PORT=5432", "DB_PORT", "7"},
		{"DB_HOST=db", "DB_HOST", "127.0.0.1"},
		{"", "REDIS_URL", "redis://default:pw@127.0.0.1:7"},
		{"BROKER=rediss://u:old@cache.invalid:6380/2", "BROKER", "redis://default:pw@127.0.0.1:7/2"},
		{"REDIS_PASSWORD=old", "REDIS_PASSWORD", "pw"},
	}
	s := &server{Orders: Orders{Password: "pw"}, port: 7}
	for _, c := range cases {
		project := settingsOf(t, c.file)
		env := append(s.postgresVariables(project), s.redisVariables(project)...)
		if got := proc.Getenv(env, c.name); got != c.want {
			t.Errorf("with %q, %s is %q, want %q", c.file, c.name, got, c.want)
		}
	}
}

func TestEachUserAndDatabaseIsMadeOnce(t *testing.T) {
	project := settingsOf(t, "A=postgres://my-app@h/shop\nB=postgres://postgres@h/postgres\nDB_NAME=shop\nDB_USER=a\"b")
	want := []string{
		`ALTER ROLE postgres PASSWORD 'pw'`,
		`CREATE ROLE "my-app" SUPERUSER CREATEDB LOGIN PASSWORD 'pw'`,
		`CREATE DATABASE "shop"`,
		`CREATE DATABASE "test"`,
	}
	if got := creation(project, "pw"); got != strings.Join(want, "\n")+"\n" {
		t.Errorf("got:\n%s", got)
	}
}
