package proc

import (
	"io"
	"os"
	"time"

	"autobuild/internal/secret"
)

// Capture is a pipe for the output of commands, and of whatever they leave
// running. It masks secrets, and no failing writer, such as a log on a full
// disk, stops the command or the other writers.
type Capture struct {
	*os.File // the end to write to
	reader   *os.File
	drained  chan struct{}
}

// fanOut writes to each writer, whatever becomes of the others.
type fanOut []io.Writer

func (f fanOut) Write(p []byte) (int, error) {
	for _, w := range f {
		_, _ = w.Write(p)
	}
	return len(p), nil
}

// NewCapture starts copying to the writers.
func NewCapture(to ...io.Writer) (*Capture, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &Capture{File: writer, reader: reader, drained: make(chan struct{})}
	go func() {
		defer close(c.drained)
		out := secret.Masking(fanOut(to))
		_, _ = io.Copy(out, reader) // only the deadline that Finish sets can fail it
		_ = out.Close()
	}()
	return c, nil
}

// Settle waits for the output so far, and goes on copying that of whatever the commands have left running.
func (c *Capture) Settle() {
	_ = c.Close()
	select {
	case <-c.drained:
	case <-time.After(pipeDelay):
	}
}

// Finish waits for the last output. Call it once the commands and their orphans have ended.
func (c *Capture) Finish() {
	_ = c.Close()
	_ = c.reader.SetReadDeadline(time.Now().Add(pipeDelay))
	<-c.drained
	_ = c.reader.Close()
}
