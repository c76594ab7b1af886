package mailbox

import (
	"errors"
	"slices"
	"testing"
)

func TestDeliverCallsAllInOrderAndReturnsTheFirstError(t *testing.T) {
	m := New()
	first := errors.New("first")
	var called []int
	for i, err := range []error{nil, first, errors.New("second")} {
		m.Post(func() error {
			called = append(called, i)
			return err
		})
	}
	if err := m.Deliver(); !errors.Is(err, first) || !slices.Equal(called, []int{0, 1, 2}) {
		t.Errorf("got %v, after the calls %v", err, called)
	}
	if err := m.Deliver(); err != nil {
		t.Errorf("delivered again: %v", err)
	}
}

func TestWhatIsPostedDuringDeliveryRingsAgain(t *testing.T) {
	m := New()
	later := errors.New("later")
	m.Post(func() error {
		m.Post(func() error { return later })
		return nil
	})
	for _, want := range []error{nil, later} {
		select {
		case <-m.Bell():
		default:
			t.Fatal("the bell has not rung")
		}
		if err := m.Deliver(); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
