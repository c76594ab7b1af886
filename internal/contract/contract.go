// Package contract holds the rules that every agent session works by.
package contract

import _ "embed" // for contract.md

//go:embed contract.md
var text string

// Text is the session contract, in Markdown. It starts at a second-level heading.
func Text() string { return text }
