package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"autobuild/internal/git"
	"autobuild/internal/testkit/gittest"
)

var update = flag.Bool("update", false, "rewrite testdata/*.json, after adding a field")

// The files in testdata/v1 are commit messages as the first release wrote them. They are never made again.
func TestReleasedRecordsAreWrittenBackTheSame(t *testing.T) {
	files, err := filepath.Glob("testdata/v1/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no records:", err)
	}
	s := newStore(t)
	for _, file := range files {
		data, err := os.ReadFile(file)
		gittest.Must(t, err)
		released := git.Commit{ID: "any", Message: string(data)}
		var id string
		if strings.HasPrefix(filepath.Base(file), "run") {
			var r Run
			gittest.Must(t, decode(file, released, &r))
			gittest.Must(t, s.SaveRun(&r))
			id = r.commit
		} else {
			var r Record
			gittest.Must(t, decode(file, released, &r))
			subject, _, _ := strings.Cut(released.Message, "\n")
			id, err = s.writeCommit(subject, r, nil)
			gittest.Must(t, err)
		}
		written, err := s.Repo.ReadCommit(id)
		gittest.Must(t, err)
		if written.Message != released.Message {
			t.Errorf("%s is written back as\n%s", file, written.Message)
		}
	}
}

func TestEveryFieldKeepsItsKey(t *testing.T) {
	for name, value := range map[string]any{
		"record": &Record{},
		"run":    &Run{},
		"holder": &Holder{},
		"intent": &Intent{},
	} {
		fill(reflect.ValueOf(value).Elem(), "")
		got, err := json.MarshalIndent(value, "", " ")
		gittest.Must(t, err)
		got = append(got, '\n')
		file := filepath.Join("testdata", name+".json")
		if *update {
			gittest.Must(t, os.WriteFile(file, got, 0o666))
		}
		want, err := os.ReadFile(file)
		gittest.Must(t, err)
		if !bytes.Equal(got, want) {
			t.Errorf("%s differs. A key may be added (go test -update), but never renamed. Got\n%s", file, got)
		}
	}
}

func TestDecodeRefusesWhatItCannotRead(t *testing.T) {
	const foreign = "ref is not an autobuild record; remove it with: git update-ref -d ref"
	for body, want := range map[string]string{
		"prose":          foreign,
		"{}":             foreign,
		`{"version": 2}`: "ref has format version 2, and this autobuild reads up to 1; upgrade autobuild",
	} {
		err := decode("ref", git.Commit{ID: "any", Message: "subject\n\n" + body}, &Record{})
		if err == nil || err.Error() != want {
			t.Errorf("%s gives %v", body, err)
		}
	}
	if err := decode("ref", git.Commit{}, &Record{}); !errors.As(err, &git.BrokenRefError{}) {
		t.Errorf("a missing commit gives %v", err)
	}
}

// fill sets every stored field below v. A string holds its field's name, so that swapped keys show.
func fill(v reflect.Value, name string) {
	switch value := v.Addr().Interface().(type) {
	case *time.Time:
		*value = time.Date(2026, 1, 2, 3, 4, 5, len(name), time.UTC)
		return
	case *json.RawMessage:
		*value = json.RawMessage(`["reply"]`)
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				fill(value, field.Name)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), name)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), name)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"key": name}))
	case reflect.String:
		v.SetString(name)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(float64(len(name)) + 0.5)
	case reflect.Uint64:
		v.SetUint(uint64(len(name)))
	default:
		v.SetInt(int64(len(name)))
	}
}
