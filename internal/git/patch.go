package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"golang.org/x/sync/errgroup"
)

// LargestShown is the size of the largest file whose lines a patch has.
const LargestShown = 4 << 20

// Span is a change from one commit or tree to another, both given by id.
type Span struct{ From, To string }

// FilePatch is what changed in one file.
type FilePatch struct {
	Path     string
	OldPath  string // if it was renamed
	Old, New Entry  // zero where it does not exist
	Binary   bool   // or too large, by LargestShown or LargestPatch; it has no hunks

	Added, Deleted int
	Hunks          []Hunk
}

// Hunk is changed lines, with those around them.
type Hunk struct {
	Section            string // the line that git takes for the start of the enclosing function
	OldStart, NewStart int
	Lines              []PatchLine
}

// PatchLine is one line of a hunk, without its line feed. Its text is as the file has it: not yet safe to show.
type PatchLine struct {
	Sign byte // '+', '-' or ' '
	Text string

	Unended bool // it is the file's last, and has no line feed
}

// Patches reads any number of changes, fifty to a git process.
// A change cannot pass itself off as binary, either in .gitattributes or with a NUL in a comment.
func (r *Repo) Patches(ctx context.Context, spans []Span) ([][]FilePatch, error) {
	const batch = 50
	patches := make([][]FilePatch, len(spans))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for start := 0; start < len(spans); start += batch {
		group.Go(func() error {
			read, err := r.readWithinLimit(ctx, spans[start:min(start+batch, len(spans))])
			copy(patches[start:], read)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return patches, nil
}

// readUnhidden is readPatches with the lines of text files that git takes for binary.
func (r *Repo) readUnhidden(ctx context.Context, spans []Span) ([][]FilePatch, error) {
	patches, err := r.readPatches(ctx, spans)
	if err != nil {
		return nil, err
	}
	for i, files := range patches {
		for j, f := range files {
			if f.Binary && r.isMostlyText(f) {
				files[j], err = r.asText(ctx, spans[i], f)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return patches, nil
}

// isMostlyText reports whether a file is small enough to show, and starts like text before the change or after it.
func (r *Repo) isMostlyText(f FilePatch) bool {
	const sample, mostOddPercent = 8000, 5
	ids := slices.DeleteFunc([]string{f.Old.ID, f.New.ID}, func(id string) bool { return id == "" })
	isText, fits := false, true
	err := r.ReadAll(ids, sample, func(_ int, file Object) {
		start := slices.Concat(file.Data, file.Head)
		odd := 0
		for _, c := range string(start) {
			if c == utf8.RuneError || unicode.IsControl(c) && !unicode.IsSpace(c) {
				odd++
			}
		}
		isText = isText || 100*odd < mostOddPercent*len(start)
		fits = fits && file.Size <= LargestShown
	})
	return isText && fits && err == nil
}

// asText reads the lines of a file that git takes for binary.
func (r *Repo) asText(ctx context.Context, span Span, f FilePatch) (FilePatch, error) {
	const literal = ":(literal)"
	patches, err := r.readPatches(ctx, []Span{span}, "--text", "--", literal+f.Path, literal+cmp.Or(f.OldPath, f.Path))
	if err != nil {
		return f, err
	}
	for _, lines := range patches[0] {
		if lines.Old == f.Old && lines.New == f.New {
			return lines, nil
		}
	}
	return f, nil
}

// readPatches passes further arguments to git diff-tree.
func (r *Repo) readPatches(ctx context.Context, spans []Span, further ...string) ([][]FilePatch, error) {
	pairs, err := r.treePairs(spans)
	if err != nil {
		return nil, err
	}
	noAttributes := r.At(r.GitDir, r.GitDir).
		With("GIT_INDEX_FILE="+r.Path("no-such-index")).
		WithSetting("core.attributesFile", os.DevNull).
		WithSetting("core.bigFileThreshold", fmt.Sprint(LargestShown)).
		WithSetting("diff.suppressBlankEmpty", "false")
	noAttributes.mostOutput = LargestPatch
	args := []string{"diff-tree", "--stdin", "-r", "--patch", "--full-index", "--find-renames"}
	args = slices.Concat(args, []string{"--ignore-submodules=none"}, further)
	out, err := noAttributes.Feed(ctx, strings.NewReader(strings.Join(pairs, "")), args...)
	if err != nil {
		return nil, err
	}
	patches := make([][]FilePatch, len(spans))
	rest := "\n" + out + "\n"
	for i := len(pairs) - 1; i >= 0; i-- { // git repeats each pair above its patch
		start := strings.LastIndex(rest, "\n"+pairs[i])
		if start < 0 {
			return nil, fmt.Errorf("git diff-tree left out %s..%s", spans[i].From, spans[i].To)
		}
		patches[i], err = parsePatch(rest[start+1+len(pairs[i]):])
		if err != nil {
			return nil, err
		}
		rest = rest[:start+1]
	}
	return patches, nil
}

// treePairs gives a line of git diff-tree's input for each span.
func (r *Repo) treePairs(spans []Span) ([]string, error) {
	var names []string
	for _, s := range spans {
		names = append(names, s.From+"^{tree}", s.To+"^{tree}")
	}
	trees := make([]string, len(names))
	err := r.ReadAll(names, 0, func(i int, tree Object) { trees[i] = tree.ID })
	pairs := make([]string, len(spans))
	for i, s := range spans {
		isLost := s.From != "" && trees[2*i] == "" || s.To != "" && trees[2*i+1] == ""
		if isLost && err == nil {
			return nil, fmt.Errorf("the repository lacks a commit of %s..%s", Short(s.From), Short(s.To))
		}
		pairs[i] = trees[2*i] + " " + trees[2*i+1] + "\n"
	}
	return pairs, err
}

func parsePatch(patch string) ([]FilePatch, error) {
	parsed, _, err := gitdiff.Parse(strings.NewReader(patch))
	files := make([]FilePatch, len(parsed))
	for i, f := range parsed {
		files[i] = newFilePatch(f)
	}
	return files, err
}

func newFilePatch(f *gitdiff.File) FilePatch {
	file := FilePatch{Path: cmp.Or(f.NewName, f.OldName), Binary: f.IsBinary}
	if f.IsRename {
		file.OldPath = f.OldName
	}
	mode := func(m os.FileMode) string { return fmt.Sprintf("%o", m) }
	if !f.IsNew {
		file.Old = Entry{Mode: mode(f.OldMode), ID: f.OldOIDPrefix}
	}
	if !f.IsDelete {
		file.New = Entry{Mode: mode(cmp.Or(f.NewMode, f.OldMode)), ID: f.NewOIDPrefix}
	}
	for _, fragment := range f.TextFragments {
		hunk := Hunk{
			Section:  fragment.Comment,
			OldStart: int(fragment.OldPosition),
			NewStart: int(fragment.NewPosition),
			Lines:    make([]PatchLine, len(fragment.Lines)),
		}
		for i, line := range fragment.Lines {
			hunk.Lines[i] = PatchLine{line.Op.String()[0], strings.TrimSuffix(line.Line, "\n"), line.NoEOL()}
		}
		file.Hunks = append(file.Hunks, hunk)
		file.Added += int(fragment.LinesAdded)
		file.Deleted += int(fragment.LinesDeleted)
	}
	return file
}
