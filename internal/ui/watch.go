package ui

import (
	"time"

	"autobuild/internal/status"
	"autobuild/internal/text"
)

// Watch prints the status, then each change of a task's state, until nothing is running.
// As JSON, each change is a whole status on one line.
func (u *UI) Watch(read func() (*status.Overview, error), asJSON bool) error {
	var known map[string]string
	for {
		s, err := read()
		if err != nil {
			return err
		}
		now, changed := make(map[string]string, len(s.Tasks)), known == nil
		for _, row := range s.Tasks {
			if now[row.ID] = string(row.State) + "  " + why(row); known != nil && known[row.ID] != now[row.ID] {
				if changed = true; !asJSON {
					u.Say("%s  %s", time.Now().Format(time.TimeOnly), text.Line(row.ID+" "+text.Head(now[row.ID], 300)))
				}
			}
		}
		over := len(s.Sessions) == 0 && (s.Run == nil || !s.Run.Active)
		switch {
		case asJSON && (changed || over):
			u.Line(s)
		case !asJSON && known == nil:
			u.Status(s)
		case over && s.Run != nil:
			u.Say("%s", describeRun(s.Run, s.CarryOn))
		}
		if known = now; over {
			return nil
		}
		time.Sleep(time.Second)
	}
}
