package config

import (
	"reflect"
	"testing"
)

type testFile struct {
	Names    []string   `yaml:"names" default:"a, b" split:"commas"`
	Settings Overrides  `section:"settings"`
	Hosts    []testHost `section:"hosts"`
}

type testHost struct {
	Name string
	Port int `yaml:"port" default:"80" validate:"min=1"`
}

func TestReadFile(t *testing.T) {
	const file = "names:\nsettings:\n  checks: [make test]\nhosts:\n  web:\n  db:\n    port: 5432\n"
	var got testFile
	f := ReadFile("f.yml", []byte(file), &got)
	want := testFile{Settings: Overrides{"checks=[make test]"}, Hosts: []testHost{{"web", 80}, {"db", 5432}}}
	if err := f.Err(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestReadFileListsEveryProblem(t *testing.T) {
	const file = "nams: a\nsettings:\n  psh: true\nhosts:\n  db:\n    port: 0\n  web:\nhosts:\n"
	f := ReadFile("f.yml", []byte(file), &testFile{})
	f.Fail("hosts.web.port", "%s is down; start it", "web")
	const want = `f.yml:1: unknown key "nams"; the nearest is names
f.yml:3: unknown key "psh"; the nearest is push
f.yml:6: port cannot be "0"; use 1 or more
f.yml:7: web is down; start it
f.yml:8: hosts is also given on line 4; keep one`
	if err := f.Err(); err == nil || err.Error() != want {
		t.Errorf("got\n%v", err)
	}
}
