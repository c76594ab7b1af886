// Package integrate takes checked work to where it belongs. A Strategy says where that is:
// Land moves the base branch, Branch leaves the work on its own branch, and package pr adds pull requests to Branch.
// Package queue, the merge queue, builds and checks each Candidate that a Strategy delivers.
//
// It is not part of autobuild's library: its names may change in any release.
package integrate
