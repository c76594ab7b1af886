package secretscan

import (
	"context"
	"errors"
	"io"
	"os"

	"autobuild/internal/git"
	"autobuild/internal/proc"
	"autobuild/internal/secret"
)

// inMemory is the size above which a file is streamed.
const inMemory = 8 << 20

// read notes the secrets in each file or link that has not been read before.
func (s *Scanner) read(ctx context.Context, files []git.Entry) error {
	var ids []string
	for _, file := range files {
		if _, done := s.blobs[file.ID]; !done && file.ID != "" && file.Mode != git.ModeSubmodule {
			s.blobs[file.ID] = nil
			ids = append(ids, file.ID)
		}
	}
	var streamed []git.Object
	err := s.repo.ReadAll(ids, inMemory, func(_ int, o git.Object) {
		if o.Size > inMemory || s.repo.LFSFile(o.Data) != "" {
			streamed = append(streamed, o)
		} else {
			s.blobs[o.ID] = distinct(secret.Find(o.Data))
		}
	})
	if err != nil {
		return err
	}
	for _, o := range streamed {
		stream := &secret.Stream{Each: func(_ []byte, found []secret.Match) error {
			if len(found) > 0 {
				s.blobs[o.ID] = distinct(append(s.blobs[o.ID], found...))
			}
			return nil
		}}
		if err := errors.Join(s.copyContent(ctx, stream, o), stream.Close()); err != nil {
			return err
		}
	}
	return nil
}

// copyContent copies a blob or, if it is a pointer of Git LFS, what it stands for.
func (s *Scanner) copyContent(ctx context.Context, to io.Writer, o git.Object) error {
	if path := s.repo.LFSFile(o.Data); path != "" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(to, file)
		return err
	}
	if o.Data != nil {
		_, err := to.Write(o.Data)
		return err
	}
	command := s.repo.Command("cat-file", "blob", o.ID)
	command.Stdout = to
	return proc.Run(ctx, command)
}
