package proc

import (
	"context"
	"strconv"
	"strings"
)

// listening asks lsof, which prints a line such as n127.0.0.1:5432 for each socket.
func listening(pids []int) (ports []int) {
	argv := []string{"/usr/sbin/lsof", "-a", "-n", "-P", "-iTCP", "-sTCP:LISTEN", "-Fn"}
	for _, pid := range pids {
		argv = append(argv, "-p", strconv.Itoa(pid))
	}
	out, _ := Output(context.Background(), Cmd{Argv: argv}) // it fails if there is none
	for field := range strings.FieldsSeq(string(out)) {
		if port, err := strconv.Atoi(field[strings.LastIndexByte(field, ':')+1:]); err == nil {
			ports = append(ports, port)
		}
	}
	return ports
}
