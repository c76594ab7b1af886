package forge

import "testing"

func TestParseRemote(t *testing.T) {
	web := Remote{Scheme: "https", Host: "h.example", Owner: "o", Name: "r"}
	nested := Remote{Scheme: "http", Host: "h.example:443", Prefix: "/a/b", Owner: "o", Name: "r"}
	ssh := Remote{Scheme: "ssh", Host: "h.example", Owner: "o", Name: "r"}
	for raw, want := range map[string]Remote{
		"https://h.example/o/r":                    web,
		"https://me:secret@H.example:443/o/r.git/": web,
		"http://h.example:443/a/b/o/r":             nested,
		"git@h.example:o/r.git":                    ssh,
		"h.example:/o/r":                           ssh,
		"git+ssh://git@h.example:2222/o/r":         ssh,
		"":                                         {},
		"./a:o/r":                                  {},
		"git://h.example/o/r":                      {},
		"https://h.example/r":                      {},
		"ssh://-option/o/r":                        {},
	} {
		if got, ok := ParseRemote(raw); got != want || ok != (want != Remote{}) {
			t.Errorf("%q: got %+v, %t; want %+v", raw, got, ok, want)
		}
	}
}
