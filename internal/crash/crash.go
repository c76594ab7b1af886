//go:build !crashpoints

// Package crash names the instants between durable steps, so that tests can
// kill the program at each. Without the crashpoints build tag it does nothing.
package crash

// Point marks an instant at which a test may kill this process.
func Point(string) {}
