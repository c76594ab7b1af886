package config

import (
	"errors"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-playground/validator/v10"

	"autobuild/internal/text"
	"autobuild/session/sandbox/proxy"
)

// validate checks each setting against its rules.
func (l *loader) validate() {
	v := newValidator()
	for _, s := range l.settings {
		failures, _ := errors.AsType[validator.ValidationErrors](v.Var(s.value.Interface(), s.rules))
		for _, f := range failures {
			value, fix := fmt.Sprint(f.Value()), fixFor(f)
			if s.isList() && f.Tag() == "oneof" {
				fix = fixForItem(value, s.choices())
			}
			bad := s.badValue(value, fix)
			l.fail(l.origins[s.key], bad.Message, bad.Fix)
		}
	}
}

// newValidator knows our own rules beside the usual ones.
func newValidator() *validator.Validate {
	v := validator.New()
	for tag, valid := range map[string]func(string) bool{
		"ref":       func(s string) bool { return text.ValidRef(s) && s != "HEAD" },
		"inside":    inside,
		"folder":    func(s string) bool { return inside(s) && text.Line(s) == s },
		"host_port": isHostPort,
		"host":      func(s string) bool { return hostProblem(s) == nil },
	} {
		check := func(f validator.FieldLevel) bool { return valid(f.Field().String()) }
		if err := v.RegisterValidation(tag, check); err != nil {
			panic(err) // only for an empty or reserved tag
		}
	}
	return v
}

// inside reports whether p stays in the working tree of a repository.
func inside(p string) bool {
	first, _, _ := strings.Cut(path.Clean(p), "/")
	special := first == "." || first == "~" || strings.EqualFold(first, ".git")
	return filepath.IsLocal(p) && !special
}

func hostProblem(entry string) error {
	_, err := proxy.ParseHost(entry)
	return err
}

func isHostPort(s string) bool {
	_, port, err := net.SplitHostPort(s)
	if err != nil || strings.ContainsAny(s, "/@ ") {
		return false
	}
	_, err = strconv.ParseUint(port, 10, 16)
	return err == nil
}

// fixForItem says what a list may hold in place of an item.
func fixForItem(item string, choices []string) string {
	all := strings.Join(choices, ", ")
	if nearest, edits := text.Nearest(item, choices); edits <= (len(nearest)+1)/3 {
		return "did you mean " + nearest + "? Use any of " + all
	}
	return "use any of " + all
}

// fixFor says how to meet a rule.
func fixFor(f validator.FieldError) string {
	switch f.Tag() {
	case "oneof":
		return "use one of " + strings.ReplaceAll(f.Param(), " ", ", ")
	case "min":
		return "use " + f.Param() + " or more"
	case "max":
		return "use " + f.Param() + " or less"
	case "host_port":
		return "write it as host:port, such as temporal.example.com:7233"
	case "host":
		return hostProblem(fmt.Sprint(f.Value())).Error()
	case "ref":
		return "use a name that git accepts, with no spaces and no leading dash"
	case "inside", "folder":
		return "use a relative path to something inside the repository"
	}
	return "it must meet the rule " + strings.TrimSuffix(f.Tag()+"="+f.Param(), "=")
}
