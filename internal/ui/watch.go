package ui

import (
	"time"

	"autobuild/internal/status"
	"autobuild/internal/text"
)

// Watch prints the status, then each change of a task's state, until nothing is running.
// As JSON, each change is a whole status on one line.
func (u *UI) Watch(read func() (*status.Overview, error), asJSON bool) error {
	var before map[string]string // nil until the first reading
	for {
		s, err := read()
		if err != nil {
			return err
		}
		first := before == nil
		now := stateByTask(s)
		changes := changedStates(s, before, now)
		over := len(s.Sessions) == 0 && (s.Run == nil || !s.Run.Active)
		switch {
		case asJSON:
			if first || len(changes) > 0 || over {
				u.Line(s)
			}
		case first:
			u.Status(s)
		default:
			for _, change := range changes {
				u.Say("%s  %s", time.Now().Format(time.TimeOnly), change)
			}
			if over && s.Run != nil {
				u.Say("%s", describeRun(s.Run, s.CarryOn))
			}
		}
		if over {
			return nil
		}
		before = now
		time.Sleep(time.Second)
	}
}

// stateByTask gives each task's state, with the reason for it.
func stateByTask(s *status.Overview) map[string]string {
	byTask := make(map[string]string, len(s.Tasks))
	for _, row := range s.Tasks {
		byTask[row.ID] = string(row.State) + "  " + why(row)
	}
	return byTask
}

// changedStates has a line for each task whose state is not what it was.
func changedStates(s *status.Overview, before, now map[string]string) []string {
	var lines []string
	for _, row := range s.Tasks {
		if before[row.ID] != now[row.ID] {
			lines = append(lines, text.Line(row.ID+" "+text.Head(now[row.ID], 300)))
		}
	}
	return lines
}
