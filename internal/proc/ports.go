package proc

// Listening lists the TCP ports on which the process listens, or any other in its process session.
func (p *Process) Listening() []int {
	var pids []int
	for _, e := range table() {
		if e.session == p.PID() {
			pids = append(pids, e.PID)
		}
	}
	if len(pids) == 0 {
		return nil
	}
	return listening(pids)
}
