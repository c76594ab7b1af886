package event

import (
	"encoding/json"
	"testing"
	"time"
)

func TestSayIsStampedAndLeavesEmptyFieldsOutOfJSON(t *testing.T) {
	var got Event
	start := time.Now()
	Sink(func(e Event) { got = e }).Say(Stuck, "a", "it asks")
	if got.Time.Before(start) {
		t.Errorf("its time is %v", got.Time)
	}
	got.Time = time.Unix(0, 0).UTC()
	data, err := json.Marshal(got)
	const want = `{"time":"1970-01-01T00:00:00Z","event":"needs_person","task":"a","message":"it asks"}`
	if err != nil || string(data) != want {
		t.Errorf("got %s, %v", data, err)
	}
}
