package detect

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"autobuild/internal/text"
)

// A check that cannot fail is worse than none, since it lets a run merge work that nothing has judged.

const cannotFail = "it would pass even for bad work"

// mayEndEarly includes any script of several lines, since CI starts those with -e.
var mayEndEarly = text.Pattern(`\n|set -|exit [^0]|exit;`)

// mutedStatements finds the statements of a script whose failure does not reach its exit code.
func mutedStatements(file *syntax.File, script string) map[*syntax.Stmt]bool {
	muted := map[*syntax.Stmt]bool{}
	if strings.Contains(script, "$?") || strings.Contains(script, "PIPESTATUS") {
		return muted // it keeps track by itself
	}
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst: // there and under a negation, it is the output that is judged
			return false
		case *syntax.Stmt:
			return !n.Negated
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe { // `a | tee log`
				muted[n.X] = isFilter(n.Y) && !strings.Contains(script, "pipefail")
				return false
			}
			muted[n.X] = n.Op == syntax.OrStmt && alwaysPasses(n.Y) // `a || true`
		case *syntax.IfClause: // `if ! a; then echo warning; fi`
			if n.Else == nil && len(n.Cond) == 1 && len(n.Then) == 1 {
				muted[n.Cond[0]] = alwaysPasses(n.Then[0])
			}
		}
		return true
	})
	last := len(file.Stmts) - 1
	if last > 0 && alwaysPasses(file.Stmts[last]) && !mayEndEarly().MatchString(script) { // `a; echo done`
		for _, statement := range file.Stmts {
			muted[statement] = true
		}
	}
	return muted
}

func wordsOf(statement *syntax.Stmt) []string {
	simple, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || statement.Negated {
		return nil
	}
	return fields(nil, simple.Args...)
}

func isFilter(statement *syntax.Stmt) bool {
	words := wordsOf(statement)
	return len(words) > 0 && oneOf(words[0], "tee cat head tail sed sort grep egrep")
}

// alwaysPasses is false for a statement that writes to a file, which something may read later.
func alwaysPasses(statement *syntax.Stmt) bool {
	return len(statement.Redirs) == 0 && isNoOp(wordsOf(statement))
}

func isNoOp(words []string) bool {
	return slices.Equal(words, []string{"exit", "0"}) || (len(words) > 0 && oneOf(words[0], ": true echo printf"))
}

// canFail reports whether what the call finds can reach the exit code of the check.
func (c call) canFail() bool {
	lacksOption := c.failsOnlyWith != "" && !anyOf(c.words, c.failsOnlyWith)
	if lacksOption || oneOf(c.tool, "gofmt gofumpt goimports") {
		return c.outputIsRead // by itself it only prints
	}
	return !c.muted && !slices.Contains(c.words, "--exit-zero")
}
