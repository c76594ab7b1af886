// Package budget divides a limit in dollars among sessions.
//
// A Budget is worked out from the records each time that it is needed. It is never a second ledger.
package budget

import "fmt"

// cent is the unit of a cap. Less than half of one rounds to nothing, and starts no session.
const cent = 0.01

// Budget is a setting's limit, and what has been taken from it. The zero value has no limit.
type Budget struct {
	Setting  string  // such as "run_budget_usd"
	Limit    float64 // as in the settings, zero is no limit
	Spent    float64
	Reserved float64 // the caps of the sessions that are running
}

// Exhausted is the error of a budget that has too little left for another session.
type Exhausted struct {
	Setting string
	Limit   float64
}

func (e *Exhausted) Error() string {
	return fmt.Sprintf("the %s of $%.2f is used up", e.Setting, e.Limit)
}

// Limited reports whether there is a limit.
func (b Budget) Limited() bool { return b.Limit > 0 }

// Left is what is neither spent nor reserved. It can be negative, since a session may overshoot its cap.
func (b Budget) Left() float64 { return b.Limit - b.Spent - b.Reserved }

// Share is the cap of each of several sessions that all start now.
// If that would round to nothing, it is Nothing and the error is an *Exhausted.
func (b Budget) Share(among int) (Cap, error) {
	if !b.Limited() {
		return Unlimited, nil
	}
	share := b.Left() / float64(max(among, 1))
	if share < cent/2 {
		return Nothing, &Exhausted{b.Setting, b.Limit}
	}
	return AtMost(share), nil
}

// ShareInTurn is the cap of the next of several sessions that start one after another.
// Where Share would refuse them all, it gives a cent to as many as it can.
func (b Budget) ShareInTurn(among int) (Cap, error) {
	all, err := b.Share(1)
	if err != nil || !b.Limited() {
		return all, err
	}
	share := max(b.Left()/float64(max(among, 1)), cent)
	return all.Min(AtMost(share)), nil
}

// UsedUp reports whether too little is left for even one session.
func (b Budget) UsedUp() bool {
	_, err := b.Share(1)
	return err != nil
}

// Rest is all that is left, and at least a cent. It caps a session that something else has decided to start.
func (b Budget) Rest() Cap {
	if !b.Limited() {
		return Unlimited
	}
	return AtMost(max(b.Left(), cent))
}
