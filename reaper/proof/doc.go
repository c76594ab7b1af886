// Package proof decides whether work passes its checks by doing its task, or by weakening them.
// The rule is that what judges the work comes from base. So it compares runs of the checks on these trees:
//
//	work      the merged result, as it would land
//	base      what that stands on, for the names of its tests
//	control   the work's code with base's tests, which must pass
//	contrast  base's code with the work's tests, which earns the grade tested by failing
//
// docs/guides/done.md has the rules, and says what they cannot prove.
//
// It is not part of autobuild's library: its names may change in any release.
package proof
