package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// worthPacking is about how many loose objects there must be before they are packed.
	worthPacking = 1000
	// packBytes bounds the loose files that go into one pack, and so the time that it takes.
	packBytes = 256 << 20
	// fanOut is the number of folders over which git spreads loose objects, evenly.
	fanOut = 256
)

// looseObject is an object in a file of its own.
type looseObject struct {
	id      string
	size    int64
	written time.Time
}

// Pack moves the loose objects into a pack, if there are many and the user has not turned git's housekeeping off.
//
// Unlike git gc, it keeps every object, reachable or not, touches no ref or older pack, and takes none of git's
// locks. So it may run beside anything, and be killed at any moment.
func (r *Repo) Pack(ctx context.Context) error {
	const sample = 8
	if len(r.looseObjects(sample))*fanOut/sample < worthPacking {
		return nil
	}
	allowed, err := r.allowsHousekeeping(ctx)
	if !allowed || err != nil {
		return err
	}
	err = os.MkdirAll(r.Path("autobuild"), 0o777)
	if err != nil {
		return err
	}
	lock := flock.New(r.Path("autobuild", "pack.flock"))
	defer lock.Close()
	ours, err := lock.TryLock()
	if !ours { // another run is packing
		return err
	}
	ids := nextPack(r.looseObjects(fanOut), packBytes)
	if len(ids) == 0 {
		return nil
	}
	err = r.writePack(ctx, ids)
	if err != nil {
		return err
	}
	// git prune-packed would also remove the emptied folders, just as someone writes into one.
	for _, id := range ids {
		_ = os.Remove(r.objectPath(id)) // one that stays is only a second copy
	}
	return nil
}

// allowsHousekeeping reports whether the user lets git pack by itself.
func (r *Repo) allowsHousekeeping(ctx context.Context) (bool, error) {
	gc, err := r.Config(ctx, "--type=int", "--default=1", "gc.auto")
	if err != nil {
		return false, err
	}
	maintenance, err := r.Config(ctx, "--type=bool", "maintenance.auto")
	if err != nil {
		return false, err
	}
	threshold, err := strconv.Atoi(gc)
	return threshold > 0 && maintenance != "false", err
}

// looseObjects lists the objects in the first so many folders. It leaves out the empty files of a power cut.
func (r *Repo) looseObjects(folders int) []looseObject {
	var objects []looseObject
	for n := range folders {
		folder := fmt.Sprintf("%02x", n)
		entries, _ := os.ReadDir(r.Path("objects", folder)) // there may be none
		for _, entry := range entries {
			id := folder + entry.Name()
			info, err := entry.Info()
			if err == nil && info.Size() > 0 && r.IsID(id) {
				objects = append(objects, looseObject{id: id, size: info.Size(), written: info.ModTime()})
			}
		}
	}
	return objects
}

// nextPack picks the objects that fit in room bytes, newest first: git looks for deltas among neighbours.
func nextPack(objects []looseObject, room int64) []string {
	slices.SortFunc(objects, func(a, b looseObject) int { return b.written.Compare(a.written) })
	var ids []string
	for _, o := range objects {
		if o.size <= room {
			room -= o.size
			ids = append(ids, o.id)
		}
	}
	return ids
}

// writePack stores objects in a new pack, synced to disk. Git writes it in an object folder
// of our own that borrows from the real one, so that what a kill leaves is known to be ours.
func (r *Repo) writePack(ctx context.Context, ids []string) error {
	scratch := r.Path("objects", "tmp_objdir-autobuild") // a name that git's own clean-up knows
	packs := r.Path("objects", "pack")
	defer os.RemoveAll(scratch)
	err := errors.Join(
		os.RemoveAll(scratch),
		os.MkdirAll(packs, 0o777),
		os.MkdirAll(filepath.Join(scratch, "info"), 0o777),
		os.WriteFile(filepath.Join(scratch, "info", "alternates"), []byte("..\n"), 0o666),
	)
	if err != nil {
		return err
	}
	list := strings.NewReader(strings.Join(ids, "\n") + "\n")
	_, err = r.With("GIT_OBJECT_DIRECTORY="+scratch).Feed(ctx, list, "-c", "core.fsync=pack,pack-metadata",
		"pack-objects", "--quiet", "--threads=1", "--delta-base-offset", filepath.Join(packs, "pack"))
	if err != nil {
		return err
	}
	folder, err := os.Open(packs)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
