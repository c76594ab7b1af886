package ui

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"time"

	"autobuild/internal/secret"
	"autobuild/session/worktree"
)

// sessionLog is one file of a session directory, which may not be there yet.
type sessionLog struct {
	name string
	to   io.Writer
	end  func() // passes on what to has held back

	file   *os.File
	masked *secret.Stream // before to: a log may date from when a secret was not known
}

// follow copies what is new in each log, in turn, until the session is no longer live.
func follow(dir string, live func() bool, out *bufio.Writer, logs ...*sessionLog) error {
	const pause = 200 * time.Millisecond
	for _, log := range logs {
		log.masked = secret.Masking(log.to)
	}
	defer func() {
		for _, log := range logs {
			_ = log.file.Close()
		}
	}()
	for {
		more := live() // asked first, so that the last pass sees all
		for _, log := range logs {
			if err := log.copyNew(dir); err != nil {
				return err
			}
			if !more {
				_ = log.masked.Close() // Flush returns the error of a write
				log.end()
			}
		}
		if err := out.Flush(); err != nil || !more {
			return err
		}
		time.Sleep(pause)
	}
}

// copyNew copies what has been written since the last call.
func (l *sessionLog) copyNew(dir string) error {
	if l.file == nil {
		l.file, _ = worktree.ReadLog(filepath.Join(dir, l.name)) // it may come later, or never
	}
	if l.file == nil {
		return nil
	}
	_, err := io.Copy(l.masked, l.file)
	return err
}

// lineWriter passes on whole lines, without the last line break. It splits a line that has no end in sight.
type lineWriter struct {
	put  func(lines string)
	held []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	const longest = 1 << 20
	w.held = append(w.held, p...)
	if end := bytes.LastIndexByte(w.held, '\n'); end >= 0 {
		w.put(string(w.held[:end]))
		w.held = append(w.held[:0], w.held[end+1:]...)
	} else if len(w.held) > longest {
		w.flush()
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.held) > 0 {
		w.put(string(w.held))
		w.held = w.held[:0]
	}
}
