// Package secret recognises secrets in text, and masks them. A secret is either the value of a credential
// that this process has learnt, or anything that has the shape of a well-known kind of key.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
)

// credential is a value that must stay on this machine.
type credential struct {
	name, value string
	// doubtful says that it may be an ordinary phrase. It is masked, which costs nothing, but is held against no work.
	doubtful bool
}

// known is what this process has learnt. Nothing is ever forgotten: a token that was replaced may still be good.
var known struct {
	sync.Mutex
	credentials []credential
	finder      *finder // nil once it is out of date
}

var learnOwnEnvironment = sync.OnceFunc(func() { Learn(os.Environ()) })

// Learn takes in the credentials among some variables, as it does those of our own environment.
func Learn(env []string) { remember(inVariables(env)) }

func remember(found []credential) {
	const most = 1000 // an agent can write to its login file, and each value slows every search
	known.Lock()
	defer known.Unlock()
	for _, c := range found {
		isSame := func(old credential) bool { return old.value == c.value && (c.doubtful || !old.doubtful) }
		if len(known.credentials) < most && !slices.ContainsFunc(known.credentials, isSame) {
			known.credentials = append(known.credentials, c)
			known.finder = nil
		}
	}
}

// AnyKnown reports whether there is any credential to look for.
func AnyKnown() bool {
	learnOwnEnvironment()
	known.Lock()
	defer known.Unlock()
	return slices.ContainsFunc(known.credentials, func(c credential) bool { return !c.doubtful })
}

// currentFinder looks for all that has been learnt so far.
func currentFinder() *finder {
	learnOwnEnvironment()
	known.Lock()
	defer known.Unlock()
	if known.finder == nil {
		known.finder = newFinder(known.credentials)
	}
	return known.finder
}

// spellings lists the ways in which programs write a value: as it is, in JSON, in a URL and in base64.
func spellings(value string) []string {
	quoted, _ := json.Marshal(value) // a string always encodes
	all := []string{value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value), url.PathEscape(value)}
	all = append(all, withoutHTMLEscapes.Replace(all[1]))
	// Base64 takes three bytes at a time, so how it spells a value depends on how many come before it.
	const group = 3
	for skip := range group {
		whole := []byte(value[skip : len(value)-(len(value)-skip)%group])
		all = append(all, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// withoutHTMLEscapes turns Go's JSON into that of most other programs.
var withoutHTMLEscapes = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&")
