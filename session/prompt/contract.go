package prompt

import _ "embed" // for contract.md

//go:embed contract.md
var contract string

// Contract is the rules that every session works by, in Markdown. It starts at a second-level heading.
func Contract() string { return contract }
