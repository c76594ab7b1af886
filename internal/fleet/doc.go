// Package fleet runs sessions and checks on other machines. This package is the
// supervisor's side, and the formats that both sides share. It does not link
// Temporal's SDK: it hands that part to the program autobuild-fleet.
//
// A job is one session or one check. Temporal carries its Ticket and its News.
// Everything else is in one ref on the git remote, which moves only by compare-and-swap.
package fleet
