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
func (s *server) ask(request string, read func(*bufio.Reader) error) error {
	const pipeSize = 4096
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ensureRunning(); err != nil {
		return err
	}
	in := s.in
	send := func() { _, _ = io.WriteString(in, request) } // a failed write shows as a failed read
	if len(request) > pipeSize {
		go send() // git stops reading once its replies fill their pipe
	} else {
		send()
	}
	if err := read(s.replies); err != nil {
		return explainUsage(context.Background(), cmp.Or(s.stop(), err))
	}
	return nil
}

func (s *server) ensureRunning() (err error) {
	if s.process != nil {
		select {
		case <-s.process.Done():
			_ = s.stop() // it ended between requests, so none has failed
		default:
			return nil
		}
	}
	s.process, s.in, s.out, err = proc.StartPiped(s.cmd)
	if err != nil {
		return err
	}
	s.replies = bufio.NewReaderSize(s.out, 32<<10)
	return nil
}

// stop closes the pipes, at which git ends, and returns how it ended.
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
		_ = s.stop() // every request has had its answer
	}
}
