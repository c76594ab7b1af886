package git

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"sync"

	"autobuild/internal/proc"
)

// server is a git process that answers one request after another. It starts on
// first use, and again after a failure. It ends by itself if we die.
type server struct {
	mu      sync.Mutex
	cmd     proc.Cmd
	process *proc.Process
	in      io.WriteCloser
	out     io.ReadCloser
	replies *bufio.Reader
}

// ask sends request while read takes the reply.
func (s *server) ask(request string, read func(*bufio.Reader) error) (err error) {
	const pipeSize = 4096
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process != nil {
		select {
		case <-s.process.Done():
			_ = s.stop()
		default:
		}
	}
	if s.process == nil {
		if s.process, s.in, s.out, err = proc.StartPiped(s.cmd); err != nil {
			return err
		}
		s.replies = bufio.NewReaderSize(s.out, 32<<10)
	}
	// A failed write shows as a failed read.
	if in := s.in; len(request) > pipeSize {
		go func() { _, _ = io.WriteString(in, request) }()
	} else {
		_, _ = io.WriteString(in, request)
	}
	if err = read(s.replies); err != nil {
		return explainUsage(context.Background(), cmp.Or(s.stop(), err))
	}
	return nil
}

func (s *server) stop() error {
	_ = s.in.Close()
	_ = s.out.Close()
	err := s.process.Wait()
	s.process = nil
	return err
}

func (s *server) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process != nil {
		_ = s.stop()
	}
}
